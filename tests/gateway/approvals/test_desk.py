"""Approvals in one process, on both databases: time, policy changes, races, outages and the webhook."""

import asyncio
import base64
import contextlib
import hashlib
import hmac
import os
import threading
import time
from dataclasses import dataclass, replace
from functools import partial
from unittest import mock

import pytest
from joserfc.jwk import ECKey
from sqlalchemy import select, update

from adapter.gateway.approvals import outbox
from adapter.gateway.approvals.desk import ApprovalDesk, ApprovalRefused
from adapter.gateway.approvals.listing import CallFilter
from adapter.gateway.pipeline import Gateway
from adapter.gateway.runtime import Release, connect
from adapter.gateway.state import ProcessState, open_state
from adapter.model.diagnostic import CommandError
from adapter.model.principal import Principal
from adapter.policy.decision import Attempt
from adapter.project.load import load_project
from adapter.store.journal.deliveries import RESERVED_FOR, take_due
from adapter.store.tables import DELIVERIES
from tests.support import crashes
from tests.support.approvals import LEAD, SENIOR
from tests.support.loopback import Answer, Api, wait_until
from tests.support.replica import pass_time

pytestmark = pytest.mark.anyio

BO = Principal.from_claims({"sub": "bo", "client_id": "desk", **SENIOR})
LEE = Principal.from_claims({"sub": "lee", **LEAD})
KEY = b"0123456789abcdef0123456789abcdef"


@dataclass
class Running:
    state: ProcessState
    gateway: Gateway
    approvals: ApprovalDesk

    async def ask(self, principal=BO, **arguments):
        attempt = Attempt("order_refund_apply", {"order_id": "7", "amount": 250} | arguments)
        result = await self.gateway.call("support", principal, attempt)
        assert result.outcome == "approval_required"
        return result.call_id

    async def waiting(self, approver, **wanted):
        return (await self.approvals.listing(approver, CallFilter("waiting", **wanted))).as_json()

    async def decided(self, approver, **wanted):
        return (await self.approvals.listing(approver, CallFilter("decided", **wanted))).as_json()

    async def decide(self, call_id, verdict="approve", approver=LEE):
        """The call's new state, or the refusal's code."""
        try:
            return (await self.approvals.decide(approver, call_id, verdict, ""))["state"]
        except ApprovalRefused as refusal:
            return refusal.code


def release_of(project):
    project.run("lock")
    with mock.patch.dict(os.environ, project.env):
        return Release.of(load_project(project.root))


@contextlib.asynccontextmanager
async def running(project):
    release = release_of(project)
    async with open_state(release.settings, release.root) as state, connect(release, state) as gateway:
        approvals = ApprovalDesk(state.journal, state.audit, release.routes, gateway.journal.locks, state.blocks)
        yield Running(state, gateway, approvals)


@pytest.fixture
def receiver(shop, monkeypatch):
    monkeypatch.setattr(outbox, "DELAYS", (0, 0))
    monkeypatch.setattr(outbox, "POLL_EVERY", 0.02)
    settings = 'approvals:\n  webhook: {url: "${HOOK_URL}", secret: "${HOOK_SECRET}"}\nsources:'
    shop.replace("adapter.yaml", "sources:", settings)
    with Api() as api:
        shop.env |= {"HOOK_URL": f"{api.url}/private-path", "HOOK_SECRET": "whsec_" + base64.b64encode(KEY).decode()}
        yield api


async def test_of_racing_decisions_one_stands(stored_shop):
    async with running(stored_shop) as first, running(stored_shop) as second:
        call_id = await first.ask()
        race = [
            replica.decide(call_id, verdict) for replica in (first, second) for verdict in ("approve", "reject") * 4
        ]
        (winner,) = (outcome for outcome in await asyncio.gather(*race) if outcome != "not_waiting")
        assert (await second.approvals.show(LEE, call_id))["state"] == winner


async def test_expired_call_cannot_be_approved(stored_shop):
    stored_shop.replace("routes/support.yaml", "approvers:", "approval_ttl: 1s\napprovers:")
    async with running(stored_shop) as adapter, asyncio.timeout(20):
        call_id = await adapter.ask()
        while (await adapter.waiting(LEE))["approvals"]:  # noqa: ASYNC110
            await asyncio.sleep(0.05)
        assert await adapter.decide(call_id) == "not_waiting"


async def test_call_whose_tool_changed_cannot_be_approved(shop):
    async with running(shop) as before:
        call_id = await before.ask()
    shop.replace("specs/shop.yaml", "maximum: 5000", "maximum: 4000")
    async with running(shop) as after:
        assert (await after.waiting(LEE))["approvals"] == []
        assert (await after.approvals.show(LEE, call_id))["state"] == "expired"
        assert await after.decide(call_id) == "not_waiting"


