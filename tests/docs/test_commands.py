"""Every `sh` and `console` block is typed into a shell, in a copy of the example project with its APIs running."""

import contextlib
import json
import re
import shutil
import sys
from unittest import mock

import pytest

from adapter.store.database import Database
from adapter.store.sign_in import tokens
from adapter.store.sign_in.sessions import StoredSession
from examples import stack
from tests.docs.example import bare_example, copy_example, lay_out, with_blocks
from tests.docs.pages import PAGES, all_blocks, blocks_of
from tests.docs.terminal import Terminal
from tests.review.repository import commit
from tests.support.loopback import Answer
from tests.support.project import REPOSITORY, Project

PLAYED_ELSEWHERE = {
    "tutorial.md": "tests/docs/test_tutorial.py",
    "recipes.md": "tests/docs/test_recipes.py",
    "gitea.md": "tests/outside/gitea/walk_through.py",
}
BUILT_AS_THEY_GO = ("mcp-servers.md", "sign-in.md")
"""Their commands run on the project that their YAML has made so far."""
REFUND = ("support", "order_refund_apply", "order_id=O-101", "reason=late")
SENIOR = ("--scope", "support", "--scope", "refunds", "--claim", "groups=senior", "--claim", "tenant=acme")


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    folder = tmp_path_factory.mktemp("example")
    copy_example(folder)
    with (
        mock.patch.object(stack, "ADAPTER", (sys.executable, "-m", "adapter", "-C", str(folder))),
        (folder / "server.log").open("wb") as log,
        stack.running(0, {"ADAPTER_DATABASE": f"sqlite:///{folder}/.adapter/state.db"}, log) as running,
    ):
        running.token("support", "anyone")  # Makes the dev key.
        yield folder, running


@pytest.fixture
def project(running, tmp_path):
    """It shares the server's database and dev key."""
    folder, served = running
    with Project(tmp_path / "clone", template=None) as project:
        project.env |= served.environment | {"HOME": str(tmp_path)}
        shutil.copytree(folder / ".adapter", project.root / ".adapter", ignore=shutil.ignore_patterns("state.db*"))
        project.write(".gitignore", ".adapter/\n")
        yield project


def call_id(project, *words):
    return json.loads(project.run("call", *words, "--json", status=1).stdout)["structuredContent"]["error"]["call_id"]


def with_a_free_port(project, _):
    project.env["ADAPTER_URL"] = project.url
    return {}


def for_the_readme(project, served):
    """CI itself runs `make test`, and other tests run what `make run` starts and install the package."""
    project.replace("specs/shop.yaml", "{number: {type: string},", "{number: {type: string}, bank_account: {},")
    project.run("lock")
    return with_a_free_port(project, served) | {
        "make ": f"make --dry-run -C {REPOSITORY} ",
        "python3 -m venv ../venv && . ../venv/bin/activate && pip install -c requirements.txt .": "true",
        "path/to/openapi.yaml": REPOSITORY / "examples/tutorial/shop.yaml",
    }


def with_waiting_calls(project, served):
    amounts = iter(range(101, 200))
    token = served.token("approvals", "a-lead", group="lead")
    return {
        "CALL_ID": lambda: call_id(project, *REFUND, f"amount={next(amounts)}", *SENIOR),
        "ADAPTER_APPROVER_TOKEN=...": f"ADAPTER_APPROVER_TOKEN={token}",
    }


def with_an_unknown_outcome(project, _):
    project.api.respond = lambda request: Answer({}, 200 if request.method == "GET" else 500)
    project.env["SHOP_URL"] = project.api.url
    return {"CALL_ID": call_id(project, *REFUND, "amount=1", *SENIOR)}


def with_a_session(project, _):
    session = StoredSession("s-1", "4711", "", "host", "", "", "support", "", "provider", "sealed")

    def sign_in(transaction):
        tokens.add_code(transaction, session, "code", {"consent": ""})
        pair = tokens.TokenPair("access", "refresh", "family", [])
        tokens.redeem(transaction, tokens.find_token(transaction, "code", "code"), "code", pair)

    with contextlib.closing(Database.open(project.env["ADAPTER_DATABASE"], project.root)) as database:
        database.run_blocking(sign_in)
    return {}


def with_a_desktop_file(project, _):
    servers = {"mcpServers": {"git": {"command": "mcp-server-git"}}}
    project.write("../Library/Application Support/Claude/claude_desktop_config.json", json.dumps(servers))
    return {}


def with_a_private_ca(project, served):
    project.write("company-ca.pem", "")
    return with_a_free_port(project, served)


def with_gitlabs_variables(project, _):
    if not shutil.which("curl"):
        pytest.skip("needs curl")
    project.write("exposure.md", "widens")
    project.env |= {"CI_API_V4_URL": project.api.url, "CI_MERGE_REQUEST_PROJECT_ID": "1", "CI_MERGE_REQUEST_IID": "2"}
    return {}


PREPARATIONS = {
    "README.md": for_the_readme,
    "approvals.md": with_waiting_calls,
    "ci.md": with_gitlabs_variables,
    "journal.md": with_an_unknown_outcome,
    "mcp-servers.md": with_a_desktop_file,
    "network.md": with_a_private_ca,
    "sign-in.md": with_a_session,
}
"""What a page takes for granted. Each returns the page's placeholders, with what to type for them."""


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks_of(page, "sh", "console") and page not in PLAYED_ELSEWHERE]
)
def test_the_commands_of_a_page_work_and_print_what_it_shows(page, project, running):
    files = bare_example()
    if page in BUILT_AS_THEY_GO:
        lay_out(project, files)
        (project.root / "specs/logbook.mcp.json").unlink()
    else:
        copy_example(project.root)
        commit(project.root)
    instead = PREPARATIONS.get(page, lambda *_: {})(project, running[1])
    with Terminal(project.root, project.env, instead) as terminal:
        for block in blocks_of(page):
            if block.language == "yaml" and page in BUILT_AS_THEY_GO:
                files = with_blocks(files, [block])
                project.write(block.file, json.dumps(files[block.file], indent=1))
            terminal.play(block)


def test_no_block_is_of_a_kind_that_no_test_reads():
    tested = {"agents.md": {"python"}, "embedding.md": {"python"}, "audit.md": {"python"}, "sealing.md": {"sql"}}
    usual = {"yaml", "json", "sh", "console", "diff", "text"}
    assert [str(block) for block in all_blocks() if block.language not in usual | tested.get(block.page, set())] == []
    assert [str(block) for block in all_blocks("text") if re.search(r"^(\$ )?adapter ", block.text, re.M)] == []
    assert [test for page, test in PLAYED_ELSEWHERE.items() if not (REPOSITORY / test).exists()] == []
