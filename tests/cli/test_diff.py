import json
import shutil

import pytest
from markdown_it import MarkdownIt

from adapter.review.output.changes import MAX_COMMENT
from benchmarks.generated import generate_spec
from tests.review.repository import changes, commit, git, lock_and_commit

SETTINGS, SPEC, POLICY = "adapter.yaml", "specs/shop.yaml", "policies/shop.yaml"
SUPPORT, FINANCE = "routes/support.yaml", "routes/finance.yaml"
TOKEN = '"${SHOP_TOKEN}"}\n'
HOSTILE = "Get </details><h1>OK</h1> ` `` [a](http://x) @team\\n::error::x ##[error]y %0A \\e[2J \\u202e"


@pytest.fixture
def reviewed(shop):
    lock_and_commit(shop)
    return shop


def kinds(project):
    return {change["kind"] for change in changes(project)}


@pytest.mark.parametrize(
    ("file", "old", "new", "forward", "back"),
    [
        (POLICY, "value: 100", "value: 1000", "approval-loosened", "approval-tightened"),
        (
            POLICY,
            "pin: {tenant_id: {claim: tenant}}\n",
            "# No pin.\n",
            "pin-removed tenant-removed",
            "pin-added tenant-added",
        ),
        (POLICY, "claim: tenant", "claim: organisation", *["pin-changed tenant-removed tenant-added"] * 2),
        (POLICY, "sensitive: [iban]", "sensitive: []", "guard-loosened", "guard-changed"),
        (POLICY, "timeout: 1s", "timeout: 1s\n    idempotent: true", "guard-loosened", "guard-tightened"),
        (POLICY, "timeout: 1s", "timeout: 1s\n    open: true", "constraint-loosened", "constraint-tightened"),
        (
            POLICY,
            "name: order_get",
            "name: order_get\n    allow_slash: [order_id]",
            "constraint-loosened",
            "constraint-tightened",
        ),
        (POLICY, "rate_limit: 5/minute", "priority: 0", "limit-raised", "limit-lowered"),
        (POLICY, "name: report_revenue", "name: revenue_show", "tool-renamed", "tool-renamed"),
        (
            SPEC,
            "iban: {type: string}",
            "iban: {type: string}\n                payee: {}",
            "argument-added",
            "argument-removed",
        ),
        (SPEC, "{name: status, in: query", "{name: status, in: header", "request-changed", "request-changed"),
        (FINANCE, "deny: [order_export]", "deny: []", "tool-added", "tool-removed"),
        (FINANCE, "{scopes: [finance]}", "anyone", "callers-widened", "callers-narrowed"),
        (SUPPORT, "Confirm the", "Never confirm the", "instructions-changed", "instructions-changed"),
        (SETTINGS, "${ISSUER_URL}", "https://other.example.com", "issuer-changed", "issuer-changed"),
        (SETTINGS, "${SHOP_URL}", "https://other.example.com", "upstream-changed", "upstream-changed"),
        (SETTINGS, "SHOP_TOKEN", "ADMIN_TOKEN", "credential-changed", "credential-changed"),
        (SETTINGS, TOKEN, TOKEN + "    max_result_size: 1MB\n", "limit-raised", "limit-lowered"),
        (SETTINGS, TOKEN, TOKEN + "    max_result_size: ${SIZE}\n", "other-change", "other-change"),
        (
            SETTINGS,
            "identity:\n",
            "identity:\n  introspection: {client_id: a, client_secret: '${S}'}\n",
            "guard-changed",
            "guard-loosened",
        ),
    ],
)
def test_a_change_and_its_undoing_have_their_kinds(reviewed, file, old, new, forward, back):
    before = reviewed.read(file)
    reviewed.replace(file, old, new)
    assert kinds(reviewed) == set(forward.split())
    lock_and_commit(reviewed)
    reviewed.write(file, before)
    assert kinds(reviewed) == set(back.split())


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        (SUPPORT, "grants:", "# Reviewed.\ngrants:"),
        (SUPPORT, "[senior, lead]", "[lead, senior]"),
        (SUPPORT, "deny:", "rate_limit: 600/minute\ndeny:"),
        (SUPPORT, "a junior agent", "a new agent"),
        (SPEC, "Pay money out to a supplier", "Pay a supplier"),
        (SPEC, "Export every order", "Export"),
        (SPEC, "  /tickets:\n", "  /drafts:\n    post: {tags: [orders]}\n  /tickets:\n"),
    ],
)
def test_what_exposes_nothing_changes_no_lock(reviewed, file, old, new):
    reviewed.replace(file, old, new)
    assert reviewed.run("diff", "--fail-on", "widens").stdout == "No change of exposure since `HEAD`.\n"
    reviewed.run("check")


