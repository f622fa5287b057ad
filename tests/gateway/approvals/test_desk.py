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
from unittest import mock

import pytest

from adapter.gateway.approvals import webhook
from adapter.gateway.approvals.desk import ApprovalDesk, ApprovalRefused
from adapter.gateway.pipeline import Gateway
from adapter.gateway.runtime import Release, connect
from adapter.gateway.state import ProcessState, open_state
from adapter.model.diagnostic import CommandError
from adapter.model.principal import Principal
from adapter.policy.decision import Attempt
from adapter.project.load import load_project
from tests.support.approvals import LEAD, SENIOR
from tests.support.loopback import Answer, Api, wait_until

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
        approvals = ApprovalDesk(state.journal, state.audit, release.routes, release.digests, state.blocks)
        yield Running(state, gateway, approvals)


@pytest.fixture
def receiver(shop, monkeypatch):
    monkeypatch.setattr(webhook, "DELAYS", (0, 0, 0))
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
        while (await adapter.approvals.waiting(LEE))["approvals"]:  # noqa: ASYNC110
            await asyncio.sleep(0.05)
        assert await adapter.decide(call_id) == "not_waiting"


async def test_call_whose_tool_changed_cannot_be_approved(shop):
    async with running(shop) as before:
        call_id = await before.ask()
    shop.replace("specs/shop.yaml", "maximum: 5000", "maximum: 4000")
    async with running(shop) as after:
        assert (await after.approvals.waiting(LEE))["approvals"] == []
        assert (await after.approvals.show(LEE, call_id))["state"] == "expired"
        assert await after.decide(call_id) == "not_waiting"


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


async def test_pending_webhook_outlives_a_reload(shop, receiver, monkeypatch):
    monkeypatch.setattr(webhook, "_GRACE", 0)
    reloaded = threading.Event()
    receiver.respond = lambda request: reloaded.wait(30) and Answer({}, 500 if len(receiver.requests) == 1 else 200)
    release = release_of(shop)
    async with open_state(release.settings, release.root) as state:
        async with connect(release, state) as gateway:
            call_id = await Running(state, gateway, None).ask()
        reloaded.set()
        await asyncio.to_thread(wait_until, lambda: len(receiver.requests) == 2)
    assert receiver.requests[1].json["data"]["call_id"] == call_id


async def test_webhook_secret_that_is_not_base64_stops_the_start(shop, receiver):
    shop.env["HOOK_SECRET"] = "whsec_not base64!"
    with pytest.raises(CommandError, match="not base64"):
        async with running(shop):
            pass
