"""Calls that go through the journal: every write, and anything that needs approval."""

import asyncio
import logging
import time
import uuid
from collections.abc import Awaitable, Callable
from typing import Any, TypeAlias, TypeVar

from adapter.gateway.journal import answers
from adapter.gateway.masking import masked
from adapter.gateway.tasks import Tasks
from adapter.identity.person import profile_of
from adapter.model.binding import HttpResponse
from adapter.model.capability import Capability
from adapter.model.decision import Allow, Attempt, Call, Decision, Deny, NeedsApproval
from adapter.model.exchange import NoAnswer, NotSent
from adapter.model.principal import Caller
from adapter.model.result import Failure, Result
from adapter.model.route import LockDigests, Route
from adapter.model.values import Json, digest
from adapter.store.database import TIMEOUT, StoreUnavailable
from adapter.store.entry import Draft, Frozen, JournalEntry
from adapter.store.journal import Journal, Lease, Ticket, TooManyWaiting

log = logging.getLogger(__name__)

T = TypeVar("T")
Authorise: TypeAlias = Callable[[Attempt], Awaitable[Decision]]
Admit: TypeAlias = Callable[[str], Awaitable[Failure | None]]

MAX_KEY = 255
RETRY_FOR = 600
"""In seconds: how long an outcome waits in memory for a database that is away."""
RETRY_EVERY = 1


