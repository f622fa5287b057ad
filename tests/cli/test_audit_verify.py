import contextlib
import json
import os
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.docs.pages import blocks_of

KEY = "a-key-of-more-than-thirty-two-characters"


@pytest.fixture
def sealed_shop(shop):
    shop.replace("adapter.yaml", "sources:", 'audit: {key: "${AUDIT_KEY}", export: true}\nsources:')
    shop.env["AUDIT_KEY"] = KEY
    return shop


def edit(project, statements):
    with contextlib.closing(sqlite3.connect(project.root / ".adapter/state.db")) as connection:
        connection.executescript(statements)


def block(project, *names):
    """The exported lines."""
    said = "".join(project.run("block", "subject", name).stderr for name in names)
    return "".join(line for line in said.splitlines(keepends=True) if line.startswith("{"))


def test_commands_export_what_the_trail_holds_and_verify_counts_it(sealed_shop):
    exported = block(sealed_shop, "ana", "bo")
    stored = sealed_shop.run("audit", "--json").stdout
    assert list(map(json.loads, exported.splitlines())) == list(map(json.loads, stored.splitlines()))
    assert "verifies: 2 sealed rows." in sealed_shop.run("audit", "verify").stdout
    report = json.loads(sealed_shop.run("audit", "verify", "--json").stdout)
    assert (report["intact"], report["sealed"], report["problems"]) == (True, 2, [])
    assert "seal" not in sealed_shop.run("audit", "--csv").stdout


@pytest.mark.parametrize(
    ("statements", "words"),
    [
        ("UPDATE adapter_audit SET subject = char(27, 10) WHERE link = 2", 'subject="\\u001b\\n"'),
        ("UPDATE adapter_audit SET time = 'soon', tool = x'ff' WHERE link = 2", "link 2 of chain 1 does not match"),
        ("UPDATE adapter_audit SET link = 'two', seal = 'é' WHERE link = 2", "Removed: link 2 of chain 1, before 20"),
        ("UPDATE adapter_audit SET subject = CAST(x'ff41' AS TEXT) WHERE link = 2", 'subject="\\udcffA"'),
        ("DELETE FROM adapter_audit WHERE link > 1", "Removed: links 2 to 3 of chain 1, after 20"),
        ("DELETE FROM adapter_audit_chains", "chain 1 has no head, but has 20"),
        ("UPDATE adapter_audit_chains SET head = x'00'", "the head of chain 1"),
        ("DELETE FROM adapter_audit_chains; UPDATE adapter_audit SET chain = NULL", "Nothing is sealed, of 3 rows"),
    ],
)
def test_verify_says_what_was_done(sealed_shop, statements, words):
    block(sealed_shop, "ana", "bo", "cy")
    edit(sealed_shop, statements)
    assert words in sealed_shop.run("audit", "verify", status=1).stdout


def test_a_trail_that_was_begun_anew_fails_against_the_export_or_the_known_start(sealed_shop):
    sealed_shop.write("rows.jsonl", "a log line\n[]\n" + block(sealed_shop, "ana"))
    assert "1 exported row" in sealed_shop.run("audit", "verify", "--against", "rows.jsonl").stdout
    edit(sealed_shop, "DELETE FROM adapter_audit_chains; DELETE FROM adapter_audit")
    block(sealed_shop, "bo")
    assert "which the export has" in sealed_shop.run("audit", "verify", "--against", "rows.jsonl", status=1).stdout
    assert "began only at" in sealed_shop.run("audit", "verify", "--sealed-since", "1h", status=1).stdout
    assert "has no sealed row" in sealed_shop.run("audit", "verify", "--against", "adapter.yaml", status=1).stderr


