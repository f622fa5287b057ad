"""Each list of calls reads the approver's own tenant, a page at a time."""

import asyncio
from functools import partial

import pytest
from sqlalchemy import Engine, event, update

from adapter.gateway.approvals.listing import CallFilter
from adapter.model.principal import Principal
from adapter.store.journal.rows import owner_lock, tenant_columns
from adapter.store.journal.voiding import Decider
from adapter.store.tables import CALLS
from tests.gateway.approvals.test_desk import LEE, running
from tests.support.approvals import LEAD
from tests.support.replica import Replica

pytestmark = pytest.mark.anyio

MOST_LISTED = "adapter.gateway.approvals.listing.MOST_LISTED"


async def ask(adapter, *askers):
    return [(await Replica(adapter.gateway).refund(sub=sub, tenant=tenant)).call_id for sub, tenant in askers]


async def test_the_query_leaves_other_tenants_out_but_not_calls_that_were_filed_otherwise(
    stored_shop, database, journal
):
    async with running(stored_shop) as adapter:
        ours = await ask(adapter, *((name, "acme") for name in "abcd"))
        *_, unfiled = await ask(adapter, *((name, "globex") for name in "efg"))
        for call_id, names in zip([*ours[1:], unfiled], ("0", "z", None, None), strict=True):
            refiled = update(CALLS).filter_by(id=call_id).values(tenant_names=names, tenant=None)
            database.run_blocking(lambda work, refiled=refiled: work.execute(refiled))
        read = await journal.waiting_in("support", {"tenant": "acme"}, None, 99)
        listed = (await adapter.waiting(LEE))["approvals"]
    assert ([entry.id for entry in read], [each["call_id"] for each in listed]) == ([*ours, unfiled], ours)


async def test_pages_are_read_past_calls_that_the_approver_may_not_decide(stored_shop, monkeypatch):
    monkeypatch.setattr(MOST_LISTED, 2)
    async with running(stored_shop) as adapter:
        for client in "abcd":
            assert (await Replica(adapter.gateway).refund(sub=LEE.subject, client_id=client)).call_id
        others = await ask(adapter, *((name, "acme") for name in "abc"))
        listing = await adapter.waiting(LEE)
    assert ([each["call_id"] for each in listing["approvals"]], listing["more"]) == (others[:2], True)


@pytest.mark.parametrize("state", ["waiting", "decided"])
async def test_a_filter_finds_calls_past_the_end_of_the_list(stored_shop, journal, monkeypatch, state):
    monkeypatch.setattr(MOST_LISTED, 2)
    async with running(stored_shop) as adapter:
        calls = await ask(adapter, *((name, "acme") for name in "abcdefg"))
        for call_id in calls[::-1] if state == "decided" else ():
            await journal.reject(call_id, Decider("lead"))
        # Every call has a "g" somewhere, so the database passes them all on.
        whole, filtered = [await getattr(adapter, state)(LEE, requester=name) for name in ("", "g")]
    assert ([call["call_id"] for call in whole["approvals"]], whole["more"]) == (calls[:2], True)
    assert ([call["call_id"] for call in filtered["approvals"]], filtered["more"]) == (calls[-1:], False)


async def test_neither_matches_nor_suggestions_come_from_a_call_that_the_approver_may_not_see(stored_shop, database):
    async with running(stored_shop) as adapter:
        await ask(adapter, ("ours", "acme"), ("theirs", "globex"), (LEE.subject, "acme"))
        # The database hands over any tenant's calls that were filed by an earlier release.
        database.run_blocking(lambda work: work.execute(update(CALLS).values(tenant_names=None, tenant=None)))
        names = "theirs", "nobody", ""
        theirs, nobodys, whole = [await adapter.approvals.listing(LEE, CallFilter(requester=name)) for name in names]
    assert (theirs, list(whole.requesters), len(whole.calls)) == (nobodys, ["ours"], 1)


@pytest.mark.parametrize("name", ["Returns desk", "Équipe réseau", "Поддержка", "退款组", '100% "a_b" \\ /', "🙂\0"])
async def test_a_name_in_any_script_is_found_in_any_case(stored_shop, name):
    async with running(stored_shop) as adapter:
        await ask(adapter, ("another", "acme"))
        call_id = (await Replica(adapter.gateway).refund(name=name)).call_id
        for typed in (name, name.upper(), name.lower()):
            assert [call["call_id"] for call in (await adapter.waiting(LEE, requester=typed))["approvals"]] == [call_id]


