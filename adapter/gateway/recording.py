"""Every answer becomes an audit row, a metric and a log line."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from adapter.gateway import telemetry
from adapter.gateway.call_log import CALL_LOG
from adapter.gateway.presence import Presence
from adapter.model.audit import AuditRow
from adapter.model.principal import Principal
from adapter.model.result import Result
from adapter.model.route import LockDigests
from adapter.model.values import JsonObject
from adapter.policy.listing import ALL_BUILTINS
from adapter.policy.route import Route
from adapter.store.audit import AuditLog, OutcomeRow


@dataclass(slots=True)
class Event:
    """What is known so far of one request. The steps that learn more fill it in."""

    kind: Literal["call", "search", "discovery"]
    route: Route
    principal: Principal
    tool: str
    arguments: JsonObject = field(default_factory=dict)
    """Already masked."""
    details: JsonObject = field(default_factory=dict)
    client: Presence = field(default_factory=Presence)
    may_be_sent: bool = False
    """Whether a fault from here on could come after a write has left."""
    row: OutcomeRow | None = None
    started: float = field(default_factory=time.perf_counter)


class Recorder:
    def __init__(self, audit: AuditLog, digests: Mapping[str, LockDigests]) -> None:
        self._audit, self._digests = audit, digests

    def row_for(self, event: Event, result: Result) -> OutcomeRow | None:
        """For the journal to commit with the outcome. `record` then adds no other, unless the outcome has changed."""
        event.row = OutcomeRow(self._row(event, result)) if self._audit.takes_outcome_rows else None
        return event.row

    async def record(self, event: Event, result: Result) -> None:
        seconds, route = time.perf_counter() - event.started, event.route
        if event.row:
            self._audit.follow_up(event.row)
        if event.row and event.row.row.outcome == result.outcome:
            row = event.row.row
        elif result.call_id and result.outcome != "in_progress":
            await self._audit.commit(row := self._row(event, result))
        else:
            self._audit.record(row := self._row(event, result))
        known = event.tool in route.tools or event.tool in ALL_BUILTINS
        telemetry.count_call(route.name, event.kind, event.tool if known else "", row.outcome, seconds)
        CALL_LOG.add(row)

    def _row(self, event: Event, result: Result) -> AuditRow:
        seconds, route = time.perf_counter() - event.started, event.route
        return AuditRow(
            time=time.time(),
            kind=event.kind,
            route=route.name,
            subject=event.principal.subject,
            client=event.principal.client,
            tool=event.tool[:100],
            outcome=result.outcome,
            arguments=event.arguments,
            summary=result.summary,
            duration_ms=round(seconds * 1000, 2),
            call_id=result.call_id,
            lock=self._digests[route.name].route,
            request_id=telemetry.request_id.get(),
            details=event.details | {"replayed": True} if result.replayed else event.details,
        )
