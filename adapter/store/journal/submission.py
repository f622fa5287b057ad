"""A request that asks to be journalled, and which stored calls count as the same."""

from collections.abc import Collection
from dataclasses import dataclass

from adapter.model.values import Json, JsonObject, digest
from adapter.policy.decision import Call
from adapter.policy.users import pinned_claims
from adapter.store.journal.entry import Draft, JournalEntry


def fingerprints(call: Call) -> tuple[str, str]:
    """Of all that is sent, and of what the caller gave. An edit of a pin changes at most one of the two.

    Neither holds the tool's name, the route or the client.
    """
    operation = [call.caller.owner, call.tool.source, call.tool.operation.key]
    return digest([operation, _by_value(call.values)]), digest([operation, _by_value(call.arguments)])


@dataclass(frozen=True, slots=True)
class Submission:
    call: Call
    draft: Draft
    key: str | None = None

    def is_own(self, entry: JournalEntry) -> bool:
        """Whether this caller made it, on this route."""
        return entry.route == self.draft.route and self.call.caller.is_caller_of(entry.caller)

    def is_identical(self, entry: JournalEntry) -> bool:
        """Whether this user asked for the same, through whatever client and route."""
        call, draft = self.call, self.draft
        if not call.caller.is_user_of(entry.caller, {*call.route.tenant_claims, *pinned_claims([call.tool])}):
            return False
        if entry.asked is not None:
            return entry.fingerprint == draft.fingerprint or entry.asked == draft.asked
        same_operation = (entry.source, entry.operation) == (draft.source, draft.operation)
        return same_operation and entry.fingerprint in self._earlier_fingerprints(entry)

    def _earlier_fingerprints(self, entry: JournalEntry) -> Collection[str]:
        """What this request would have had before migration 0002, with today's pins or with the entry's."""
        call = self.call
        unpinned: JsonObject = {name: value for name, value in call.values.items() if name not in entry.pins}
        readings = [call.arguments, call.pins], [call.arguments, entry.pins], [unpinned, entry.pins]
        return [digest([entry.route, entry.caller.key, entry.tool, _by_value(reading)]) for reading in readings]


def _by_value(value: Json) -> Json:
    """A refund of 250 and a refund of 250.0 are the same request."""
    if isinstance(value, dict):
        return {name: _by_value(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_by_value(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value
