"""The one state machine for approval, idempotency and outcome. Each method is one transaction.

All raise `StoreUnavailable` when the database cannot be used.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, Literal, TypeVar

from adapter.model.audit import AuditRow
from adapter.model.result import Result
from adapter.model.route import LockDigests
from adapter.model.rules import Budget
from adapter.model.values import JsonObject
from adapter.policy.decision import Call
from adapter.store.audit import OutcomeRow, add_row
from adapter.store.database import Database
from adapter.store.journal.admission import Admission, Admitting, Held, Lease, Ticket
from adapter.store.journal.ceilings import Ceilings
from adapter.store.journal.entry import JournalEntry, dump_result
from adapter.store.journal.keys import IdempotencyKeys
from adapter.store.journal.rows import CallRows
from adapter.store.journal.spending import Balance, Ledger, OverBudget, Spender, set_counting
from adapter.store.journal.states import SPENDS, CallState
from adapter.store.journal.submission import Submission
from adapter.store.journal.usual import end_if_open, start_if_new, start_within_budgets
from adapter.store.journal.voiding import TOOL_CHANGED, Decider, LoadedLocks, load_locks, void, void_blocked
from adapter.store.text import storable
from adapter.store.transaction import Transaction
from adapter.store.workers import COMMON

T = TypeVar("T")


class Journal:
    def __init__(self, database: Database) -> None:
        self._database, self._keys, self._ceilings = database, IdempotencyKeys(), Ceilings()

    async def load_locks(self, digests: Mapping[str, LockDigests]) -> LoadedLocks:
        """Voids the unsent approvals of every tool that these locks change or remove."""
        return await self._database.run(lambda transaction: load_locks(transaction, digests))

    async def admit(self, submission: Submission, lease: Lease, locks: LoadedLocks) -> Admission:
        """Journals a request, unless it is one that the journal already has."""

        def admit(transaction: Transaction) -> Admission:
            has_budgets = bool(submission.call.tool.budgets)
            if not has_budgets and (ticket := start_if_new(transaction, submission, lease)):
                return ticket
            admitting = self._admitting(CallRows.of_owner(transaction, lease.owner), submission, lease, locks)
            ticket = start_within_budgets(admitting.ledger, submission, lease) if has_budgets else None
            return ticket or admitting.admit()

        return await self._database.run(admit, lanes=_lanes(submission, lease))

    async def recall(self, submission: Submission, lease: Lease, locks: LoadedLocks) -> Held | None:
        return await self._for_owner(lease.owner, lambda rows: self._admitting(rows, submission, lease, locks).recall())

    async def balances(self, spender: Spender, budgets: tuple[Budget, ...], lanes: Sequence[str]) -> list[Balance]:
        """For an approver to see. They reserve nothing."""
        return await self._database.run(
            lambda work: Ledger(work, work.now(), spender, budgets).balances(), write=False, lanes=lanes
        )

    async def claim(
        self, call_id: str, submission: Submission, lease: Lease, locks: LoadedLocks
    ) -> Ticket | Held | OverBudget:
        """Takes the right to send an approved call."""

        def claim(transaction: Transaction) -> Ticket | Held | OverBudget:
            return self._admitting(CallRows.of_owner(transaction, lease.owner), submission, lease, locks).claim(call_id)

        return await self._database.run(claim, lanes=_lanes(submission, lease))

    async def settle(
        self,
        ticket: Ticket,
        state: CallState,
        summary: str,
        result: Result | None = None,
        *,
        follows_unknown: bool = False,
        row: OutcomeRow | None = None,
    ) -> JournalEntry | None:
        """Records what came of a ticket. Doing so again changes nothing.

        A call that goes back to `approved` is returned, because its approval may have ended meanwhile.
        One that `follows_unknown` keeps its share: an API may refuse a repeat because the first attempt took effect.
        """
        spends = state in SPENDS or follows_unknown
        values: dict[str, Any] = {"summary": storable(summary), "result": result and dump_result(result)}
        if state != "approved":
            values["frozen"] = None

        def settle(transaction: Transaction) -> JournalEntry | None:
            is_usual = spends and state != "approved"
            if is_usual and end_if_open(transaction, ticket, state, values["summary"], values["result"], row):
                return None
            rows = CallRows.of_owner(transaction, ticket.lease.owner)
            end = partial(rows.settle, ticket.call_id, ticket.lease.token, state, **values)
            if end(overrule=False):
                if not spends:
                    set_counting(rows.transaction, ticket.call_id, counts=False)
            # The API's own answer, however late, is better knowledge than an operator's.
            elif result is not None and end(overrule=True):
                set_counting(rows.transaction, ticket.call_id, counts=spends)
            if row:
                row.add_if_missing(transaction)
            return rows.by_id(ticket.call_id) if state == "approved" else None

        unsent = await self._database.run(settle, lanes=[ticket.lease.owner])
        if row:
            row.is_stored = True
        return unsent

    async def withdraw(self, lease: Lease) -> None:
        """Undoes an `admit` or `claim` that may have committed, although its ticket never arrived."""

        def withdraw(rows: CallRows) -> None:
            if leased := rows.leased(lease.owner, lease.token):
                call_id, unsent = leased
                rows.settle(call_id, lease.token, unsent, overrule=False, summary="the journal did not answer")
                set_counting(rows.transaction, call_id, counts=unsent in SPENDS)

        await self._for_owner(lease.owner, withdraw)

    async def get(self, call_id: str, lanes: Sequence[str] = (COMMON,)) -> JournalEntry | None:
        # Under the lock, so that a call is never seen to expire while a claim of it is about to commit.
        return await self._for_call(call_id, lambda rows: rows.by_id(call_id), lanes)

    async def waiting(self) -> list[JournalEntry]:
        """The calls that wait for approval, the newest first."""
        return await self.find(state="waiting")

    async def waiting_in(
        self,
        route: str,
        tenant: JsonObject,
        after: JournalEntry | None,
        limit: int,
        lanes: Sequence[str] = (COMMON,),
        **clues: str,
    ) -> list[JournalEntry]:
        """One page of them. See `CallRows.waiting_in`."""
        return await self._database.run(
            lambda work: CallRows.reading(work).waiting_in(route, tenant, after, limit, **clues),
            write=False,
            lanes=lanes,
        )

    async def decided_in(
        self,
        route: str,
        tenant: JsonObject,
        after: JournalEntry | None,
        limit: int,
        lanes: Sequence[str] = (COMMON,),
        **clues: str,
    ) -> list[JournalEntry]:
        """One page of the calls that were approved or rejected. See `CallRows.decided_in`."""
        return await self._database.run(
            lambda work: CallRows.reading(work).decided_in(route, tenant, after, limit, **clues),
            write=False,
            lanes=lanes,
        )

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
        self, call_id: str, approver: Decider, comment: str = "", row: AuditRow | None = None
    ) -> JournalEntry | None:
        """None when the call is not waiting. The audit row commits with the decision, and only with it."""
        return await self._for_call(
            call_id, lambda rows: _decide(rows, call_id, "approved", approver, comment, row), approver.lanes
        )

    async def reject(
        self, call_id: str, approver: Decider, comment: str = "", row: AuditRow | None = None
    ) -> JournalEntry | None:
        """As `approve`."""
        return await self._for_call(
            call_id, lambda rows: _decide(rows, call_id, "rejected", approver, comment, row), approver.lanes
        )

    async def void(self, call_id: str, lanes: Sequence[str] = (COMMON,)) -> JournalEntry:
        """Ends the wait or the approval of a call whose tool has changed. Any other call stays as it is."""

        def work(rows: CallRows) -> JournalEntry:
            void(rows.transaction, [call_id], TOOL_CHANGED)
            return rows.require(call_id)

        return await self._for_call(call_id, work, lanes)

    def _admitting(self, rows: CallRows, submission: Submission, lease: Lease, locks: LoadedLocks) -> Admitting:
        call = submission.call
        ledger = Ledger(rows.transaction, rows.now, _spender(call), call.tool.budgets, call.amounts, self._ceilings)
        return Admitting(rows, self._keys, locks, submission, lease, ledger)

    async def _for_owner(self, owner: str, work: Callable[[CallRows], T]) -> T:
        return await self._database.run(lambda transaction: work(CallRows.of_owner(transaction, owner)), lanes=[owner])

    async def _for_call(self, call_id: str, work: Callable[[CallRows], T], lanes: Sequence[str]) -> T:
        return await self._database.run(lambda transaction: work(CallRows.of_call(transaction, call_id)), lanes=lanes)


def _spender(call: Call) -> Spender:
    return Spender.of(call.tool.source, call.tool.operation.key, call.caller, call.route.tenant_claims)


def _lanes(submission: Submission, lease: Lease) -> list[str]:
    """Or all the users of a tenant could take a writer each, to wait for the lock of one budget."""
    if any(budget.by == "tenant" for budget in submission.call.tool.budgets):
        return [lease.owner, _spender(submission.call).accounts["tenant"]]
    return [lease.owner]


def resolve(
    transaction: Transaction, call_id: str, state: Literal["done", "not-done"], summary: str
) -> JournalEntry | None:
    """An operator's word on an unknown outcome. None when there is no such call, or its outcome is not unknown."""
    rows = CallRows.of_call(transaction, call_id)
    entry = rows.by_id(call_id)
    if entry is None or entry.state not in ("unknown", "lapsed"):
        return None
    resolved = rows.move(call_id, state, summary=storable(summary), frozen=None)
    set_counting(transaction, call_id, counts=state in SPENDS)
    return resolved


def _decide(
    rows: CallRows, call_id: str, state: CallState, approver: Decider, comment: str, row: AuditRow | None
) -> JournalEntry | None:
    entry = rows.by_id(call_id)
    if entry is None or entry.state != "waiting":
        return None
    verdict = approver.columns() | {"comment": storable(comment), "decided_at": rows.now}
    after = {"frozen": None} if state == "rejected" else {"expires_at": rows.now + (entry.approval_ttl or 0)}
    if not rows.move_unless_void(call_id, state, **verdict, **after):
        return None
    if row:
        add_row(rows.transaction, row)
    # This replica may not have seen the block yet.
    void_blocked(rows.transaction, call_id)
    return rows.require(call_id)
