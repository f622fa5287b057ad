"""The code owners and the workflow. The workflow's scripts are run, with stand-ins for `pip` and `gh`."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from adapter.config.document import read_document
from adapter.project.scaffold.render import render
from adapter.project.scaffold.repository import package_address
from tests.support.project import REPOSITORY, SHOP, Project

SPEC = SHOP / "specs/shop.yaml"
WORKFLOW = ".github/workflows/adapter-review.yml"
PACKAGE = "git+https://git.example.com/team/adapter@abc123"
PATH = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
STAND_IN = '#!/bin/sh\necho "$@" >> "$RUNNER_TEMP/calls"\nprintf %s "$ANSWER"\n'

needs_shell = pytest.mark.skipif(not (shutil.which("bash") and shutil.which("jq")), reason="needs bash and jq")


def git(folder, *words):
    identity = ["-c", "user.name=tests", "-c", "user.email=tests@example.com", "-c", "commit.gpgsign=false"]
    subprocess.run(["git", *identity, *words], cwd=folder, check=True, capture_output=True)


class Runner:
    def __init__(self, workflow, checkout, temp):
        self.workflow, self.checkout, self.temp = read_document("w", workflow.read_bytes()).data, checkout, temp
        temp.mkdir()
        for program in ("pip", "gh"):
            (temp / program).write_text(STAND_IN)
            (temp / program).chmod(0o755)

    def step(self, name, **variables):
        steps = [step for job in self.workflow["jobs"].values() for step in job["steps"]]
        step = next(step for step in steps if step.get("name", "").startswith(name))
        env = {**os.environ, **self.workflow["env"], **step.get("env", {}), **variables, "RUNNER_TEMP": str(self.temp)}
        env |= {"GITHUB_OUTPUT": f"{self.temp}/output", "GITHUB_STEP_SUMMARY": f"{self.temp}/summary"}
        env["PATH"] = os.pathsep.join([str(self.temp), PATH])
        return subprocess.run(["bash", "-ec", step["run"]], cwd=self.checkout, env=env, capture_output=True, text=True)

    def calls(self):
        return (self.temp / "calls").read_text().splitlines() if (self.temp / "calls").exists() else []


@pytest.fixture
def runner(tmp_path):
    (tmp_path / "w.yml").write_bytes(render("workflow.yml", name="adapter-review", folder=".", package=None))
    return Runner(tmp_path / "w.yml", tmp_path, tmp_path / "runner")


def test_code_owners_cover_what_decides_access(empty):
    empty.run("init", SPEC)
    rules = [line.split()[0] for line in empty.read(".github/CODEOWNERS").splitlines() if line[0] != "#"]
    assert rules == ["/adapter.yaml", "/policies/", "/routes/", f"/{WORKFLOW}", "/.github/CODEOWNERS"]


def test_an_existing_code_owners_file_is_not_shadowed(empty):
    empty.write("docs/CODEOWNERS", "/routes/ @us\n")
    said = empty.run("init", SPEC).stderr
    assert not (empty.root / ".github/CODEOWNERS").exists()
    assert "end of docs/CODEOWNERS" in said and "/policies/ @" in said and "/routes/ @" not in said


def test_a_folder_whose_name_is_an_expression_gets_no_workflow(tmp_path):
    (tmp_path / ".git").mkdir()
    with Project(tmp_path / "${{ github.token }}", template=None) as project:
        assert "Set up CI and code owners yourself" in project.run("init", SPEC).stderr
    assert not (tmp_path / ".github").exists()


def test_no_script_of_the_workflow_holds_an_expression(runner):
    scripts = [step["run"] for job in runner.workflow["jobs"].values() for step in job["steps"] if "run" in step]
    assert scripts and not any("${{" in script for script in scripts)


@pytest.mark.parametrize(
    ("url", "address"),
    [
        ("https://git.example.com/team/adapter", PACKAGE),
        ("https://me:secret@git.example.com/team/adapter", PACKAGE),
        ("https://git.example.com/${{ github.token }}", None),
        ("https://localhost/adapter", None),
        ("ssh://git@git.example.com/team/adapter", None),
        ("file:///home/me/adapter", None),
    ],
)
def test_ci_installs_the_installed_commit_when_it_can_fetch_it(url, address):
    assert package_address(json.dumps({"url": url, "vcs_info": {"vcs": "git", "commit_id": "abc123"}})) == address


def test_an_install_with_no_record_has_no_address():
    assert package_address(None) is None


@needs_shell
@pytest.mark.parametrize("package", ["", "openapi-mcp-adapter", "--index-url=x", PACKAGE])
def test_the_workflow_never_installs_by_name(runner, package):
    done = runner.step("Install", ADAPTER_PACKAGE=package)
    assert runner.calls() == ([f"install {PACKAGE}"] if package == PACKAGE else [])
    assert package == PACKAGE or (done.returncode == 1 and "Set ADAPTER_PACKAGE" in done.stdout)


@needs_shell
@pytest.mark.parametrize(
    "event", [{"GITHUB_BASE_REF": "main", "QUEUE_BASE": ""}, {"GITHUB_BASE_REF": "", "QUEUE_BASE": "HEAD"}]
)
def test_the_workflow_of_a_subfolder_reports_a_pull_requests_widening(tmp_path, event):
    top = tmp_path / "repository"
    with Project(top / "tools/my gateway", template=None) as project:
        git(top, "init")
        project.run("init", SPEC)
        git(top, "add", ".")
        git(top, "commit", "-m", "base")
        git(top, "update-ref", "refs/remotes/origin/main", "HEAD")
        project.write("routes/assistant.yaml", project.read("routes/assistant.yaml") + "    write: [ticket_create]\n")
    [workflow] = top.glob(".github/workflows/*")
    runner = Runner(workflow, top, tmp_path / "runner")
    assert r"/tools/my\ gateway/routes/ @" in (top / ".github/CODEOWNERS").read_text()
    assert "adapter lock" in runner.step("Check").stderr
    done = runner.step("Compare", **event)
    assert done.returncode == 0, done.stderr
    assert "file=tools/my gateway/routes/assistant" in done.stdout
    assert "ticket_create" in (runner.temp / "summary").read_text("utf-8")
    assert int((runner.temp / "output").read_text().removeprefix("changes=")) > 0


@needs_shell
@pytest.mark.parametrize(
    ("author", "changes", "request_made"),
    [
        ("github-actions[bot]", "0", "PATCH repos/o/r/issues/comments/5"),
        ("someone-else", "2", "POST repos/o/r/issues/7/comments"),
        ("someone-else", "0", None),
    ],
)
def test_the_workflow_keeps_one_comment_of_its_own(runner, author, changes, request_made):
    (runner.checkout / "diff.md").write_text("$(exit 1)")
    pages = "[]" + json.dumps([{"id": 5, "user": {"login": author}, "body": "<!-- adapter-review -->\nold"}])
    done = runner.step("Post", ANSWER=pages, CHANGES=changes, NUMBER="7", GITHUB_REPOSITORY="o/r")
    assert done.returncode == 0, done.stderr
    assert runner.calls()[1:] == [f"api --silent --method {request_made} --field body=@comment.md"] * bool(request_made)
    assert (runner.checkout / "comment.md").read_text() == "<!-- adapter-review -->\n\n$(exit 1)"


def test_the_documented_gitlab_job_writes_its_artifacts(empty):
    text = re.search(r"```yaml\n(.*?)```", (REPOSITORY / "docs/guides/ci.md").read_text("utf-8"), re.S)[1]
    job = read_document("ci.md", text.encode()).data["adapter-review"]
    git(empty.root, "init")
    git(empty.root, "commit", "--allow-empty", "-m", "base")
    empty.run("init", SPEC)
    env = os.environ | {"CI_MERGE_REQUEST_DIFF_BASE_SHA": "HEAD", "PATH": PATH}
    subprocess.run(["sh", "-ec", "\n".join(job["script"])], cwd=empty.root, env=env, check=True, capture_output=True)
    assert "assistant" in empty.read(job["artifacts"]["paths"][0])
    assert "<testsuite" in empty.read(job["artifacts"]["reports"]["junit"])


@pytest.mark.outside
@pytest.mark.parametrize(("folder", "package"), [(".", None), ("tools/my gateway", PACKAGE)])
def test_actionlint_accepts_the_workflow(folder, package):
    workflow = render("workflow.yml", name="adapter-review", folder=folder, package=package)
    done = subprocess.run(["actionlint", "-"], input=workflow, capture_output=True)
    assert (done.returncode, done.stdout) == (0, b"")