async def test_the_database_leaves_out_what_a_filter_cannot_match(stored_shop, journal):
    async with running(stored_shop) as adapter:
        waiting = await ask(adapter, ("agent-1", "acme"), ("agent-2", "acme"))
        decided = await reject(adapter, journal, ("agent-3", "acme"), ("agent-4", "acme"))
    for read, sub, call_id in (
        (journal.waiting_in, "agent-2", waiting[1]),
        (journal.decided_in, "agent-3", decided[0]),
    ):
        page = partial(read, "support", {"tenant": "acme"}, None, 9)
        assert [entry.id for entry in await page(tool="order_refund_apply", requester=sub)] == [call_id]
        assert await page(tool="order_get") == await page(tool="\0") == []


async def reject(adapter, journal, *askers):
    return [(await journal.reject(call_id, Decider("lead"))).id for call_id in await ask(adapter, *askers)]


async def test_decided_calls_that_were_filed_otherwise_are_listed_for_their_tenant_alone(
    stored_shop, database, journal
):
    async with running(stored_shop) as adapter:
        ours, theirs = [await reject(adapter, journal, *((name, of) for name in "abcd")) for of in ("acme", "globex")]
        for call_id, names in zip([*ours[1:], *theirs[1:]], ("0", "z", None) * 2, strict=True):
            refiled = update(CALLS).filter_by(id=call_id).values(tenant_names=names, tenant=None)
            database.run_blocking(lambda work, refiled=refiled: work.execute(refiled))
        first = await journal.decided_in("support", {"tenant": "acme"}, None, 3)
        rest = await journal.decided_in("support", {"tenant": "acme"}, first[-1], 3)
    assert [entry.id for entry in first + rest] == ours[::-1]


async def test_a_search_through_decided_calls_that_runs_out_of_time_says_that_there_are_more(
    stored_shop, journal, monkeypatch
):
    monkeypatch.setattr(MOST_LISTED, 1)
    async with running(stored_shop) as adapter:
        (seen,) = await reject(adapter, journal, ("ana", "acme"))
        for _ in range(3):
            await reject(adapter, journal, (LEE.subject, "acme"))
        listings = []
        for seconds in (600, 0):
            monkeypatch.setattr("adapter.gateway.approvals.listing.SEARCH_FOR", seconds)
            listings.append(await adapter.decided(LEE))
    found = [([call["call_id"] for call in each["approvals"]], each["more"]) for each in listings]
    assert found == [([seen], False), ([], True)]


async def test_an_approver_whose_requests_stall_holds_up_no_other(shop, postgres_url):
    import psycopg

    from adapter.store.postgres import _lock_key

    shop.env["ADAPTER_DATABASE"] = postgres_url
    async with running(shop) as adapter:
        stuck, free = await ask(adapter, ("ana", "acme"), ("bo", "acme"))
        with psycopg.connect(postgres_url) as holder:
            (owner,) = holder.execute("SELECT owner FROM adapter_calls WHERE id = %s", [stuck]).fetchone()
            holder.execute("SELECT pg_advisory_xact_lock(%s)", [_lock_key(owner_lock(owner))])
            stalled = [asyncio.create_task(adapter.approvals.show(LEE, stuck)) for _ in range(9)]
            await asyncio.sleep(0)
            assert await adapter.decide(free, approver=Principal.from_claims({"sub": "max", **LEAD})) == "approved"
            assert not any(each.done() for each in stalled)
        assert {each["state"] for each in await asyncio.gather(*stalled)} == {"waiting"}


@pytest.mark.parametrize("wanted", [{}, {"tool": "order_get", "requester": "bo"}])
@pytest.mark.parametrize("listing", ["waiting", "decided"])
async def test_each_part_of_the_query_goes_by_the_tenants_index(shop, listing, wanted):
    plans = []

    def explain(connection, cursor, statement, values, *_):
        if "tenant_names <" in statement:
            steps = cursor.execute(f"EXPLAIN QUERY PLAN {statement}", values).fetchall()
            plans.extend(step[-1] for step in steps if "adapter_calls" in step[-1])

    async with running(shop) as adapter:
        event.listen(Engine, "before_cursor_execute", explain)
        try:
            await getattr(adapter, listing)(LEE, **wanted)
        finally:
            event.remove(Engine, "before_cursor_execute", explain)
    assert ["by_tenant (route=? AND tenant_names" in plan for plan in plans] == [True] * 4, plans


def test_equal_claims_are_filed_together():
    filed = [tenant_columns({"tenant": value}) for value in (42, 42.0, 43, "acme", 10**400)]
    assert filed[0] == filed[1] and len({each["tenant"] for each in filed}) == 4
