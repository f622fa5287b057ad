"""A journalled call as an approver sees it. These fields are the JSON of the approvals API."""

import base64
from datetime import UTC, datetime

from adapter.identity.person import name_of
from adapter.model.binding import HttpRequest, in_writing
from adapter.model.values import JsonObject
from adapter.policy.rules.budgets import describe, spelt
from adapter.store.journal.entry import JournalEntry
from adapter.store.journal.spending import Balance
from adapter.store.journal.voiding import APPROVER_BLOCKED, TOOL_CHANGED

_VOIDED = {
    TOOL_CHANGED: "Its tool's policy has changed since it was asked for.",
    APPROVER_BLOCKED: "Its approver has been blocked.",
}


def timestamp(seconds: float | None) -> str | None:
    return None if seconds is None else f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%SZ}"


def summary_of(entry: JournalEntry, why_failed: str | None) -> JsonObject:
    """With `sensitive` values masked."""
    caller = entry.caller
    return {
        "call_id": entry.id,
        "state": entry.state,
        "route": entry.route,
        "tool": entry.tool,
        "risk": entry.risk,
        "source": entry.source,
        "operation": entry.operation,
        "requester": {"subject": caller.subject, "client": caller.client, "name": name_of(entry.profile) or None},
        "why": entry.why,
        "arguments": entry.arguments,
        "pins": entry.pins,
        "requested_at": timestamp(entry.created_at),
        "expires_at": timestamp(entry.expires_at) if entry.state in ("waiting", "approved") else None,
        "decision": _decision(entry),
        "why_expired": why_expired(entry) if entry.state == "expired" else None,
        "voided": entry.state == "expired" and entry.voided in _VOIDED,
        "why_failed": why_failed,
    }


def why_expired(entry: JournalEntry) -> str:
    if entry.voided in _VOIDED:
        return _VOIDED[entry.voided]
    return "It was not sent in time." if entry.decided_at else "Nobody decided it in time."


def detail_of(entry: JournalEntry, description: str, why_failed: str | None) -> JsonObject:
    """With the real request, unmasked, for as long as the journal keeps it."""
    detail = summary_of(entry, why_failed) | {"description": description, "rules": list(entry.rules), "request": None}
    if frozen := entry.frozen:
        detail |= {"arguments": frozen.arguments, "pins": frozen.pins, "request": _request(in_writing(frozen.request))}
    return detail


def balance_of(balance: Balance) -> JsonObject:
    """Amounts are text, which keeps their digits in any client."""
    budget = balance.budget
    return {"rule": describe(budget), "max": spelt(budget.max), "spent": spelt(balance.spent), "over": budget.over}


def _decision(entry: JournalEntry) -> JsonObject | None:
    if entry.decided_at is None:
        return None
    return {
        "verdict": "rejected" if entry.state == "rejected" else "approved",
        "approver": entry.approver,
        "approver_name": entry.approver_name or None,
        "comment": entry.comment,
        "at": timestamp(entry.decided_at),
    }


def _request(request: HttpRequest) -> JsonObject:
    head = {"method": request.method, "target": request.target, "headers": list(map(list, request.headers))}
    try:
        return head | {"body": None if request.body is None else request.body.decode()}
    except UnicodeDecodeError:
        return head | {"body": None, "body_base64": base64.b64encode(request.body or b"").decode()}
