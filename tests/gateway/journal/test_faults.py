"""Crashes, outages and races. No write is sent twice, and none is sent unrecorded."""

import asyncio
import contextlib
import os
import re
import resource
import signal
import sqlite3
from collections import Counter
from unittest import mock

import aiohttp
import pytest

from adapter.gateway.runtime import Release, connect
from adapter.gateway.state import open_state
from adapter.project.load import load_project
from adapter.project.locks import write_locks
from adapter.store import backends
from adapter.store.audit import read_rows
from adapter.store.database import Database
from adapter.store.journal.machine import Journal
from adapter.store.journal.voiding import Decider
from tests.support import crashes
from tests.support.databases import Relay
from tests.support.loopback import Answer, unused_port, wait_until
from tests.support.mcp import envelope
from tests.support.replica import Replica, open_replica, pass_time

pytestmark = pytest.mark.anyio

# Where the process dies; then the journal's state and the API's count; then what a retry hears, and the final count.
WRITE_CRASHES = [
    ("sending", "before", None, 0, "ok", 1),
    ("sending", "after", "sending", 0, "outcome_unknown", 0),
    (None, "in the API", "sending", 1, "outcome_unknown", 1),
    ("done", "before", "sending", 1, "outcome_unknown", 1),
    ("done", "after", "done", 1, "ok", 1),
]
APPROVAL_CRASHES = [
    ("waiting", "before", None, 0, "ok", 1),
    ("waiting", "after", "waiting", 0, "ok", 1),
    ("approved", "before", "waiting", 0, "ok", 1),
    ("approved", "after", "approved", 0, "ok", 1),
    ("sending", "before", "approved", 0, "ok", 1),
    *WRITE_CRASHES[1:],
]
# For the API's other answers.
FAILURE_CRASHES = [
    (400, "failed", "before", "outcome_unknown"),
    (400, "failed", "after", "upstream_error"),
    (502, "unknown", "before", "outcome_unknown"),
    (502, "unknown", "after", "outcome_unknown"),
    (429, "not-done", "before", "outcome_unknown"),
    (429, "not-done", "after", "ok"),
]


def crash(project, scenario, state, moment):
    if state is None:
        project.api.respond = lambda request: os.kill(process.pid, signal.SIGKILL)
    process = crashes.start(project, scenario, state, moment)
    process.join(120)
    assert process.exitcode == -signal.SIGKILL
    vars(project.api).pop("respond", None)


async def until_state(journal, state):
    await asyncio.to_thread(wait_until, lambda: asyncio.run(journal.find(state)))


@pytest.mark.parametrize(
    ("scenario", "state", "moment", "left", "sent", "outcome", "sent_in_all"),
    [(crashes.write, *row) for row in WRITE_CRASHES] + [(crashes.approved_refund, *row) for row in APPROVAL_CRASHES],
)
async def test_a_kill_at_any_transition_neither_repeats_nor_hides_a_write(
    stored_shop, database, journal, scenario, state, moment, left, sent, outcome, sent_in_all
):
    crash(stored_shop, scenario, state, moment)
    assert [entry.state for entry in await journal.find()] == ([left] if left else [])
    assert len(stored_shop.api.requests) == sent
    async with open_replica(stored_shop.root, stored_shop.env) as replica:
        await scenario(replica, journal)
        pass_time(database, 60)
        await scenario(replica, journal)
        (entry,) = await journal.find()
        assert (await replica.resume(entry.id)).outcome == outcome
    assert [request.headers["idempotency-key"] for request in stored_shop.api.requests] == [entry.id] * sent_in_all


async def test_a_killed_attempt_is_not_given_the_answer_to_the_one_before(stored_shop, replica, journal, database):
    stored_shop.api.respond = lambda request: Answer({}, 429)
    await crashes.approved_refund(replica, journal)
    crash(stored_shop, crashes.approved_refund, "sending", "after")
    pass_time(database, 60)
    (entry,) = await journal.find()
    assert (entry.state, entry.summary) == ("unknown", "")
    assert "(its sender stopped before it recorded an answer)" in (await replica.resume(entry.id)).failure.message


