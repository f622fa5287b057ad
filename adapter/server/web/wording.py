"""What the pages say of a call's state, and of the length of a list."""

from dataclasses import dataclass

from adapter.gateway.approvals.listing import CallFilter, CallList
from adapter.model.values import JsonObject
from adapter.store.journal.states import CallState


@dataclass(frozen=True, slots=True)
class StateWords:
    tone: str
    label: str
    """For a list."""
    heading: str
    meaning: str


_UNKNOWN = "Outcome unknown", "Approved, with an unknown outcome"
_OVER = "It was not carried out, and no longer can be. The requester can ask again."
_STATES: dict[CallState, StateWords] = {
    "waiting": StateWords("waiting", "Waiting", "Waiting for your decision", "Nothing has been sent."),
    "approved": StateWords(
        "waiting", "Not sent yet", "Approved", "The request is sent, once, when the requester resumes the call."
    ),
    "rejected": StateWords("over", "Rejected", "Rejected", "Nothing was sent."),
    "expired": StateWords("over", "Expired", "Expired", _OVER),
    "sending": StateWords("waiting", "Being sent", "Approved, and being sent", "The API has not answered yet."),
    "done": StateWords("good", "Done", "Approved and sent", "The request has been carried out."),
    "failed": StateWords("bad", "Failed", "Approved, but it failed", "The API refused the request."),
    "not-done": StateWords("over", "Not done", "Approved, but not done", "The API did not carry out the request."),
    "unknown": StateWords("bad", *_UNKNOWN, "The request may have reached the API."),
    "lapsed": StateWords("over", *_UNKNOWN, "Nobody has recorded what came of the request."),
}
_VOIDED = StateWords("over", "Voided", "Voided", _OVER)


def state_of(call: JsonObject) -> StateWords:
    return _VOIDED if call["voided"] else _STATES[call["state"]]


def count_of(found: CallList, wanted: CallFilter) -> str:
    """Such as "60 waiting calls" or "More than 500 decided calls match"."""
    count = len(found.calls)
    calls = f"{wanted.state} call{'' if count == 1 else 's'}"
    verb = f" match{'es' if count == 1 else ''}" if wanted.narrows else ""
    if found.overflows:
        return f"More than {count} {calls}{verb}"
    if found.more:
        return f"At least {count} {calls}{verb}" if count else f"No {calls} found in time"
    return f"{count or 'No'} {calls}{verb}"
