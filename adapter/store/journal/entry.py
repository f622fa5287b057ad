"""A call as the journal holds it, and its stored form."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Row

from adapter.model.binding import HttpRequest, McpRequest, SourceRequest
from adapter.model.capability import Returns
from adapter.model.result import Failure, Result
from adapter.model.values import JsonObject, Risk, from_json
from adapter.policy.users import Caller
from adapter.store.journal.states import UNSENT, CallState
from adapter.store.text import storable, to_json


@dataclass(frozen=True, slots=True, repr=False)
class Frozen:
    """What an approver sees and a resume sends. Nothing in it is masked."""

    arguments: JsonObject
    pins: JsonObject
    request: SourceRequest


@dataclass(frozen=True, slots=True, kw_only=True)
class Draft:
    """What is known of a call before it is journalled."""

    id: str
    route: str
    caller: Caller
    tool: str
    source: str
    risk: Risk
    operation: str
    """Such as "POST /orders/{order_id}/refunds"."""
    fingerprint: str
    asked: str | None
    """With `fingerprint`, the digests that `Submission` compares."""
    arguments: JsonObject
    """Masked, as are the pins."""
    pins: JsonObject
    tool_digest: str
    returns: Returns
    why: str = ""
    """Why it needs approval."""
    rules: tuple[str, ...] = ()
    """The lines that grant the tool and ask for approval, as "file:line: text"."""
    profile: Mapping[str, str] = field(default_factory=dict)
    """For a call that needs approval: the claims that say who asked."""
    approval_ttl: float | None = None
    """None when it needs no approval."""
    frozen: Frozen | None = None
    """Present only while an approval may still send it."""


@dataclass(frozen=True, slots=True, kw_only=True)
class JournalEntry(Draft):
    state: CallState
    """At the moment it was read."""
    position: int
    created_at: float
    updated_at: float
    expires_at: float | None = None
    """Of the wait for approval, then of the approval."""
    decided_at: float | None = None
    approver: str = ""
    approver_name: str = ""
    comment: str = ""
    voided: str | None = None
    """Why its approval can never be used, when that is not just the time."""
    summary: str = ""
    """How it came to its state. It holds no value from the request or the response."""
    result: Result | None = field(default=None, repr=False)


_FACTS = ("source", "operation", "arguments", "pins", "tool_digest", "returns")
_FACTS_OF_APPROVAL = ("why", "rules", "profile", "approval_ttl")
_COLUMNS = ("id", "route", "tool", "risk", "fingerprint", "asked")
_PROGRESS = ("position", "created_at", "updated_at", "expires_at", "decided_at", "approver", "comment")


def columns_of(draft: Draft) -> dict[str, Any]:
    caller = draft.caller
    facts = {name: getattr(draft, name) for name in _FACTS + _FACTS_OF_APPROVAL}
    facts["caller"] = {
        "issuer": caller.issuer,
        "subject": caller.subject,
        "client": caller.client,
        "pinned": dict(caller.claims),
    }
    return {name: getattr(draft, name) for name in _COLUMNS} | {
        "owner": caller.owner,
        "subject": storable(caller.subject),
        "facts": to_json(facts),
        "frozen": draft.frozen and _dump_frozen(draft.frozen),
    }


def entry_of(row: Row[Any]) -> JournalEntry:
    facts = from_json(row.facts)
    facts["caller"] = caller_of(facts["caller"])
    facts["rules"] = tuple(facts["rules"])
    if isinstance(facts["returns"], list):
        facts["returns"] = tuple(facts["returns"])
    return JournalEntry(
        **facts,
        **{name: getattr(row, name) for name in _COLUMNS + _PROGRESS},
        state=row.state_now,
        approver_name=from_json(row.decider).get("name", "") if row.decider else "",
        voided=row.voided,
        summary=row.voided if row.voided and row.state_now == "expired" else row.summary,
        frozen=_load_frozen(row.frozen) if row.frozen and row.state_now in UNSENT else None,
        result=_load_result(row.result, row.id, row.summary) if row.result else None,
    )


def caller_of(stored: JsonObject) -> Caller:
    return Caller(stored["issuer"], stored["subject"], stored["client"], stored["pinned"])


def dump_result(result: Result) -> str:
    failure = result.failure and result.failure.as_json()
    screened = {"free_of": sorted(result.free_of)} if result.free_of else {}
    return to_json({"content": result.content, "data": result.data, "failure": failure} | screened)


def _load_result(text: str, call_id: str, summary: str) -> Result:
    stored = from_json(text)
    failure = Failure(**stored["failure"]) if stored["failure"] else None
    free_of = frozenset(stored.get("free_of", ()))
    return Result(tuple(stored["content"]), stored["data"], failure, call_id, summary=summary, free_of=free_of)


def _dump_frozen(frozen: Frozen) -> str:
    return to_json({"arguments": frozen.arguments, "pins": frozen.pins, "request": _dump_request(frozen.request)})


def _load_frozen(text: str) -> Frozen:
    stored = from_json(text)
    return Frozen(stored["arguments"], stored["pins"], _load_request(stored["request"]))


def _dump_request(request: SourceRequest) -> JsonObject:
    if isinstance(request, McpRequest):
        return {"mcp_tool": request.name, "body": base64.b64encode(request.arguments).decode()}
    body = None if request.body is None else base64.b64encode(request.body).decode()
    return {"method": request.method, "target": request.target, "headers": request.headers, "body": body}


def _load_request(sent: JsonObject) -> SourceRequest:
    if "mcp_tool" in sent:
        return McpRequest(sent["mcp_tool"], base64.b64decode(sent["body"]))
    headers = tuple((name, value) for name, value in sent["headers"])
    body = None if sent["body"] is None else base64.b64decode(sent["body"])
    return HttpRequest(sent["method"], sent["target"], headers, body)
