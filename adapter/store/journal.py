"""The one state machine for approval, idempotency and outcome. Each method is one transaction.

All raise `StoreUnavailable` when the database cannot be used.
"""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, TypeAlias, TypeVar

from adapter.model.audit import AuditRow
from adapter.model.result import Result
from adapter.model.values import digest
from adapter.store.audit import add_row
from adapter.store.blocks import is_blocked
from adapter.store.call_rows import CallRows
from adapter.store.database import Database
from adapter.store.entry import Draft, JournalEntry, dump_result
from adapter.store.states import FREES_KEY, OPEN, REPLAY_WINDOW, CallState
from adapter.store.text import storable
from adapter.store.transaction import Transaction

T = TypeVar("T")

GRACE = 2
"""In seconds: how long past its timeout a live sender has to record the outcome, before others call it unknown."""
MAX_WAITING = 200
"""Of one caller's calls, so that a looping agent cannot bury the approvers."""
TOOL_CHANGED = "the tool changed after approval was asked for"
APPROVER_BLOCKED = "its approver has been blocked"


@dataclass(frozen=True, slots=True)
class Lease:
    """One attempt to send. It is named before its transaction, so it can be undone if that is not acknowledged."""

    caller_key: str
    timeout: float
    token: str = field(default_factory=lambda: secrets.token_hex(16))


@dataclass(frozen=True, slots=True)
class Ticket:
    """The committed, exclusive right to send one call once."""

    call_id: str
    lease: Lease
    unsent: CallState
    """The state to go back to if the API does nothing."""


@dataclass(frozen=True, slots=True)
class Held:
    """The request is not to be sent now."""

    entry: JournalEntry
    because: Literal["asked", "joined", "conflict"]
    """It starts to wait for approval; it is this earlier call; or its key belongs to this other call."""


@dataclass(frozen=True, slots=True)
class TooManyWaiting:
    retry_after: float


Admission: TypeAlias = Ticket | Held | TooManyWaiting


class Journal:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def admit(self, draft: Draft, key: str | None, lease: Lease, idempotent: bool) -> Admission:
        """Journals a request, unless it is one that the journal already has."""
        key = key and digest([draft.route, draft.caller.key, key])
        return await self._for_caller(draft.caller.key, lambda rows: _admit(rows, draft, key, lease, idempotent))

    async def claim(self, call_id: str, lease: Lease) -> Ticket | Held:
        """Of all who resume an approved call at once, one gets the ticket."""
        return await self._for_caller(lease.caller_key, lambda rows: _claim(rows, rows.require(call_id), lease))

    async def settle(self, ticket: Ticket, state: CallState, summary: str, result: Result | None = None) -> None:
        """Records what came of a ticket. Doing so again changes nothing."""
        values = {"summary": storable(summary), "result": result and dump_result(result)}
        if state != "approved":
            values["frozen"] = None
        # The API's own answer, however late, is better knowledge than an operator's.
        answered = result is not None
        await self._for_caller(
            ticket.lease.caller_key,
            lambda rows: rows.settle(ticket.call_id, ticket.lease.token, state, overrule=answered, **values),
        )

    async def withdraw(self, lease: Lease, draft: Draft) -> None:
        """Undoes an `admit` or `claim` that may have committed, although its ticket never arrived."""

        def withdraw(rows: CallRows) -> None:
            if call_id := rows.leased(lease.caller_key, lease.token):
                state: CallState = (
                    "approved" if draft.approval_ttl else "not-done" if call_id == draft.id else "unknown"
                )
                rows.settle(call_id, lease.token, state, overrule=False, summary="the journal did not answer")

        await self._for_caller(lease.caller_key, withdraw)

    async def get(self, call_id: str) -> JournalEntry | None:
        # Under the lock, so that a call is never seen to expire while a claim of it is about to commit.
        return await self._for_call(call_id, lambda rows: rows.by_id(call_id))

    async def waiting(self) -> list[JournalEntry]:
        """The calls that wait for approval, the newest first."""
        return await self.find(state="waiting")

    async def find(
        self,
        state: CallState | None = None,
        route: str | None = None,
        subject: str | None = None,
        tool: str | None = None,
        limit: int | None = None,
    ) -> list[JournalEntry]:
        """The most recently changed first. Only `get` gives `frozen` and `result`."""
        equal = {"route": route, "subject": subject, "tool": tool}
        return await self._database.run(lambda work: CallRows.reading(work).matching(state, equal, limit), write=False)

    async def approve(
        self, call_id: str, approver: str, comment: str = "", row: AuditRow | None = None
    ) -> JournalEntry | None:
        """None when the call is not waiting. The audit row commits with the decision, and only with it."""
        return await self._for_call(call_id, lambda rows: _decide(rows, call_id, "approved", approver, comment, row))

    async def reject(
        self, call_id: str, approver: str, comment: str = "", row: AuditRow | None = None
    ) -> JournalEntry | None:
        """As `approve`."""
        return await self._for_call(call_id, lambda rows: _decide(rows, call_id, "rejected", approver, comment, row))

    async def void(self, call_id: str) -> JournalEntry:
        """Ends the wait or the approval of a call whose tool has changed. Any other call stays as it is."""
        return await self._for_call(call_id, lambda rows: _void(rows, rows.require(call_id), TOOL_CHANGED))

    async def _for_caller(self, caller_key: str, work: Callable[[CallRows], T]) -> T:
        return await self._database.run(lambda transaction: work(CallRows.of_caller(transaction, caller_key)))

    async def _for_call(self, call_id: str, work: Callable[[CallRows], T]) -> T:
        return await self._database.run(lambda transaction: work(CallRows.of_call(transaction, call_id)))


