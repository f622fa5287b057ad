"""A reader's terminal: one bash, into which a page's commands are typed as they are written."""

import contextlib
import os
import re
import signal
import socket
import subprocess
import sys
import threading
from pathlib import Path

import httpx2

from tests.support.loopback import wait_until
from tests.support.mcp import HTTP

ENVIRONMENT = {
    "PYTHONUNBUFFERED": "1",  # So that stdout and stderr keep the order that they have on a screen.
    "COLUMNS": "120",
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
} | {f"GIT_{who}_{what}": "reader@example.com" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}
PATIENCE = 900
_VOLATILE = re.compile(
    r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d[\d.]*Z?|(?<=\.lock:)\d+|(?<=\.yaml:)\d+|(?<=127\.0\.0\.1:)\d+"
)


class Terminal:
    """Use it as a context manager. `instead` maps words of the page, such as a port, to what is typed for them."""

    def __init__(self, folder, env, instead=(), programs=Path(sys.executable).parent):
        self.url, self.instead = env["ADAPTER_URL"], dict(instead)
        path = os.pathsep.join(filter(None, [str(programs or ""), env["PATH"]]))
        self._bash = subprocess.Popen(
            ["bash"],
            cwd=folder,
            env=env | ENVIRONMENT | {"PATH": path},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            start_new_session=True,
        )
        self._watchdog = threading.Timer(PATIENCE, self._kill)
        self._watchdog.start()

    def play(self, block):
        """A `sh` block must succeed, a `console` block must print what it shows, and a `diff` block is applied."""
        if block.language == "diff":
            self._edit(block.text)
        elif block.language == "sh":
            for command in re.findall(r"(?:.*\\\n)*.+", block.text):
                self.type(command)
        elif block.language == "console":
            for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block.text, re.MULTILINE):
                self._compare(f"{block}: {command}", shown, self.run(command)[0])

    def type(self, command):
        """Waits for a server that it starts. One in the foreground is then stopped, as with Ctrl-C."""
        in_background, serves = command.endswith("&"), re.search(r"\badapter serve\b", command)
        if serves and not in_background:
            command = f"{command.partition(' #')[0]} &"
        printed, status = self.run(command)
        assert status == 0, f"{command}\n{printed}"
        if serves:
            wait_until(lambda: self._is_alive(command) and _is_ready(self.url), 180)
            if not in_background:
                self.type("kill -INT $! && wait $!")
        elif in_background:
            port = int(self._typed(re.search(r"--port (\d+)", command)[1]))
            wait_until(lambda: self._is_alive(command) and _listens(port), 180)
        return printed

    def run(self, command):
        """What it printed, and its exit status."""
        self._bash.stdin.write(f"{{ {self._typed(command)}\n}} < /dev/null; ended=$?\n")
        # The subshell leaves the status for a page's `echo $?`.
        self._bash.stdin.write("printf '\\0%d\\n' $ended; (exit $ended)\n")
        self._bash.stdin.flush()
        printed = ""
        while "\0" not in printed:
            line = self._bash.stdout.readline()
            assert line, f"the shell ended during: {command}\n{printed}"
            printed += line
        printed, _, status = printed.partition("\0")
        return printed, int(status)

    @property
    def folder(self):
        return Path(self.type("pwd").strip())

    def _typed(self, text):
        for written, typed in self.instead.items():
            text = text.replace(written, typed() if callable(typed) and written in text else str(typed))
        return text

    def _is_alive(self, command):
        printed, status = self.run("kill -0 $!")
        assert status == 0, f"{command} ended\n{printed}"
        return True

    def _compare(self, where, shown, printed):
        """`...` stands for any text, and `CALL_ID` for the id that later commands use."""
        pattern = re.escape(_steady(shown)).replace(r"\.\.\.", ".*").replace("CALL_ID", r"([\w-]+)")
        found = re.fullmatch(pattern, _steady(printed), re.DOTALL)
        assert found, f"{where} now prints:\n{printed}"
        if found.groups():
            self.instead["CALL_ID"] = found[1]

    def _edit(self, diff):
        for name, *lines in map(str.splitlines, diff.split("--- ")[1:]):
            old, new = ("\n".join(line[1:] for line in lines if line[0] in signs) for signs in (" -", " +"))
            file = self.folder / name
            assert old in file.read_text("utf-8")
            file.write_text(file.read_text("utf-8").replace(old, new, 1), "utf-8")

    def _kill(self):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._bash.pid, signal.SIGKILL)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._watchdog.cancel()
        self._kill()
        self._bash.communicate()


def _steady(text):
    """Without what differs between runs: times, line numbers, ports and the widths of columns."""
    return " ".join(_VOLATILE.sub("", text).split())


def _is_ready(url):
    with contextlib.suppress(httpx2.TransportError):
        return HTTP.get(f"{url}/readyz").status_code == 200


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