@pytest.mark.parametrize(("status", "state", "moment", "outcome"), FAILURE_CRASHES)
async def test_a_kill_while_recording_a_failure_errs_towards_not_sending(
    stored_shop, replica, database, status, state, moment, outcome
):
    stored_shop.api.respond = lambda request: Answer({}, status)
    crash(stored_shop, crashes.write, state, moment)
    stored_shop.api.reset()
    pass_time(database, 60)
    assert (await replica.write(key="k")).outcome == outcome
    assert len(stored_shop.api.requests) == (outcome == "ok")


@pytest.fixture
def outage(stored_shop, database, database_url, monkeypatch):
    """Has `cut` and `restore`. PostgreSQL drops off the network; SQLite is locked by another program."""
    if database_url.startswith("postgresql"):
        with Relay(database_url) as relay:
            stored_shop.env["ADAPTER_DATABASE"] = relay.url
            yield relay
        return
    monkeypatch.setattr(backends, "WAIT", 0.2)
    with contextlib.closing(sqlite3.connect(database.name, 30, check_same_thread=False)) as other:
        yield type("Lock", (), {"cut": lambda: other.execute("BEGIN EXCLUSIVE"), "restore": other.rollback})


async def test_without_a_journal_nothing_is_sent(stored_shop, outage, journal):
    async with open_replica(stored_shop.root, stored_shop.env) as replica:
        call_id = (await journal.approve((await replica.refund()).call_id, Decider("lead"))).id
        outage.cut()
        refused = await replica.write(key="k"), await replica.resume(call_id)
        assert ([result.outcome for result in refused], stored_shop.api.requests) == (["unavailable"] * 2, [])
        outage.restore()
        assert [(await replica.write(key="k")).outcome, (await replica.resume(call_id)).outcome] == ["ok"] * 2


async def test_a_result_that_arrives_while_the_database_is_away_is_told_and_recorded_later(
    stored_shop, outage, database, journal, caplog
):
    def answer(request):
        outage.cut()
        return Answer({"id": "new"})

    stored_shop.api.respond = answer
    async with open_replica(stored_shop.root, stored_shop.env) as replica:
        refund = "order_refund_apply", {"order_id": "7", "amount": 5, "iban": "DE00SECRET"}, "k"
        result = await replica.call(*refund)
        assert (result.data, (await journal.find())[0].state) == ({"id": "new"}, "sending")
        outage.restore()
        await until_state(journal, "done")
        assert (await replica.call(*refund)).data == {"id": "new"}
    assert len(stored_shop.api.requests) == 1
    assert [row.outcome for row in read_rows(database, call_id=result.call_id)] == ["ok", "ok"]
    assert "not yet recorded" in caplog.text and "DE00SECRET" not in caplog.text


@pytest.mark.parametrize("approval", [False, True])
async def test_a_commit_whose_acknowledgement_is_lost_is_undone(shop, postgres_url, approval):
    def commit_of_sending(sent):
        return re.search(rb"(INSERT INTO adapter_calls|[^']sending).*COMMIT\0", sent, re.DOTALL)

    with Relay(postgres_url) as relay, contextlib.closing(Database.open(postgres_url, shop.root)) as database:
        journal = Journal(database)
        async with open_replica(shop.root, shop.env | {"ADAPTER_DATABASE": relay.url}) as replica:
            call_id = approval and (await journal.approve((await replica.refund()).call_id, Decider("lead"))).id
            attempt = (lambda: replica.resume(call_id)) if approval else (lambda: replica.write(key="k"))
            relay.lose_reply_to = commit_of_sending
            assert ((await attempt()).outcome, shop.api.requests) == ("unavailable", [])
            await until_state(journal, "approved" if approval else "not-done")
            assert (await journal.find())[0].summary == "the journal did not answer"
            assert ((await attempt()).outcome, len(shop.api.requests)) == ("ok", 1)


