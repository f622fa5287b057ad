"""Whose a call is: across clients and routes, and through edits of the project."""

import asyncio
import threading

import pytest

from adapter.store.journal import machine
from adapter.store.journal.voiding import Decider
from tests.support.loopback import Answer, wait_until
from tests.support.replica import open_replica

pytestmark = pytest.mark.anyio

POLICY, REMARK = "policies/shop.yaml", "name: order_update_remark\n"
ELSEWHERE = {"client_id": "second-app"}, {"route": "other"}
EDITS = {
    "another tool gains a pin": (
        POLICY,
        "name: employee_search\n",
        "name: employee_search\n    pin: {name: {claim: region}}\n",
    ),
    "the tenant's claim is renamed": (POLICY, "claim: tenant", "claim: org"),
    "the pin becomes a constant": (POLICY, "claim: tenant", "value: everyone"),
    "tenant claims are declared": ("adapter.yaml", "identity:", "tenant_claims: [region]\nidentity:"),
}
CLAIMS = {"region": "eu", "org": "org-1"}


@pytest.fixture
def api(stored_shop):
    stored_shop.write("routes/other.yaml", stored_shop.read("routes/support.yaml"))
    return stored_shop.api


def bad_gateway(request):
    return Answer({}, 502)


async def test_an_unknown_write_is_held_for_its_user_and_for_nobody_else(api, replica):
    api.respond = bad_gateway
    await replica.write()
    api.reset()
    assert [(await replica.write(**where)).outcome for where in ELSEWHERE] == ["outcome_unknown"] * 2
    assert api.requests == []
    for other in ({"sub": "bo"}, {"tenant": "globex"}, {"iss": "another"}):
        assert (await replica.write(**other)).outcome == "ok"


async def test_a_write_in_flight_is_held_for_its_user_who_does_not_get_its_result_elsewhere(api, replica):
    answer = threading.Event()
    api.respond = lambda request: answer.wait(30) and Answer({"private": "to the first client"})
    sending = asyncio.create_task(replica.write())
    await asyncio.to_thread(wait_until, lambda: api.requests)
    held = [await replica.write(key="k", **where) for where in ELSEWHERE]
    answer.set()
    await sending
    later = [await replica.write(key="k", **where) for where in ELSEWHERE]
    assert [result.outcome for result in (*held, *later)] == ["in_progress", "in_progress", "ok", "ok"]
    assert ("private" in str(later), len(api.requests)) == (False, 1)


async def test_a_second_approval_does_not_send_what_is_unknown_through_another_client(api, replica, journal, database):
    first, second = (await replica.refund()).call_id, (await replica.refund(client_id="second-app")).call_id
    for call_id in (first, second):
        await journal.approve(call_id, Decider("lead"))
    api.respond = bad_gateway
    results = await replica.resume(first), await replica.resume(second, client_id="second-app")
    assert ([result.outcome for result in results], len(api.requests)) == (["outcome_unknown"] * 2, 1)
    api.reset()
    await database.run(lambda transaction: machine.resolve(transaction, first, "not-done", "resolved"))
    assert (await replica.resume(second, client_id="second-app")).outcome == "ok"


async def test_a_write_through_another_client_does_not_end_a_replay(api, replica):
    await replica.write("a")
    await replica.write("b", client_id="second-app")
    await replica.write("c", tenant="globex")
    assert (await replica.write("a")).replayed


@pytest.mark.parametrize("edit", EDITS)
async def test_no_edit_of_a_pin_or_the_tenants_forgets_a_key_or_a_hold(stored_shop, api, replica, edit):
    stored = await replica.write("stored", "k", **CLAIMS)
    api.respond = bad_gateway
    await replica.write("lost", **CLAIMS)
    api.reset()
    stored_shop.replace(*EDITS[edit])
    async with open_replica(stored_shop.root, stored_shop.env) as edited:
        again = [await edited.write(*call, **CLAIMS) for call in (("stored", "k"), ("other", "k"), ("lost", "new"))]
        assert [result.outcome for result in again] == ["ok", "idempotency_conflict", "outcome_unknown"]
        assert (await edited.resume(stored.call_id, **CLAIMS)).data == stored.data
    assert api.requests == []


async def test_renaming_a_tool_or_pinning_its_argument_forgets_no_call(stored_shop, api, replica):
    stored = await replica.write("stored", "k")
    api.respond = bad_gateway
    await replica.write("lost")
    api.reset()
    stored_shop.replace(POLICY, REMARK, "name: order_annotate\n    pin: {remark: {claim: remark}}\n")
    for file in ("routes/support.yaml", "routes/other.yaml"):
        stored_shop.write(file, stored_shop.read(file).replace("order_update_remark", "order_annotate"))
    async with open_replica(stored_shop.root, stored_shop.env) as edited:
        calls = ("k", "stored"), ("new", "lost")
        again = [await edited.call("order_annotate", {"order_id": "7"}, key, remark=remark) for key, remark in calls]
        assert [result.outcome for result in again] == ["ok", "outcome_unknown"]
        assert (await edited.resume(stored.call_id)).data == stored.data
    assert api.requests == []


async def test_a_pinned_personal_claim_still_separates_keys_and_results(stored_shop, api):
    stored_shop.replace(POLICY, "name: employee_search\n", "name: employee_search\n    pin: {name: {claim: email}}\n")
    async with open_replica(stored_shop.root, stored_shop.env) as replica:
        first, second = [await replica.write(key="k", email=email) for email in ("a@acme.example", "b@acme.example")]
        assert (second.replayed, len(api.requests)) == (False, 2)
        assert (await replica.resume(first.call_id, email="b@acme.example")).outcome == "unknown_call"


async def test_a_tools_rate_limit_counts_for_the_user(stored_shop, api):
    stored_shop.replace(POLICY, REMARK, f"{REMARK}    rate_limit: 1/hour\n")
    async with open_replica(stored_shop.root, stored_shop.env) as replica:
        outcomes = [(await replica.write(**where)).outcome for where in ({}, *ELSEWHERE, {"tenant": "globex"})]
    assert outcomes == ["ok", "rate_limited", "rate_limited", "ok"]
