"""What an approver learns of a decided call: who decided it, what became of it, and why."""

import json
from dataclasses import replace

import pytest
from sqlalchemy import select, update

from adapter.policy.decision import Attempt
from adapter.store.tables import CALLS
from tests.gateway.approvals.test_desk import BO, LEE, running
from tests.support.approvals import LEAD
from tests.support.loopback import Answer
from tests.support.replica import pass_time

pytestmark = pytest.mark.anyio

POLICY, ROUTE = "policies/shop.yaml", "routes/support.yaml"
RETURNS = POLICY, "    keywords: [money", "    returns: [id]\n    keywords: [money"
NEVER_RETURN = ROUTE, "approvers:", "never_return: [account]\napprovers:"
REFUSAL = Answer({"message": "The order is unpaid", "account": "PRIVATE"}, 422)


async def sent(adapter, project, answer, **arguments):
    project.api.respond = lambda request: answer
    await adapter.decide(call_id := await adapter.ask(**arguments))
    await adapter.gateway.resume("support", BO, call_id)


async def latest(adapter):
    """From the history, which must agree with the call's own page."""
    listed = (await adapter.decided(LEE))["approvals"][0]
    assert (await adapter.approvals.show(LEE, listed["call_id"]))["why_failed"] == listed["why_failed"]
    return listed


@pytest.mark.parametrize(
    ("answer", "state", "why"),
    [
        (Answer({"account": "PRIVATE"}, 201), "done", None),
        (Answer({"message": "Unpaid"}, 409), "failed", 'The API answered 409 Conflict: {"message":"Unpaid"}'),
        (Answer({"account": "PRIVATE"}, 503), "unknown", "The API answered 503."),
        (Answer({"account": "PRIVATE"}, 401), "approved", "The API answered 401."),
    ],
)
async def test_history_says_what_became_of_a_call_and_why(stored_shop, answer, state, why):
    async with running(stored_shop) as adapter:
        await sent(adapter, stored_shop, answer)
        call = await latest(adapter)
    assert (call["state"], call["why_failed"], "PRIVATE" in str(call)) == (state, why, False)


@pytest.mark.parametrize(("file", "old", "new"), [RETURNS, NEVER_RETURN])
async def test_reason_lacks_what_the_requester_was_not_shown(shop, file, old, new):
    shop.replace(file, old, new)
    async with running(shop) as adapter:
        await sent(adapter, shop, REFUSAL)
        why = (await latest(adapter))["why_failed"]
    assert "The order is unpaid" in why and "PRIVATE" not in why


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [RETURNS, NEVER_RETURN, (POLICY, "[iban]", "[iban, amount]")],
)
async def test_reason_is_withheld_once_the_policy_hides_more(shop, file, old, new):
    async with running(shop) as before:
        await sent(before, shop, REFUSAL)
        assert "PRIVATE" in (await latest(before))["why_failed"]
    shop.replace(file, old, new)
    async with running(shop) as after:
        why = (await latest(after))["why_failed"]
    assert why.startswith("The API answered 422. The API's message is withheld") and "PRIVATE" not in why


@pytest.mark.parametrize("argument", ["iban", "password"])
async def test_reason_never_repeats_a_masked_argument(shop, argument):
    shop.replace("specs/shop.yaml", "note: {type", "password: {type")
    async with running(shop) as adapter:
        await sent(adapter, shop, Answer({"message": "de00 secret is wrong"}, 422), **{argument: "DE00SECRET"})
        why = (await latest(adapter))["why_failed"]
    assert why == "The API answered 422. The API's message is withheld, because it may repeat a sensitive value."


async def test_reason_is_withheld_where_a_release_dropped_arguments_without_a_mark(stored_shop, database):
    def as_released(work):
        facts = json.loads(work.execute(select(CALLS.c.facts)).scalar())
        facts["arguments"] = {"labels": {f"label{number}": "x" for number in range(198)}}
        work.execute(update(CALLS).values(facts=json.dumps(facts)))

    async with running(stored_shop) as adapter:
        await sent(adapter, stored_shop, Answer({"message": "DE00SECRET is wrong"}, 422), iban="DE00SECRET")
        database.run_blocking(as_released)
        why = (await latest(adapter))["why_failed"]
    assert why == "The API answered 422. The API's message is withheld, because it may repeat a sensitive value."


async def test_reason_does_not_tell_a_foreign_object_from_a_missing_one(shop):
    rules = "    owner: {field: tenant_id, claim: tenant}\n    approval: always\n"
    shop.replace(POLICY, "    name: order_get\n", f"    name: order_get\n{rules}")
    (shop.root / "routes/finance.yaml").unlink()
    calls = []
    async with running(shop) as adapter:
        for order, answer in (("1", Answer({"tenant_id": "globex"})), ("2", Answer({}, 404))):
            shop.api.respond = lambda request, answer=answer: answer
            asked = await adapter.gateway.call("support", BO, Attempt("order_get", {"order_id": order}))
            await adapter.decide(asked.call_id)
            await adapter.gateway.resume("support", BO, asked.call_id)
            calls.append(await latest(adapter))
    assert {(call["state"], call["why_failed"]) for call in calls} == {("failed", "The last attempt gave no result.")}


async def test_history_tells_an_approval_that_ran_out_from_one_that_was_voided(stored_shop, database):
    async with running(stored_shop) as before:
        await before.decide(await before.ask(amount=201))
        pass_time(database, 3600)
        await before.decide(await before.ask(amount=202))
    stored_shop.replace(POLICY, "value: 100", "value: 150")
    stored_shop.replace(ROUTE, "amount: 101", "amount: 151")
    async with running(stored_shop) as after:
        calls = (await after.decided(LEE))["approvals"]
    assert [(call["state"], call["voided"], call["why_expired"]) for call in calls] == [
        ("expired", True, "Its tool's policy has changed since it was asked for."),
        ("expired", False, "It was not sent in time."),
    ]


@pytest.mark.parametrize(
    ("claims", "name"),
    [
        ({"name": "Support lead", "email": "lead@example.com"}, "Support lead"),
        ({"name": " ", "email": "lead@example.com"}, "lead@example.com"),
        ({}, None),
    ],
)
async def test_an_approver_is_named_as_their_token_named_them(stored_shop, claims, name):
    async with running(stored_shop) as adapter:
        await adapter.decide(await adapter.ask(), approver=replace(LEE, claims=LEAD | claims))
        decision = (await latest(adapter))["decision"]
    assert (decision["approver"], decision["approver_name"]) == ("lee", name)


@pytest.mark.parametrize("decider", [None, '{"client":"","aliases":["lee"]}'])
async def test_a_decision_that_was_stored_without_a_name_is_listed(stored_shop, database, decider):
    async with running(stored_shop) as adapter:
        await adapter.decide(await adapter.ask())
        database.run_blocking(lambda work: work.execute(update(CALLS).values(decider=decider)))
        decision = (await latest(adapter))["decision"]
    assert (decision["approver"], decision["approver_name"]) == ("lee", None)
