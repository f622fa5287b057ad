import asyncio
import contextlib
import threading

import pytest
from sqlalchemy import func, select, text, update

from adapter.store.blocks import add_block, remove_block
from adapter.store.database import Database
from adapter.store.journal import admission
from adapter.store.journal.machine import Journal
from adapter.store.journal.voiding import TIME_RAN_OUT, TOOL_CHANGED, Decider, void
from adapter.store.retention import prune
from adapter.store.tables import AUDIT, CALLS
from tests.support.loopback import Answer, wait_until
from tests.support.replica import open_replica, pass_time

pytestmark = pytest.mark.anyio

TTL = 15 * 60


@pytest.fixture
def api(stored_shop):
    return stored_shop.api


@pytest.fixture
async def approved(replica, journal):
    return (await journal.approve((await replica.refund("k")).call_id, Decider("lead"))).id


def holds_the_secret(database):
    tables = database.run_blocking(lambda transaction: [transaction.execute(select(t)).all() for t in (CALLS, AUDIT)])
    return any("DE00SECRET" in str(value) for table in tables for row in table for value in row)


async def test_identical_requests_share_one_approval_and_one_send(replica, api, journal):
    asked = [await replica.refund(key) for key in ("k", "k", "joined", None)]
    (listed,) = await journal.waiting()
    entry = await journal.get(listed.id)
    assert (entry.why, listed.frozen) == ("amount > 100", None)
    assert entry.why not in asked[0].failure.message
    assert {(result.outcome, result.call_id) for result in asked} == {("approval_required", entry.id)}
    await journal.approve(entry.id, Decider("lead"))
    again = await replica.refund()
    assert (again.outcome, "resume_call" in again.failure.message, api.requests) == ("approval_required", True, [])
    resumed = await asyncio.gather(*(replica.resume(entry.id) for _ in range(8)))
    assert {result.outcome for result in resumed} - {"in_progress"} == {"ok"}
    assert [(await replica.refund(key)).replayed for key in ("k", "joined", None)] == [True] * 3
    assert [(sent.target, sent.body) for sent in api.requests] == [
        (entry.frozen.request.target, entry.frozen.request.body)
    ]


async def test_of_racing_approvers_one_decides(replica, journal):
    call_id = (await replica.refund()).call_id
    verdicts = await asyncio.gather(
        *(decide(call_id, Decider("lead")) for decide in [journal.approve, journal.reject] * 4)
    )
    assert [entry.state for entry in verdicts if entry] == [(await journal.get(call_id)).state]


async def test_a_rejection_carries_its_comment_and_binds_its_key(replica, journal, database):
    call_id = (await replica.refund("k")).call_id
    await journal.reject(call_id, Decider("lead"), "Ask {finance} first")
    assert not holds_the_secret(database)
    for result in await replica.resume(call_id), await replica.refund("k"):
        assert (result.outcome, "Ask {finance} first" in result.failure.message) == ("approval_rejected", True)
    assert (await replica.refund("new")).outcome == "approval_required"


async def test_the_ttl_runs_again_from_the_approval(replica, api, journal, database):
    call_id = (await replica.refund()).call_id
    pass_time(database, TTL - 30)
    await journal.approve(call_id, Decider("lead"))
    pass_time(database, TTL - 30)
    assert (await journal.get(call_id)).state == "approved"
    pass_time(database, 30)
    assert ((await replica.resume(call_id)).outcome, api.requests) == ("approval_expired", [])


async def test_a_call_that_waited_too_long_cannot_be_approved_and_loses_its_arguments(replica, journal, database):
    call_id = (await replica.refund()).call_id
    pass_time(database, TTL + 61)
    assert (await journal.approve(call_id, Decider("lead")), await journal.waiting()) == (None, [])
    assert holds_the_secret(database)
    await prune(database, 86400)
    assert not holds_the_secret(database)
    assert (await replica.resume(call_id)).outcome == "approval_expired"


async def test_an_approval_outlasts_an_api_that_turns_it_away(replica, api, approved, database):
    api.respond = lambda request: Answer({}, 429)
    result = await replica.resume(approved)
    assert (result.outcome, "approval still holds" in result.failure.message) == ("upstream_error", True)
    api.reset()
    assert (await replica.resume(approved)).outcome == "ok"
    assert not holds_the_secret(database)


async def test_an_approval_is_spent_by_an_unknown_outcome(replica, api, approved):
    api.respond = lambda request: Answer({}, 504)
    results = await replica.resume(approved), await replica.resume(approved), await replica.refund()
    assert ([result.outcome for result in results], len(api.requests)) == (["outcome_unknown"] * 3, 1)