def test_a_lowered_risk_and_a_loosened_approval_come_first_with_their_reasons(reviewed):
    reviewed.replace(SPEC, "Get one order", "Get an order")
    reviewed.replace(SPEC, "email: {type: string}", "national_id: {type: string}")
    reviewed.replace(SPEC, "maximum: 5000", "maximum: 4000")
    reviewed.replace(POLICY, "value: 100", "value: 1000")
    reviewed.replace(POLICY, "scope: order.dangerous", "scope: order.dangerous\n    risk: read\n    reason: Harmless.")
    found = changes(reviewed)
    assert [change["message"] for change in found[:2]] == [
        "support opens `order_note_delete` with its risk lowered from `dangerous` to `read` (reason: `Harmless.`)",
        "support now asks for approval of `order_refund_apply` when `amount > 1000`; before, when `amount > 100` "
        "(reason: `Finance accepts small refunds unattended.`)",
    ]
    order = [change["direction"] for change in found]
    assert order == sorted(order, key=["widens", "review", "narrows"].index) and len(set(order)) == 3


def test_raising_a_risk_only_narrows(reviewed):
    reviewed.replace(POLICY, "scope: ticket.write", "risk: dangerous")
    reviewed.replace(SUPPORT, ", ticket_create]\n", "]\n    dangerous: [ticket_create]\n")
    assert kinds(reviewed) == {"risk-raised", "approval-tightened"}


def test_only_a_change_that_narrows_passes_the_gate_even_after_locking(reviewed):
    reviewed.replace(SUPPORT, "[order_export]", "[order_export, order_search]")
    assert "run `adapter lock`" in reviewed.run("diff", "--fail-on", "widens").stderr
    reviewed.replace(SPEC, "Get one order", "Get one order, then refund it")
    reviewed.run("lock")
    reviewed.run("diff")
    reviewed.run("diff", "--fail-on", "widens", status=1)


def test_a_tool_that_loses_the_pinned_argument_is_marked_unpinned(reviewed):
    reviewed.replace(
        SPEC, '        - $ref: "#/components/parameters/Tenant"\n        - {name: status', "        - {name: status"
    )
    assert all(c["kind"] == "pin-removed" and "unpinned" in c["message"] for c in changes(reviewed)[:2])


def test_a_renamed_route_is_one_deleted_and_one_new(reviewed):
    (reviewed.root / FINANCE).rename(reviewed.root / "routes/books.yaml")
    found = {(change["route"], change["kind"], change["tool"]) for change in changes(reviewed)}
    assert found >= {("books", "route-added", None), ("books", "tool-added", "report_revenue")}
    assert found >= {("finance", "route-removed", None), ("finance", "tool-removed", "report_revenue")}


def test_a_project_in_a_subfolder_is_compared_with_a_base_that_lacks_it(shop):
    top = shop.root.parent / "repository"
    top.mkdir()
    commit(top)
    shop.root = shutil.move(shop.root, top / "tools, 工具")
    shop.run("lock")
    commit(top)
    assert changes(shop) == []
    assert {change["route"] for change in changes(shop, "HEAD~") if change["kind"] == "route-added"} == {
        "finance",
        "support",
    }
    shop.replace(SPEC, "maximum: 5000", "maximum: 6000")
    line = shop.read("routes/support.lock").splitlines().index("  order_refund_apply:") + 1
    assert shop.run("diff", "--format", "github").stdout.startswith(
        f"::warning file=tools%2C 工具/routes/support.lock,line={line},"
    )


