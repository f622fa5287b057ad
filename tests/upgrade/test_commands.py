"""Scripts that were written for a release's commands keep working."""

import json
import subprocess

import pytest

from tests.support.project import Project
from tests.upgrade.compare import fields
from tests.upgrade.help_pages import WIDE, every_page, read_help

pytestmark = pytest.mark.upgrade

SENIOR = "--sub bo --scope support --scope refunds --claim groups=senior --claim tenant=acme"
PRINTING_JSON = [
    "catalog --json",
    "lint --json",
    "search support refund --json",
    "eval --threshold 0 --limit 1 --json",
    "explain order_refund_apply --json",
    f'explain support order_refund_apply {SENIOR} --args {{"order_id":"7","amount":250}} --json',
    "explain support order_refund_apply --sub ana --scope support --json",
    "call support order_get order_id=7 --json",
    "diff --base HEAD --format json",
]
COMPARED_IN_TEST_STATE = {"calls list", "calls show", "block", "audit", "stats"}
# One query that cannot be met, so that `misses` and `confused` have something in them.
QUERIES = "version: 1\nqueries: [{query: refund an order, expect: employee_search}]\n"


@pytest.fixture(scope="module")
def released_pages(release, tmp_path_factory):
    with Project(tmp_path_factory.mktemp("help"), template=None) as project, release.running(project):
        project.env |= WIDE

        def help_of(words):
            """Kept with the release, because each page costs a process and never changes."""
            kept = release.folder / f"{'-'.join(['help', *words])}.txt"
            if not kept.exists():
                kept.write_text(project.spawn(*words, "--help").stdout, "utf-8")
            return kept.read_text("utf-8")

        return every_page(help_of)


def test_help_is_read_down_to_subcommands_aliases_and_choices(released_pages):
    assert released_pages["calls resolve"].parameters["--as"] >= {"done", "not-done"}
    assert released_pages["calls resolve"].required == {"argument 1", "--as"}
    assert released_pages["report"].parameters.keys() >= {"--output", "-o"}
    assert "subject" in released_pages["block"].parameters["argument 1"]


def test_every_command_takes_what_it_took_and_requires_no_more(released_pages, empty):
    empty.env |= WIDE
    broken = []
    for command, released in released_pages.items():
        present = read_help(empty.run(*command.split(), "--help").stdout)
        broken += [f"{command}: {name} is gone" for name in released.subcommands if name not in present.subcommands]
        broken += [f"{command}: {name} is now required" for name in present.required - released.required]
        for name, choices in released.parameters.items():
            if name not in present.parameters:
                broken.append(f"{command}: {name} is gone")
            elif (now := present.parameters[name]) and not (choices and choices <= now):
                broken.append(f"{command}: {name} now takes only {sorted(now)}")
    assert broken == []


def test_project_folder_can_be_named_before_or_after_the_command(released_shop, empty):
    assert "support" in empty.run("-C", released_shop.root, "check").stdout
    assert "support" in empty.run("check", "-C", released_shop.root).stdout


def test_every_command_with_json_is_compared(released_pages):
    with_json = {command for command, page in released_pages.items() if "--json" in page.parameters}
    assert with_json - COMPARED_IN_TEST_STATE - {line.split()[0] for line in PRINTING_JSON} == set()


def test_json_keeps_its_fields(release, released_shop):
    shop = released_shop
    shop.env["ADAPTER_TOKEN"] = shop.token("support", scope="support", tenant="acme")
    shop.write("routes/support.eval.yaml", QUERIES)
    git = ["git", "-c", "user.name=Tests", "-c", "user.email=tests@example.com", "-c", "commit.gpgsign=false"]
    for words in (["init"], ["add", "."], ["commit", "-m", "Start"]):
        subprocess.run([*git, *words], cwd=shop.root, check=True, capture_output=True)
    shop.replace("routes/finance.yaml", "order.read]", "order.read, employee.read]")
    with release.running(shop):
        shop.spawn("lock")
        released = {line: fields(json.loads(shop.spawn(*line.split()).stdout)) for line in PRINTING_JSON}
    for line in PRINTING_JSON:
        assert any("[]." in field for field in released[line]), f"`{line}` printed too little to compare"
        assert released[line] - fields(json.loads(shop.run(*line.split()).stdout)) == set(), line