async def test_a_resume_decides_identity_and_policy_again(replica, api, approved):
    assert (await replica.resume(approved, sub="bo")).outcome == "unknown_call"
    assert (await replica.resume(approved, tenant="globex")).outcome == "unknown_call"
    assert (await replica.resume(approved, groups=[])).outcome == "unknown_tool"
    assert not api.requests
    assert (await replica.resume(approved)).outcome == "ok"


async def test_blocking_an_approver_voids_what_they_approved(replica, api, approved, database):
    await database.run(lambda transaction: add_block(transaction, "subject", "lead", "tests", "stolen"))
    result = await replica.resume(approved)
    assert (result.outcome, api.requests) == ("approval_expired", [])
    assert "approver has been blocked" in result.failure.message


async def test_one_caller_cannot_bury_the_approvers(replica, journal, monkeypatch):
    monkeypatch.setattr(admission, "MAX_WAITING", 1)
    another = "order_refund_apply", {"order_id": "8", "amount": 500}, "k"
    first, refused = await replica.refund(), await replica.call(*another)
    assert refused.outcome == "rate_limited" and 0 < refused.failure.retry_after <= TTL
    assert (await replica.refund()).call_id == first.call_id
    assert (await replica.call(*another, sub="bo")).outcome == "approval_required"
    await journal.reject(first.call_id, Decider("lead"))
    assert (await replica.call(*another)).outcome == "approval_required"


async def test_a_changed_tool_voids_its_approval_for_good(stored_shop, replica, api, approved):
    stored_shop.replace("specs/shop.yaml", "maximum: 5000", "maximum: 4000")
    async with open_replica(stored_shop.root, stored_shop.env) as changed:
        result = await changed.resume(approved)
    assert (result.outcome, "tool changed" in result.failure.message) == ("approval_expired", True)
    assert ((await replica.resume(approved)).outcome, api.requests) == ("approval_expired", [])


async def test_a_request_for_a_changed_tool_does_not_join_the_old_approval(stored_shop, journal, approved):
    stored_shop.replace("specs/shop.yaml", "maximum: 5000", "maximum: 4000")
    async with open_replica(stored_shop.root, stored_shop.env) as changed:
        assert (await journal.get((await changed.refund()).call_id)).state == "waiting"
    assert (await journal.get(approved)).state == "expired"


async def test_a_request_that_is_now_built_differently_is_not_sent(replica, api, approved, database):
    as_another_release_built_it = update(CALLS).values(frozen=func.replace(CALLS.c.frozen, "/refunds", "/refunds/"))
    database.run_blocking(lambda transaction: transaction.execute(as_another_release_built_it))
    assert ((await replica.resume(approved)).outcome, api.requests) == ("approval_expired", [])


async def test_a_read_that_needs_approval_is_never_unknown_and_never_counts_as_a_write(stored_shop, api, journal):
    (stored_shop.root / "routes/finance.yaml").unlink()
    stored_shop.replace("policies/shop.yaml", "name: order_get\n", "name: order_get\n    approval: always\n")
    async with open_replica(stored_shop.root, stored_shop.env) as replica:
        await replica.write()
        call_id = (await replica.call("order_get", {"order_id": "7"})).call_id
        await journal.approve(call_id, Decider("lead"))
        api.respond = lambda request: Answer({}, 500)
        assert (await replica.resume(call_id)).outcome == "upstream_error"
        api.reset()
        assert (await replica.resume(call_id)).data == {"id": "7"}
        assert (await replica.call("order_get", {"order_id": "7"})).outcome == "approval_required"
        assert (await replica.write()).replayed


async def load_another_lock(project):
    """Loads a lock with another entry for the refund tool, then puts the files back."""
    project.replace("specs/shop.yaml", "maximum: 5000", "maximum: 4000")
    async with open_replica(project.root, project.env):
        project.replace("specs/shop.yaml", "maximum: 4000", "maximum: 5000")


async def test_loading_a_lock_voids_approvals_and_a_rollback_revives_none(stored_shop, replica, api, journal, approved):
    waiting = (await replica.refund(sub="bo")).call_id
    await load_another_lock(stored_shop)
    async with open_replica(stored_shop.root, stored_shop.env) as rolled_back:
        assert [(await each.resume(approved)).outcome for each in (replica, rolled_back)] == ["approval_expired"] * 2
    assert (await journal.approve(waiting, Decider("lead")), api.requests) == (None, [])