async def test_an_approver_is_told_the_real_reason_why_a_call_cannot_be_decided(stored_shop, database):
    async def reason(adapter, call_id, approver=LEE):
        with pytest.raises(ApprovalRefused) as refusal:
            await adapter.approvals.decide(approver, call_id, "reject", "")
        return str(refusal.value)

    async with running(stored_shop) as adapter:
        late, unsent = await adapter.ask(amount=201), await adapter.ask(amount=202)
        await adapter.decide(unsent)
        pass_time(database, 3600)
        waiting, approved = await adapter.ask(amount=203), await adapter.ask(amount=204)
        await adapter.decide(approved)
        assert "Nobody decided it in time" in await reason(adapter, late)
        assert "approved by lee. It was not sent in time" in await reason(adapter, unsent)
        assert await reason(adapter, approved) == "This call was already approved by lee."
        assert "You asked for this call" in await reason(adapter, waiting, BO)
    stored_shop.replace("routes/support.yaml", "deny: [order_export]", "deny: [order_export, order_refund_apply]")
    async with running(stored_shop) as without_the_tool:
        assert "policy has changed" in await reason(without_the_tool, waiting)
        assert "Nobody decided it in time" in await reason(without_the_tool, late)


async def test_a_replica_with_an_older_lock_neither_decides_nor_voids_a_newer_call(stored_shop):
    async with running(stored_shop) as old:
        stored_shop.replace("specs/shop.yaml", "maximum: 5000", "maximum: 4000")
        async with running(stored_shop) as new:
            call_id = await new.ask()
            assert [await replica.decide(call_id) for replica in (old, new)] == ["unavailable", "approved"]


async def test_a_tenant_that_only_an_assertion_carries_binds_approvers(stored_shop):
    stored_shop.replace("policies/shop.yaml", "pin: {tenant_id: {claim: tenant}}", "pin: {tenant_id: {value: all}}")
    stored_shop.replace("adapter.yaml", "bearer, token:", "assertion, claims: [tenant], key:")
    stored_shop.env["SHOP_TOKEN"] = ECKey.generate_key("P-256").as_pem(private=True).decode()
    async with running(stored_shop) as adapter:
        call_id = await adapter.ask()
        strangers = [replace(LEE, claims=LEAD | {"tenant": other}) for other in ("globex", None, ["acme"])]
        assert [await adapter.decide(call_id, approver=each) for each in strangers] == ["forbidden"] * 3
        assert await adapter.decide(call_id) == "approved"
        homeless = replace(BO, claims=SENIOR | {"tenant": None})
        assert await adapter.decide(await adapter.ask(homeless), approver=strangers[1]) == "forbidden"


async def test_decided_calls_are_listed_newest_first_for_their_own_approvers(stored_shop):
    async with running(stored_shop) as adapter:
        calls = [await adapter.ask(amount=amount, iban="DE00SECRET") for amount in (201, 202, 203, 204)]
        for at, verdict in ((1, "approve"), (0, "reject"), (2, "approve")):
            await adapter.decide(calls[at], verdict)
        listed = await adapter.decided(LEE)
        assert [call["call_id"] for call in listed["approvals"]] == [calls[2], calls[0], calls[1]]
        assert "DE00SECRET" not in str(listed)
        for stranger in (BO, replace(LEE, claims=LEAD | {"tenant": "globex"})):
            assert (await adapter.decided(stranger))["approvals"] == []


async def test_a_call_whose_tenant_was_not_recorded_is_in_no_list_of_decided_calls(stored_shop):
    async with running(stored_shop) as adapter:
        await adapter.decide(await adapter.ask(replace(BO, claims={**BO.claims, "org": "first"})), "reject")
    stored_shop.replace("policies/shop.yaml", "claim: tenant", "claim: org")
    async with running(stored_shop) as renamed:
        assert (await renamed.decided(replace(LEE, claims=LEAD | {"org": "second"})))["approvals"] == []


@pytest.mark.parametrize("tenant", ['100% "é" \\_/', 7])
async def test_the_database_leaves_out_the_decided_calls_of_other_tenants(stored_shop, journal, tenant):
    stored_shop.replace("adapter.yaml", "identity:", "tenant_claims: [org]\nidentity:")
    requester, approver = (replace(each, claims={**each.claims, "org": tenant}) for each in (BO, LEE))
    async with running(stored_shop) as adapter:
        await adapter.decide(call_id := await adapter.ask(requester), approver=approver)
        assert [call["call_id"] for call in (await adapter.decided(approver))["approvals"]] == [call_id]
    assert await journal.decided_in("support", {"org": "globex"}, None, 10) == []


async def test_requester_confirms_only_where_allowed_and_qualified(shop):
    shop.replace("routes/support.yaml", "{groups: [lead]}}", "{groups: [lead]}, allow_requester: true}")
    leading = replace(BO, claims={**BO.claims, **LEAD})
    async with running(shop) as adapter:
        assert await adapter.decide(await adapter.ask(), approver=BO) == "forbidden"
        assert await adapter.decide(await adapter.ask(leading), approver=leading) == "approved"


async def test_write_that_needed_no_approval_is_not_shown_to_approvers(shop):
    async with running(shop) as adapter:
        sent = await adapter.gateway.call("support", BO, Attempt("ticket_create", {"title": "a"}))
        with pytest.raises(ApprovalRefused, match="no such call"):
            await adapter.approvals.show(LEE, sent.call_id)