def resolve(
    transaction: Transaction, call_id: str, state: Literal["done", "not-done"], summary: str
) -> JournalEntry | None:
    """An operator's word on an unknown outcome. None when there is no such call, or its outcome is not unknown."""
    rows = CallRows.of_call(transaction, call_id)
    entry = rows.by_id(call_id)
    if entry is None or entry.state not in ("unknown", "lapsed"):
        return None
    return rows.move(call_id, state, summary=storable(summary), frozen=None)


def _admit(rows: CallRows, draft: Draft, key: str | None, lease: Lease, idempotent: bool) -> Admission:
    if key and (keyed := rows.by_key(key)):
        if keyed.state in FREES_KEY:
            rows.unbind(key)
        elif keyed.fingerprint != draft.fingerprint:
            return Held(keyed, "conflict")
        else:
            return _join(rows, _unless_changed(rows, keyed, draft), draft, lease, idempotent)
    last = rows.last_identical(draft)
    last = last and _unless_changed(rows, last, draft)
    if last and (last.state in OPEN or (not key and _is_reissued(rows, last))):
        admission, call_id = _join(rows, last, draft, lease, idempotent), last.id
    elif draft.approval_ttl and len(expiries := rows.waiting_until(draft.caller.key)) >= MAX_WAITING:
        return TooManyWaiting(min(expiries) - rows.now)
    else:
        admission, call_id = _start(rows, draft, lease), draft.id
    if key:
        # Also when it joined: once that call has ended, this key must still mean it.
        rows.bind(key, call_id)
    return admission


def _is_reissued(rows: CallRows, last: JournalEntry) -> bool:
    return last.state == "done" and rows.now - last.updated_at < REPLAY_WINDOW and rows.is_last_write(last)


def _start(rows: CallRows, draft: Draft, lease: Lease) -> Admission:
    if draft.approval_ttl:
        rows.add(draft, "waiting", expires_at=rows.now + draft.approval_ttl)
        return Held(rows.require(draft.id), "asked")
    rows.add(draft, "sending", lease=lease.token, deadline=rows.now + lease.timeout + GRACE)
    return Ticket(draft.id, lease, "not-done")


def _join(rows: CallRows, entry: JournalEntry, draft: Draft, lease: Lease, idempotent: bool) -> Admission:
    # An approval is good for one send, and a result is stored under the entry's own lock entry.
    repeatable = idempotent and not entry.approval_ttl and entry.tool_digest == draft.tool_digest
    return _send_again(rows, entry, lease) if repeatable and entry.state == "unknown" else Held(entry, "joined")


def _claim(rows: CallRows, entry: JournalEntry, lease: Lease) -> Ticket | Held:
    if entry.state != "approved":
        return Held(entry, "joined")
    # Blocking a stolen account must also stop what it has approved.
    if is_blocked(rows.transaction, "subject", entry.approver):
        return Held(_void(rows, entry, APPROVER_BLOCKED), "joined")
    return _send_again(rows, entry, lease)


def _send_again(rows: CallRows, entry: JournalEntry, lease: Lease) -> Ticket:
    position, deadline = rows.next_position(lease.caller_key), rows.now + lease.timeout + GRACE
    rows.move(entry.id, "sending", lease=lease.token, deadline=deadline, position=position)
    return Ticket(entry.id, lease, entry.state)


def _unless_changed(rows: CallRows, entry: JournalEntry, draft: Draft) -> JournalEntry:
    return entry if entry.tool_digest == draft.tool_digest else _void(rows, entry, TOOL_CHANGED)


def _void(rows: CallRows, entry: JournalEntry, cause: str) -> JournalEntry:
    if entry.state not in ("waiting", "approved"):
        return entry
    return rows.move(entry.id, "expired", summary=cause, frozen=None, lease=None)


def _decide(
    rows: CallRows, call_id: str, state: CallState, approver: str, comment: str, row: AuditRow | None
) -> JournalEntry | None:
    entry = rows.by_id(call_id)
    if entry is None or entry.state != "waiting":
        return None
    if row:
        add_row(rows.transaction, row)
    verdict = {"approver": storable(approver), "comment": storable(comment), "decided_at": rows.now}
    if state == "rejected":
        return rows.move(call_id, state, frozen=None, **verdict)
    return rows.move(call_id, state, expires_at=rows.now + (entry.approval_ttl or 0), **verdict)
