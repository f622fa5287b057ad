"""The package as a user gets it: installed in a fresh environment, and used outside the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.docs import tutorial
from tests.support import project as projects
from tests.support.loopback import Answer
from tests.support.mcp import HTTP, Client
from tests.support.project import REPOSITORY, SHOP, Project

pytestmark = pytest.mark.outside

UV = shutil.which("uv", path=os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]))


def run(*command, cwd=None):
    done = subprocess.run([*map(str, command)], cwd=cwd, env=os.environ, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wheel(folder):
    """Made from the source distribution, so a file that either of them lacks is missed."""
    run(*([UV, "build", "--out-dir"] if UV else [sys.executable, "-m", "build", "--outdir"]), folder, REPOSITORY)
    [built] = folder.glob("*.whl")
    return built


def git_url(folder):
    """Of the last commit, so a file that was never added is missed."""
    run("git", "init", "--bare", "--initial-branch=main", folder)
    run("git", "fetch", "--update-shallow", REPOSITORY, "HEAD:refs/heads/main", cwd=folder)
    return f"git+{folder.as_uri()}"


def install(package, venv):
    run(sys.executable, "-m", "venv", *(["--without-pip"] if UV else []), venv)
    python = venv / "bin/python"
    installer = [UV, "pip", "install", "--python", python] if UV else [python, "-m", "pip", "install"]
    run(*installer, "--constraint", REPOSITORY / "requirements.txt", package, cwd=venv)
    return venv / "bin/adapter"


@pytest.fixture(autouse=True)
def _without_the_checkout(monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)


def test_the_tutorial_works_as_written_in_a_fresh_clone(tmp_path):
    run("git", "clone", git_url(tmp_path / "remote").removeprefix("git+"), clone := tmp_path / "clone")
    with tutorial.reader(clone, clone / "examples/tutorial/shop.yaml", programs=None) as terminal:
        terminal.play(tutorial.INSTALL)
        shutil.rmtree(clone)
        assert terminal.type("command -v adapter").strip() == str(tmp_path / "tutorial/venv/bin/adapter")
        tutorial.follow(terminal)


def test_the_tutorial_works_from_a_wheel(tmp_path):
    adapter = install(wheel(tmp_path / "package"), tmp_path / "venv")
    folder = shutil.copytree(REPOSITORY / "examples/tutorial", tmp_path / "tutorial")
    with tutorial.reader(folder, folder / "shop.yaml", programs=adapter.parent) as terminal:
        tutorial.follow(terminal)


def test_an_adapter_from_a_git_url_makes_and_serves_a_project(tmp_path, monkeypatch):
    monkeypatch.setattr(projects, "ADAPTER", [str(install(git_url(tmp_path / "package"), tmp_path / "venv"))])
    with Project(tmp_path / "empty", template=None) as project:
        project.api.respond = lambda request: Answer({"id": "7", "status": "paid"})
        project.spawn("init", SHOP / "specs/shop.yaml", "--base-url", project.api.url)
        project.spawn("check")
        assert "order_get" in project.spawn("report").stdout
        token = project.spawn("token", "assistant").stdout.strip()
        server = projects.Server(project, project.port, ())
        try:
            projects.wait_until(server.ready, 180)
            client = Client(f"{server.url}/mcp/assistant", token)
            assert client.tool("search_tools", query="查订单").data["tools"][0]["name"].startswith("order_")
            assert client.call("read", "order_get", {"order_id": "7", "tenant_id": "acme"}).data["status"] == "paid"
            assert HTTP.get(f"{server.url}/approvals", headers={"accept": "text/html"}).status_code < 500
        finally:
            server.stop()
        assert [request.path for request in project.api.requests] == ["/orders/7"]
