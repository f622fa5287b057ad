"""Calls that go through the journal: every write, and anything that needs approval."""

import asyncio
import logging
import time
import uuid
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import Any, TypeVar

from adapter.config.settings import Settings
from adapter.gateway.approvals.webhook import Notifier
from adapter.gateway.journal import answers
from adapter.gateway.masking import masked
from adapter.gateway.tasks import Tasks
from adapter.identity.person import profile_of
from adapter.model.outcome import Outcome
from adapter.model.principal import Caller
from adapter.model.result import Failure, Result
from adapter.model.route import LockDigests
from adapter.model.values import Json, digest
from adapter.policy.decision import Allow, Call, NeedsApproval
from adapter.policy.route import Route
from adapter.store.database import TIMEOUT, StoreUnavailable
from adapter.store.entry import Draft, Frozen, JournalEntry
from adapter.store.journal import Journal, Lease, Ticket, TooManyWaiting
from adapter.upstream.client import Upstreams

log = logging.getLogger(__name__)

T = TypeVar("T")

MAX_KEY = 255
RETRY_FOR = 600
"""In seconds: how long an outcome waits in memory for a database that is away."""
RETRY_EVERY = 1


class JournalledCalls:
    """The journal's steps of the pipeline. One that gives a Result ends the call; a Ticket lets it be sent once.

    All but `settle` raise StoreUnavailable, and then nothing may be sent.
    """

    def __init__(
        self,
        journal: Journal,
        digests: Mapping[str, LockDigests],
        settings: Settings,
        upstreams: Upstreams,
        notifier: Notifier,
    ) -> None:
        self._journal, self._digests, self._settings = journal, digests, settings
        self._upstreams, self._notifier = upstreams, notifier
        self._retries = Tasks()
        self._give_up_at = float("inf")

    async def admit(self, decision: Allow | NeedsApproval, key: str | None) -> Ticket | Result:
        """Records a new call, unless the journal already has it."""
        if key is not None and not (isinstance(key, str) and len(key) <= MAX_KEY):
            message = f"idempotency_key must be text of at most {MAX_KEY} characters."
            return Result.failed(Failure("invalid_arguments", message))
        call = decision.call
        draft, lease = _draft(decision, self._digests[call.route.name]), self._lease(call)
        admission = await self._enter(
            self._journal.admit(draft, key or None, lease, call.tool.idempotent), lease, draft
        )
        if isinstance(admission, Ticket):
            return admission
        if isinstance(admission, TooManyWaiting):
            return answers.too_many_waiting(admission.retry_after)
        if admission.because == "conflict":
            return answers.conflict(admission.entry)
        if admission.because == "asked":
            self._notifier.notify(admission.entry)
        return self.report(admission.entry, call.route)

    async def find(self, route: Route, caller: Caller, call_id: str) -> JournalEntry | None:
        """The caller's own call. An approval that its tool has changed under is voided."""
        entry = await self._journal.get(call_id)
        if entry is None or (entry.route, entry.caller.key) != (route.name, caller.key):
            return None
        if entry.frozen and entry.tool_digest != self._digests[route.name].tools.get(entry.tool):
            return await self._journal.void(entry.id)
        return entry

    async def claim(self, entry: JournalEntry, permit: Allow) -> Ticket | Result:
        """Takes the right to send an approved call, if the request is still the one that was approved."""
        if entry.frozen is None or permit.call.request != entry.frozen.request:
            return self.report(await self._journal.void(entry.id), permit.call.route)
        lease = self._lease(permit.call)
        admission = await self._enter(self._journal.claim(entry.id, lease), lease, entry)
        return admission if isinstance(admission, Ticket) else self.report(admission.entry, permit.call.route)

    async def settle(self, ticket: Ticket, call: Call, outcome: Outcome, result: Result) -> Result:
        """Records what came of a send."""
        state, result = answers.settled(call, ticket, outcome, result)
        stored = result if state in ("done", "failed") else None
        record = partial(self._journal.settle, ticket, state, result.summary, stored)
        try:
            await record()
        except StoreUnavailable as error:
            # The caller still hears the truth. Meanwhile the journal has the call as sending, so nothing repeats it.
            log.error("call %s is %s, which is not yet recorded: %s", ticket.call_id, state, error)
            self._retries.start(self._keep_trying(record, ticket.call_id))
        return result

    def report(self, entry: JournalEntry, route: Route) -> Result:
        """The state of a call that is not sent now, or its stored result."""
        return answers.state(entry, route, self._digests[route.name], self._settings.url(f"/approvals/{entry.id}"))

    async def close(self) -> None:
        """Waits briefly for the database to take the outcomes that it missed."""
        self._give_up_at = time.monotonic() + TIMEOUT
        await self._retries.finish()

    def _lease(self, call: Call) -> Lease:
        return Lease(call.caller.key, self._upstreams.timeout(call.tool))

    async def _enter(self, admission: Awaitable[T], lease: Lease, draft: Draft) -> T:
        try:
            return await admission
        except StoreUnavailable as error:
            if error.maybe_committed:
                # Left alone, the row would turn into an unknown outcome of something that was never sent.
                self._retries.start(self._keep_trying(partial(self._journal.withdraw, lease, draft), draft.id))
            raise

    async def _keep_trying(self, record: Callable[[], Awaitable[None]], call_id: str) -> None:
        give_up_at = time.monotonic() + RETRY_FOR
        while time.monotonic() < min(give_up_at, self._give_up_at):
            try:
                return await record()
            except StoreUnavailable:
                await asyncio.sleep(RETRY_EVERY)
        log.error("call %s was never recorded as ended; if it is unknown, use `adapter calls resolve`", call_id)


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
