"""A project in a temporary folder, with its own API and issuer, driven through the real command."""

import contextlib
import io
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from unittest import mock

import httpx2

from tests.support.loopback import Api, Issuer, unused_port, wait_until
from tests.support.mcp import HTTP, Client

REPOSITORY = Path(__file__).parents[2]
SHOP = REPOSITORY / "tests/data/shop"
ADAPTER = [sys.executable, "-m", "adapter"]


class Server:
    """A running `adapter serve`."""

    def __init__(self, project, port, options):
        self.project, self.url = project, f"http://127.0.0.1:{port}"
        self._log = project.root.parent / f"{project.root.name}-{port}.log"
        with self._log.open("wb") as log:
            command = [*project.command, "serve", "--port", str(port), *options]
            self.process = subprocess.Popen(
                command, cwd=project.root, env=project.env, stdout=log, stderr=log, start_new_session=True
            )

    @property
    def log(self):
        return self._log.read_text("utf-8")

    def ready(self):
        assert self.process.poll() is None, self.log
        with contextlib.suppress(httpx2.TransportError):
            return HTTP.get(f"{self.url}/readyz").status_code == 200

    def client(self, route="support", **claims):
        """By default a new subject of tenant acme, whose scope is the route's name."""
        token = self.project.token(route, **{"scope": route, "tenant": "acme"} | claims)
        return Client(f"{self.url}/mcp/{route}", token)

    def stop(self):
        self.process.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(30)
        self.kill()

    def kill(self):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


class Project:
    """Use it as a context manager. `template=None` starts from an empty folder."""

    def __init__(self, root, template=SHOP):
        self.root = Path(root)
        self.command = ADAPTER
        """What `spawn` and `serve` start. `run` is always the working tree."""
        self.root.mkdir(parents=True, exist_ok=True)
        if template:
            shutil.copytree(template, self.root, dirs_exist_ok=True)
        self.api, self.issuer, self.port = Api(), Issuer(), unused_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(("ADAPTER_", "OTEL_"))}
        self.env |= {
            "ADAPTER_URL": self.url,
            "ISSUER_URL": self.issuer.url,
            "SHOP_URL": self.api.url,
            "SHOP_TOKEN": "service-secret-of-the-shop",
            "COLUMNS": "160",
        }

    def read(self, name):
        return (self.root / name).read_text("utf-8")

    def write(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text, "utf-8")

    def replace(self, name, old, new):
        text = self.read(name)
        assert old in text
        self.write(name, text.replace(old, new, 1))

    def run(self, *words, status=0):
        """Runs the command in this process, which is quick but not for use from threads. Has .stdout and .stderr."""
        from adapter.cli.main import run

        out, err = io.StringIO(), io.StringIO()
        with (
            contextlib.chdir(self.root),
            mock.patch.dict(os.environ, self.env, clear=True),
            contextlib.redirect_stdout(out),
            contextlib.redirect_stderr(err),
        ):
            done = subprocess.CompletedProcess(words, run([*map(str, words)]), out.getvalue(), err.getvalue())
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def spawn(self, *words, status=0):
        """Like `run`, in a process of its own."""
        command = [*self.command, *map(str, words)]
        done = subprocess.run(command, cwd=self.root, env=self.env, capture_output=True, encoding="utf-8", timeout=120)
        assert done.returncode == status and "Traceback" not in done.stderr, done.stdout + done.stderr
        return done

    def token(self, route, **claims):
        """For a route, or for `approvals`."""
        path = "/approvals" if route == "approvals" else f"/mcp/{route}"
        return self.issuer.token(self.env["ADAPTER_URL"] + path, **claims)

    @contextlib.contextmanager
    def serve(self, *options, port=None, lock=True):
        """Locks, then serves. Give another port for a replica."""
        if lock:
            self.run("lock")
        server = Server(self, port or self.port, options)
        try:
            wait_until(server.ready, 120)
            yield server
        finally:
            server.stop()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.api.close()
        self.issuer.close()