@pytest.mark.parametrize(("key", "words"), [("", "AUDIT_KEY is not set"), ("hunter2", "at least 32 characters")])
def test_without_a_good_key_commands_read_but_change_nothing(sealed_shop, key, words):
    sealed_shop.run("lock")
    sealed_shop.env["AUDIT_KEY"] = key
    for command in ("block subject ana", "audit prune --older-than 1d", "audit verify", "serve"):
        said = sealed_shop.run(*command.split(), status=1).stderr
        assert words in said and "adapter.yaml:" in said and "hunter2" not in said
    assert "Nothing is blocked" in sealed_shop.run("block").stderr
    assert sealed_shop.run("audit", "--json").stdout == ""


@pytest.mark.parametrize("written", [KEY, f'"{KEY}${{A}}"', f'"${{A:-{KEY}}}"', f'["${{A}}", {KEY}]'])
def test_no_part_of_a_key_can_be_written_in_the_settings(sealed_shop, written):
    sealed_shop.replace("adapter.yaml", '"${AUDIT_KEY}"', written)
    said = sealed_shop.run("lock", status=1).stderr
    assert "environment variable" in said and KEY not in said


def test_the_export_may_come_through_a_pipe(sealed_shop):
    exported = block(sealed_shop, "ana", "bo")
    os.mkfifo(pipe := sealed_shop.root / "rows")
    with ThreadPoolExecutor() as pool:
        pool.submit(pipe.write_text, exported)
        assert "2 exported rows" in sealed_shop.run("audit", "verify", "--against", "rows").stdout


def test_a_call_from_the_command_line_is_sealed_and_exported_to_stderr(sealed_shop):
    sealed_shop.run("lock")
    token = sealed_shop.token("support", scope="support", tenant="acme")
    done = sealed_shop.run("call", "support", "order_get", "order_id=7", "--token", token, "--json")
    assert '"seal"' not in done.stdout
    sealed_shop.write("rows.jsonl", done.stderr)
    assert "1 exported row" in sealed_shop.run("audit", "verify", "--against", "rows.jsonl").stdout


def test_the_lock_and_the_report_say_that_the_trail_is_sealed(sealed_shop):
    sealed_shop.run("lock")
    assert 'audit: {key: "${AUDIT_KEY}", export: true}' in sealed_shop.read("routes/support.lock")
    assert "The audit trail is sealed and exported" in sealed_shop.run("report").stdout


def test_a_checkout_from_before_the_key_is_warned(sealed_shop):
    block(sealed_shop, "ana")
    sealed_shop.replace("adapter.yaml", 'key: "${AUDIT_KEY}", ', "")
    assert "is sealed, but adapter.yaml has no audit.key" in sealed_shop.run("block", "subject", "bo").stderr


def from_the_manual(language):
    (block,) = blocks_of("audit.md", language) + blocks_of("sealing.md", language)
    return block.text


def test_the_manuals_script_recomputes_the_seals(sealed_shop):
    def recomputed():
        command = [sys.executable, "-c", from_the_manual("python")]
        return subprocess.check_output(command, cwd=sealed_shop.root, env=os.environ | {"AUDIT_KEY": KEY}, text=True)

    block(sealed_shop, "ana", "退")
    assert recomputed() == "1 intact\n"
    edit(sealed_shop, "UPDATE adapter_audit SET outcome = 'forbidden' WHERE link = 1")
    assert recomputed() == "1 changed\n"


def test_the_manuals_statements_recover_from_a_lost_key(sealed_shop):
    block(sealed_shop, "ana")
    sealed_shop.env["AUDIT_KEY"] = KEY[::-1]
    assert "is not the key" in sealed_shop.run("block", "subject", "bo", status=1).stderr
    edit(sealed_shop, from_the_manual("sql"))
    block(sealed_shop, "bo")
    report = json.loads(sealed_shop.run("audit", "verify", "--json").stdout)
    assert (report["sealed"], report["unsealed"]) == (1, 1)


def test_verify_needs_a_key(shop):
    assert "add audit: {key:" in shop.run("audit", "verify", status=1).stderr