async def test_nothing_is_decided_without_the_database(shop):
    async with running(shop) as adapter:
        call_id = await adapter.ask()
        adapter.state.database.close()
        assert await adapter.decide(call_id) == "unavailable"
    async with running(shop) as adapter:
        assert (await adapter.approvals.show(LEE, call_id))["state"] == "waiting"


async def test_webhook_is_told_once_with_a_signature_and_no_arguments(shop, receiver):
    async with running(shop) as adapter:
        call_id = await adapter.ask(iban="XX00PRIVATE")
        assert await adapter.ask(iban="XX00PRIVATE") == call_id
    (message,) = receiver.requests
    headers = message.headers
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + message.body
    assert (
        headers["webhook-signature"]
        == "v1," + base64.b64encode(hmac.new(KEY, signed, hashlib.sha256).digest()).decode()
    )
    assert abs(int(headers["webhook-timestamp"]) - time.time()) < 60
    assert message.json["type"] == "approval.requested"
    assert message.json["data"]["approval_url"] == f"{shop.url}/approvals/{call_id}"
    assert b"XX00PRIVATE" not in message.body and b"acme" not in message.body


async def test_a_delivery_that_had_to_wait_its_turn_still_gets_every_attempt(
    stored_shop, receiver, monkeypatch, caplog
):
    receiver.respond = lambda request: Answer({}, 500)
    async with running(stored_shop) as adapter:
        with monkeypatch.context() as busy:
            busy.setattr(outbox, "MOST_AT_ONCE", 0)
            await adapter.ask()
        await asyncio.to_thread(wait_until, lambda: "was not told" in caplog.text)
    assert len(receiver.requests) == len(outbox.DELAYS) + 1


async def test_failed_webhook_is_retried_under_one_id_and_never_redirected(shop, receiver, caplog):
    answers = iter([None, Answer({}, 500), Answer({}, 307, {"location": "/elsewhere"})])
    receiver.respond = lambda request: next(answers)
    async with running(shop) as adapter:
        call_id = await adapter.ask()
        await asyncio.to_thread(wait_until, lambda: "was not told" in caplog.text)
        assert await adapter.decide(call_id) == "approved"
    assert [(each.path, each.headers["webhook-id"]) for each in receiver.requests] == [
        ("/private-path", f"msg_{call_id}")
    ] * 3
    assert "private-path" not in caplog.text


def deliveries(database):
    return database.run_blocking(lambda transaction: transaction.execute(select(DELIVERIES)).all(), write=False)


async def test_pending_webhook_outlives_a_reload_and_goes_to_the_new_url(shop, receiver):
    reloaded = threading.Event()
    receiver.respond = lambda request: reloaded.wait(30) and Answer({}, 200 if request.path == "/new" else 500)
    release = release_of(shop)
    async with open_state(release.settings, release.root) as state:
        async with connect(release, state) as gateway:
            call_id = await Running(state, gateway, None).ask()
        shop.env["HOOK_URL"] = f"{receiver.url}/new"
        async with connect(release_of(shop), state):
            reloaded.set()
            await asyncio.to_thread(wait_until, lambda: len(receiver.requests) == 2)
    assert (receiver.requests[1].path, receiver.requests[1].json["data"]["call_id"]) == ("/new", call_id)


async def test_deliveries_cut_off_by_a_stop_are_made_once_by_the_next_replicas(
    stored_shop, receiver, database, monkeypatch
):
    monkeypatch.setattr(outbox, "GRACE", 0)
    stopped = threading.Event()
    receiver.respond = lambda request: stopped.wait(30) and Answer({})
    async with running(stored_shop) as adapter:
        calls = [await adapter.ask(amount=amount) for amount in range(201, 207)]
        await asyncio.to_thread(wait_until, lambda: len(receiver.requests) == 6)
        await adapter.decide(calls.pop())
    stopped.set()
    monkeypatch.setattr(outbox, "POLL_EVERY", 0.5)
    async with running(stored_shop), running(stored_shop):
        await asyncio.to_thread(wait_until, lambda: not deliveries(database))
    assert sorted(each.headers["webhook-id"] for each in receiver.requests[6:]) == sorted(
        f"msg_{each}" for each in calls
    )


async def test_a_delivery_whose_process_was_killed_is_taken_over_when_its_time_is_up(stored_shop, receiver, database):
    await asyncio.to_thread(crashes.start(stored_shop, crashes.approved_refund, "waiting", "after").join, 120)
    (left,) = deliveries(database)
    async with running(stored_shop):
        assert (await database.run(partial(take_due, most=9)), receiver.requests) == ([], [])
        await database.run(lambda work: work.execute(update(DELIVERIES).values(due_at=left.due_at - RESERVED_FOR)))
        await asyncio.to_thread(wait_until, lambda: not deliveries(database))
    assert [each.headers["webhook-id"] for each in receiver.requests] == [f"msg_{left.call_id}"]


async def test_webhook_secret_that_is_not_base64_stops_the_start(shop, receiver):
    shop.env["HOOK_SECRET"] = "whsec_not base64!"
    with pytest.raises(CommandError, match="not base64"):
        async with running(shop):
            pass