class JournalledCalls:
    """The gateway shields these calls from cancellation, so a send is never parted from its record."""

    def __init__(
        self,
        journal: Journal,
        send: Callable[[Allow, str], Awaitable[HttpResponse | NotSent | NoAnswer]],
        render: Callable[[Call, HttpResponse], Result],
        timeout: Callable[[Capability], float],
        approval_url: Callable[[str], str],
        on_waiting: Callable[[JournalEntry], None],
    ) -> None:
        self._journal = journal
        self._send = send
        self._render = render
        self._timeout = timeout
        self._approval_url = approval_url
        self._on_waiting = on_waiting
        self._retries = Tasks()
        self._give_up_at = float("inf")

    async def submit(
        self, decision: Allow | NeedsApproval, digests: LockDigests, idempotency_key: str | None
    ) -> Result:
        if idempotency_key is not None and not (isinstance(idempotency_key, str) and len(idempotency_key) <= MAX_KEY):
            message = f"idempotency_key must be text of at most {MAX_KEY} characters."
            return Result.failed(Failure("invalid_arguments", message))
        return await self._submit(decision, digests, idempotency_key or None)

    async def resume(
        self, route: Route, caller: Caller, call_id: str, digests: LockDigests, authorise: Authorise, admit: Admit
    ) -> tuple[Result, Attempt | None]:
        """The state or result of the caller's own call, which is sent now if it is approved.

        `authorise` decides a send. `admit` decides, by the tool's name, whether the caller may hear of the call at all.
        The attempt, for the audit trail, has the masked arguments and pins.
        """
        attempt = None
        try:
            entry = await self._journal.get(call_id)
            if entry is None or (entry.route, entry.caller.key) != (route.name, caller.key):
                return answers.UNKNOWN_CALL, None
            attempt = Attempt(entry.tool, entry.arguments | entry.pins)
            return await self._resume(entry, route, digests, authorise, admit), attempt
        except StoreUnavailable as error:
            log.error("a call cannot be resumed: %s", error)
            return answers.NO_JOURNAL, attempt

    async def close(self) -> None:
        """Waits briefly for the database to take the outcomes that it missed."""
        self._give_up_at = time.monotonic() + TIMEOUT
        await self._retries.finish()

    async def _submit(self, decision: Allow | NeedsApproval, digests: LockDigests, key: str | None) -> Result:
        call = decision.call
        draft = _draft(decision, digests)
        lease = Lease(call.caller.key, self._timeout(call.tool))
        admission = await self._enter(self._journal.admit(draft, key, lease, call.tool.idempotent), lease, draft)
        if admission is None:
            return answers.NO_JOURNAL
        if isinstance(admission, Ticket):
            assert isinstance(decision, Allow), "the journal gives no ticket for a call that needs approval"
            return await self._send_once(decision, admission)
        if isinstance(admission, TooManyWaiting):
            return answers.too_many_waiting(admission.retry_after)
        if admission.because == "conflict":
            return answers.conflict(admission.entry)
        if admission.because == "asked":
            self._on_waiting(admission.entry)
        return self._state(admission.entry, call.route, digests)

    async def _resume(
        self, entry: JournalEntry, route: Route, digests: LockDigests, authorise: Authorise, admit: Admit
    ) -> Result:
        if entry.frozen and entry.tool_digest != digests.tools.get(entry.tool):
            entry = await self._journal.void(entry.id)
            if entry.state == "expired":
                return self._state(entry, route, digests)
        if entry.state != "approved" or entry.frozen is None:
            refusal = await admit(entry.tool)
            return Result.failed(refusal) if refusal else self._state(entry, route, digests)
        decision = await authorise(Attempt(entry.tool, entry.frozen.arguments, approved=True))
        if isinstance(decision, Deny):
            return Result.failed(decision.failure)
        if not isinstance(decision, Allow) or decision.call.request != entry.frozen.request:
            return self._state(await self._journal.void(entry.id), route, digests)
        return await self._send_approved(decision, entry, digests)

    async def _send_approved(self, permit: Allow, entry: JournalEntry, digests: LockDigests) -> Result:
        lease = Lease(entry.caller.key, self._timeout(permit.call.tool))
        admission = await self._enter(self._journal.claim(entry.id, lease), lease, entry)
        if admission is None:
            return answers.NO_JOURNAL
        if isinstance(admission, Ticket):
            return await self._send_once(permit, admission)
        return self._state(admission.entry, permit.call.route, digests)

    async def _enter(self, admission: Awaitable[T], lease: Lease, draft: Draft) -> T | None:
        try:
            return await admission
        except StoreUnavailable as error:
            log.error("a call was refused: %s", error)
            if error.maybe_committed:
                # Left alone, the row would turn into an unknown outcome of something that was never sent.
                self._retries.start(self._keep_trying(lambda: self._journal.withdraw(lease, draft), draft.id))
            return None

    async def _send_once(self, permit: Allow, ticket: Ticket) -> Result:
        reply = await self._send(permit, ticket.call_id)
        state, result = answers.outcome(permit.call, ticket, reply, self._render)
        stored = result if state in ("done", "failed") else None

        def settle() -> Awaitable[None]:
            return self._journal.settle(ticket, state, result.summary, stored)

        try:
            await settle()
        except StoreUnavailable as error:
            # The caller still hears the truth. Meanwhile the journal has the call as sending, so nothing repeats it.
            log.error("call %s is %s, which is not yet recorded: %s", ticket.call_id, state, error)
            self._retries.start(self._keep_trying(settle, ticket.call_id))
        return result

    async def _keep_trying(self, record: Callable[[], Awaitable[None]], call_id: str) -> None:
        give_up_at = time.monotonic() + RETRY_FOR
        while time.monotonic() < min(give_up_at, self._give_up_at):
            try:
                return await record()
            except StoreUnavailable:
                await asyncio.sleep(RETRY_EVERY)
        log.error("call %s was never recorded as ended; if it is unknown, use `adapter calls resolve`", call_id)

    def _state(self, entry: JournalEntry, route: Route, digests: LockDigests) -> Result:
        return answers.state(entry, route, digests, self._approval_url(entry.id))


def _draft(decision: Allow | NeedsApproval, digests: LockDigests) -> Draft:
    call, tool = decision.call, decision.call.tool
    approval: dict[str, Any] = {}
    if isinstance(decision, NeedsApproval):
        approval = {
            "why": decision.why,
            "rules": tuple(f"{rule.location}: {rule.text}" for rule in decision.rules),
            "profile": profile_of(call.principal),
            "approval_ttl": call.route.approval_ttl,
            "frozen": Frozen(call.arguments, call.pins, call.request),
        }
    return Draft(
        id=str(uuid.uuid4()),
        route=call.route.name,
        caller=call.caller,
        tool=tool.name,
        source=tool.source,
        risk=tool.risk,
        operation=tool.operation.key,
        fingerprint=digest([call.route.name, call.caller.key, tool.name, _by_value([call.arguments, call.pins])]),
        arguments=masked(tool, call.arguments),
        pins=masked(tool, call.pins),
        tool_digest=digests.tools[tool.name],
        returns=tool.returns,
        **approval,
    )


def _by_value(value: Json) -> Json:
    """A refund of 250 and a refund of 250.0 are the same request."""
    if isinstance(value, dict):
        return {name: _by_value(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_by_value(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value