async def test_loading_a_lock_leaves_the_approvals_of_other_tools(stored_shop, approved):
    stored_shop.replace("policies/shop.yaml", "timeout: 1s", "timeout: 2s")
    async with open_replica(stored_shop.root, stored_shop.env) as changed:
        assert (await changed.resume(approved)).outcome == "ok"


async def test_an_approval_that_is_voided_in_flight_does_not_come_back(stored_shop, replica, api, approved):
    loaded = threading.Event()
    api.respond = lambda request: loaded.wait(30) and Answer({}, 429)
    sending = asyncio.create_task(replica.resume(approved))
    await asyncio.to_thread(wait_until, lambda: api.requests)
    await load_another_lock(stored_shop)
    loaded.set()
    told = (await sending).failure.message
    assert ("still holds" in told, "no longer valid: the tool changed" in told) == (False, True)
    again = await replica.resume(approved)
    assert (again.outcome, "tool changed" in again.failure.message, len(api.requests)) == ("approval_expired", True, 1)


async def test_a_replica_with_an_older_lock_leaves_a_newer_approval_alone(stored_shop, replica, api, journal):
    stored_shop.replace("specs/shop.yaml", "maximum: 5000", "maximum: 4000")
    async with open_replica(stored_shop.root, stored_shop.env) as new:
        call_id = (await journal.approve((await new.refund("k")).call_id, Decider("lead"))).id
        on_old = await replica.resume(call_id), await replica.refund("k"), await replica.refund()
        assert ([result.outcome for result in on_old], api.requests) == (["unavailable"] * 3, [])
        assert (await new.resume(call_id)).outcome == "ok"


@pytest.mark.parametrize("block", [("subject", "lead"), ("subject", "lead@acme.example"), ("client", "desk")])
async def test_unblocking_an_approver_revives_no_approval(replica, api, journal, database, block):
    voided, sound = [(await replica.refund(sub=sub)).call_id for sub in ("ana", "bo")]
    await journal.approve(voided, Decider("lead", "desk", ["lead@acme.example"]))
    await journal.approve(sound, Decider("another", "app"))
    await database.run(lambda transaction: add_block(transaction, *block, "tests", "stolen"))
    await database.run(lambda transaction: remove_block(transaction, *block))
    assert ((await replica.resume(voided)).outcome, api.requests) == ("approval_expired", [])
    assert (await replica.resume(sound, sub="bo")).outcome == "ok"


async def test_an_approval_by_someone_who_was_just_blocked_is_void(replica, journal, database):
    call_id = (await replica.refund()).call_id
    await database.run(lambda transaction: add_block(transaction, "subject", "lead", "tests", "stolen"))
    assert (await journal.approve(call_id, Decider("lead"))).state == "expired"


async def test_an_approval_that_is_voided_while_its_call_is_overdue_does_not_come_back(
    stored_shop, replica, api, approved, database
):
    loaded = threading.Event()
    api.respond = lambda request: loaded.wait(30) and Answer({}, 429)
    sending = asyncio.create_task(replica.resume(approved))
    await asyncio.to_thread(wait_until, lambda: api.requests)
    pass_time(database, 300)
    await prune(database, 86400)
    await load_another_lock(stored_shop)
    loaded.set()
    await sending
    assert ((await replica.resume(approved)).outcome, len(api.requests)) == ("approval_expired", 1)


async def test_tidying_and_voiding_do_not_deadlock(postgres_url, shop):
    shop.env["ADAPTER_DATABASE"] = postgres_url
    async with open_replica(shop.root, shop.env) as replica:
        calls = [(await replica.refund(sub=sub)).call_id for sub in ("ana", "bo")]
    with contextlib.closing(Database.open(postgres_url, shop.root)) as database:
        pass_time(database, 2 * TTL)
        halfway = threading.Event()

        def void_in_reverse(transaction):
            transaction.lock("voiding")
            void(transaction, calls[1:], TOOL_CHANGED)
            halfway.set()
            wait_until(lambda: transaction.execute(text("SELECT 1 FROM pg_locks WHERE NOT granted")).first())
            void(transaction, calls[:1], TOOL_CHANGED)

        voiding = asyncio.create_task(database.run(void_in_reverse))
        await asyncio.to_thread(halfway.wait, 30)
        await asyncio.gather(prune(database, 86400), voiding)
        assert [(await Journal(database).get(call_id)).voided for call_id in calls] == [TIME_RAN_OUT] * 2