@pytest.mark.parametrize("status", [200, 400])
async def test_an_outcome_whose_acknowledgement_is_lost_has_one_audit_row(shop, postgres_url, status):
    last_words = b"UPDATE adapter_calls SET state = $" if status == 200 else b"COMMIT\0"

    def answer(request):
        relay.lose_reply_to = lambda sent: b"INSERT INTO adapter_audit" in sent and last_words in sent
        return Answer({}, status)

    shop.api.respond = answer
    with Relay(postgres_url) as relay, contextlib.closing(Database.open(postgres_url, shop.root)) as database:
        async with open_replica(shop.root, shop.env | {"ADAPTER_DATABASE": relay.url}) as replica:
            result = await replica.write(key="k")
            assert relay.lose_reply_to is None
        assert [entry.state for entry in await Journal(database).find()] == ["done" if status == 200 else "failed"]
        assert [(row.call_id, row.outcome) for row in read_rows(database)] == [(result.call_id, result.outcome)]


async def test_an_outcome_that_waits_for_the_database_outlives_its_release(stored_shop, outage, journal):
    def answer(request):
        outage.cut()
        return Answer({"id": "new"})

    stored_shop.api.respond = answer
    write_locks(project := load_project(stored_shop.root))
    with mock.patch.object(os, "environ", os.environ | stored_shop.env):
        release = Release.of(project)
    async with open_state(release.settings, release.root) as state:
        async with connect(release, state) as gateway:
            assert (await Replica(gateway).write(key="k")).outcome == "ok"
        assert (await journal.find())[0].state == "sending"
        outage.restore()
        await until_state(journal, "done")


async def test_two_replicas_send_each_of_2000_duplicated_writes_once(stored_shop, journal):
    """500 writes, each made four times at once: 400 under keys from ten callers, and 100 with no key."""
    stored_shop.replace("routes/support.yaml", "approvers:", "rate_limit: 100000/minute\napprovers:")
    tokens = [stored_shop.token("support", scope="support", tenant="acme") for _ in range(110)]
    writes = [(tokens[n % 10], str(n), f"k{n}") if n < 400 else (tokens[n - 390], str(n), None) for n in range(500)]

    async def post(session, server, token, remark, key):
        arguments = {"name": "order_update_remark", "arguments": {"order_id": "7", "remark": remark}}
        arguments |= {"idempotency_key": key} if key else {}
        headers, body = envelope("tools/call", {"name": "call_write_tool", "arguments": arguments})
        headers["authorization"] = f"Bearer {token}"
        while True:
            async with session.post(f"{server.url}/mcp/support", json=body, headers=headers) as response:
                error = (await response.json())["result"]["structuredContent"].get("error", {})
            # On a starved machine a write may be refused for a slow journal; like a client, we then make it again.
            if error.get("code") != "unavailable":
                return error.get("code", "ok")

    with stored_shop.serve() as first, stored_shop.serve(port=unused_port()) as second:
        # All at once, where the limit on open files allows.
        connector = aiohttp.TCPConnector(limit=resource.getrlimit(resource.RLIMIT_NOFILE)[0] // 2, force_close=True)
        async with asyncio.timeout(600), aiohttp.ClientSession(connector=connector) as session:
            posts = (post(session, server, *write) for write in writes for server in (first, second) * 2)
            outcomes = Counter(await asyncio.gather(*posts))
    assert outcomes.keys() == {"ok", "in_progress"}
    sent = stored_shop.api.requests
    assert Counter(request.json["remark"] for request in sent) == Counter(map(str, range(500)))
    assert {request.headers["idempotency-key"] for request in sent} == {
        entry.id for entry in await journal.find("done")
    }
