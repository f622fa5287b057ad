"""Follows docs/guides/gitea.md, so that every Gitea test runs the project that a reader gets."""

import os
import re
import subprocess
import sys
from pathlib import Path

from tests.support.project import REPOSITORY

PAGE = (REPOSITORY / "docs/guides/gitea.md").read_text("utf-8")
SERVE = "adapter serve\n"


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


def marked(diff, sign):
    return "".join(line[1:] for line in diff.splitlines(keepends=True) if line.startswith(sign))


def follow(project, gitea):
    """Does every step but `adapter serve`, which is left to the test. Returns what the commands printed."""
    (redirect,) = re.findall(r"`http://127.0.0.1:8000(/oauth/\w+)`", PAGE)
    application = gitea.user("owner").application(project.url + redirect)
    page = (
        PAGE.replace("https://git.example.com", gitea.url)
        .replace("THE_CLIENT_ID", application["client_id"])
        .replace("THE_CLIENT_SECRET", application["client_secret"])
    )
    project.env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{project.env['PATH']}"
    printed = ""
    for language, block in re.findall(r"```(sh|diff)\n(.*?)```", page, re.DOTALL):
        if language == "diff":
            project.replace("adapter.yaml", "\n" + marked(block, "-"), "\n" + marked(block, "+"))
        else:
            printed += _shell(project, block.removesuffix(SERVE))
    return printed


def use_api_tokens(project, gitea):
    """Takes a project that `follow` made to the page's other `identity`."""
    (identity,) = (block.removeprefix("# adapter.yaml\n") for block in blocks("yaml"))
    old = re.search(r"^identity:\n(?: .*\n)+", project.read("adapter.yaml"), re.MULTILINE)[0]
    project.replace("adapter.yaml", old, identity.replace("https://git.example.com", gitea.url))
    del project.env["GITEA_CLIENT_ID"], project.env["GITEA_SECRET"]


def _shell(project, commands):
    """What they export stays in the project's environment."""
    script = f"{commands}printf '\\0'; env -0"
    done = subprocess.run(["bash", "-ec", script], cwd=project.root, env=project.env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    printed, *variables = done.stdout.removesuffix("\0").split("\0")
    project.env = dict(variable.split("=", 1) for variable in variables)
    return printed
