"""The one pipeline that serves every call, however it arrives."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Mapping
from dataclasses import dataclass, field, replace

from adapter.gateway.guards import Guards
from adapter.gateway.journal.calls import JournalledCalls
from adapter.gateway.masking import masked, withheld
from adapter.gateway.recording import Event, Recorder
from adapter.gateway.sender import Sender
from adapter.gateway.tasks import Tasks
from adapter.model.decision import Allow, Attempt, Decision, Deny
from adapter.model.principal import Principal
from adapter.model.result import Failure, Result
from adapter.model.route import LockDigests, Restrictions, Route
from adapter.policy.decide import decide, find_tool
from adapter.policy.surface import caller_of

log = logging.getLogger(__name__)

_FAULT = Failure("unavailable", "The adapter met an internal error. Nothing was changed.")
_FAULT_IN_WRITE = Failure(
    "outcome_unknown", "The adapter met an internal error, and the call may have been sent. Check before you repeat it."
)


@dataclass(frozen=True, slots=True)
class Gateway:
    routes: Mapping[str, Route]
    digests: Mapping[str, LockDigests]
    guards: Guards
    sender: Sender
    journalled: JournalledCalls
    recorder: Recorder
    _calls: Tasks = field(default_factory=Tasks)

    async def call(
        self, route: str, principal: Principal, attempt: Attempt, idempotency_key: str | None = None
    ) -> Result:
        event = Event("call", self.routes[route], principal, attempt.tool, withheld(attempt.arguments))
        return await self.recorded(event, self._call(event, attempt, idempotency_key))

    async def _call(self, event: Event, attempt: Attempt, idempotency_key: str | None) -> Result:
        if outage := self.guards.outage():
            return Result.failed(outage)
        decision = self._decide(event, attempt)
        if isinstance(decision, Deny):
            return Result.failed(await self.guards.limit_other(event.route, event.principal) or decision.failure)
        if limited := await self.guards.limit_call(decision.call, source=isinstance(decision, Allow)):
            return Result.failed(limited)
        if isinstance(decision, Allow) and decision.call.tool.risk == "read":
            return await self.sender.read(decision)
        digests = self.digests[event.route.name]
        return await _contained(self.journalled.submit(decision, digests, idempotency_key), _FAULT_IN_WRITE)

    async def resume(self, route: str, principal: Principal, call_id: str) -> Result:
        event = Event("call", self.routes[route], principal, "resume_call", details={"resumed": True})
        return await self.recorded(event, _contained(self._resume(event, call_id), _FAULT_IN_WRITE))

    async def _resume(self, event: Event, call_id: str) -> Result:
        async def authorise(attempt: Attempt) -> Decision:
            decision = self._decide(event, attempt)
            if isinstance(decision, Allow) and (limited := await self.guards.limit_call(decision.call, caller=False)):
                return Deny(replace(limited, call_id=call_id), ())
            return decision

        async def admit(tool: str) -> Failure | None:
            # A stored answer does not need its source to be up.
            blocks = Restrictions(self.guards.restrictions.blocks)
            found = find_tool(event.route, event.principal, tool, blocks, direct=True)
            return found.failure if isinstance(found, Deny) else None

        if failure := self.guards.outage() or await self.guards.limit_other(event.route, event.principal):
            return Result.failed(failure)
        caller, digests = caller_of(event.route, event.principal), self.digests[event.route.name]
        result, frozen = await self.journalled.resume(event.route, caller, call_id, digests, authorise, admit)
        if frozen:
            event.tool, event.arguments = frozen.tool, event.arguments or frozen.arguments
        return result

    async def recorded(self, event: Event, work: Awaitable[Result]) -> Result:
        """A client that cancels stops waiting, but the work ends and leaves its audit row."""
        return await asyncio.shield(self._calls.start(self._record(event, work)))

    async def finish(self) -> None:
        """Waits for the calls whose clients have left."""
        await self._calls.finish()

    async def _record(self, event: Event, work: Awaitable[Result]) -> Result:
        result = await _contained(work, _FAULT)
        await self.recorder.record(event, result)
        return result

    def _decide(self, event: Event, attempt: Attempt) -> Decision:
        decision = decide(event.route, event.principal, attempt, self.guards.restrictions, time.time())
        if isinstance(decision, Deny):
            event.details["rules"] = [f"{rule.location}: {rule.text}" for rule in decision.rules]
        else:
            event.arguments = masked(decision.call.tool, decision.call.arguments | decision.call.pins)
        return decision


async def _contained(work: Awaitable[Result], failure: Failure) -> Result:
    """A fault of ours allows nothing, and is recorded like any other outcome."""
    try:
        return await work
    except Exception:
        log.exception("a call failed inside the adapter")
        return Result.failed(failure, "internal error")
