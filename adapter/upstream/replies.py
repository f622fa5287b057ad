"""What can come of an HTTP request, and what each amounts to. No other package reads a status."""

from dataclasses import dataclass
from typing import TypeAlias

from adapter.model.binding import HttpResponse
from adapter.model.outcome import Effect, Outcome
from adapter.openapi.response.decode import decode

TURNED_AWAY = frozenset({429, 503})
"""The API did nothing, and may well take the same request later."""
NOT_SUPPORTED = frozenset({501, 505})
"""The only other server errors that say that nothing was done."""


@dataclass(frozen=True, slots=True)
class NotSent:
    """Certainly nothing reached the API."""

    reason: str
    """A clause that is safe to show a model: no URL and no secret."""


@dataclass(frozen=True, slots=True)
class NoAnswer:
    """The request may have reached the API."""

    reason: str
    head: HttpResponse | None = None
    """The status and headers, with an empty body, if they arrived before the body broke or was late."""


Reply: TypeAlias = HttpResponse | NotSent | NoAnswer


def outcome_of(reply: Reply) -> Outcome:
    if not isinstance(reply, HttpResponse):
        return Outcome("not-applied" if isinstance(reply, NotSent) else "unknown", reply.reason)
    effect = _effect(reply.status)
    return Outcome(effect, f"the API answered {reply.status}", decode(reply, succeeded=effect == "done"))


def _effect(status: int) -> Effect:
    if 200 <= status < 300:
        return "done"
    if status in TURNED_AWAY:
        return "not-applied"
    return "unknown" if status >= 500 and status not in NOT_SUPPORTED else "refused"