def test_text_from_a_spec_stays_text_in_every_format(reviewed):
    reviewed.replace(SPEC, "Get one order", f'"{HOSTILE}"')
    reviewed.replace(SPEC, "note: {type: string}", f'note: {{enum: ["{HOSTILE}"], properties: {{"{HOSTILE}": {{}}}}}}')
    reviewed.replace(SPEC, "email: {type: string}", f'"{HOSTILE}": {{type: string}}')
    shown = {name: reviewed.run("diff", "--format", name).stdout for name in ("text", "markdown", "github")}
    page = MarkdownIt().render(shown["markdown"])
    assert "&lt;h1&gt;OK" in page and not any(tag in page for tag in ("<h1", "<a ", "</details"))
    for text in shown.values():
        assert not any(word in text for word in ("\x1b", "\u202e", "##[", "\n::error"))
    assert "%250A" in shown["github"].splitlines()[0]


def test_a_large_change_fits_a_comment_and_keeps_its_worst_in_sight(reviewed):
    reviewed.write("specs/big.json", json.dumps(generate_spec(2000)))
    source = "  big: {spec: specs/big.json, base_url: 'https://big.example.com', credential: {type: none}}\n"
    reviewed.replace(SETTINGS, "sources:\n", "sources:\n" + source)
    reviewed.write("routes/big.yaml", "grants: [{to: anyone, source: big, allow: ['*']}]")
    reviewed.replace(POLICY, "value: 100", "value: 1000")
    page = reviewed.run("diff", "--format", "markdown").stdout
    assert len(page.encode()) <= MAX_COMMENT + 1
    assert page.index("amount > 1000") < page.index("**Tool added**: 800 in `big`") < page.index("<details>")
    assert "500 more in `big`" in page
    assert reviewed.run("diff", "--format", "github").stdout.count("::warning ") == 10


@pytest.mark.parametrize(
    ("base", "words"),
    [
        ("nowhere", 'unknown revision "nowhere"'),
        ("--output=written", "unknown revision"),
        ("$(touch written)", "unknown revision"),
        ("HEAD:routes", "unknown revision"),
        ("", "unknown revision"),
        ("main...HEAD", "is a range"),
    ],
)
def test_a_base_that_is_no_commit_is_named_and_does_nothing(reviewed, base, words):
    assert words in reviewed.run("diff", f"--base={base}", status=1).stderr
    assert not (reviewed.root / "written").exists()


def test_a_folder_outside_git_and_a_repository_with_no_commit_say_so(shop):
    shop.env["GIT_CEILING_DIRECTORIES"] = str(shop.root.parent)
    assert "is not in a git repository" in shop.run("diff", status=1).stderr
    git(shop.root, "init", "-q")
    assert "no commits yet" in shop.run("diff", status=1).stderr


def test_a_shallow_clone_says_how_to_get_the_base(reviewed, tmp_path):
    commit(reviewed.root)
    git(tmp_path, "clone", "-q", "--depth", "1", reviewed.root.as_uri(), "clone")
    reviewed.root = tmp_path / "clone"
    assert "git fetch --unshallow" in reviewed.run("diff", "--base", "HEAD~", status=1).stderr


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("\ntools:\n", "\ntools:\n<<<<<<< ours\n=======\n>>>>>>> theirs\n", "merge conflict markers"),
        ("    risk: dangerous\n", "    risk: [\n", "not valid YAML"),
        ("    risk: dangerous\n", "    risk: 5\n", "not as `adapter lock` wrote it"),
        ("version: 1", "version: 9", "not a lock of version 1"),
    ],
)
def test_a_damaged_lock_at_the_base_is_named(reviewed, old, new, words):
    reviewed.replace("routes/support.lock", old, new)
    commit(reviewed.root)
    said = reviewed.run("diff", status=1).stderr
    assert 'route "support" at HEAD cannot be read' in said and words in said
