"""Whether a request is sent, waits for approval, or is a call that the journal already has."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeAlias

from adapter.store.journal.deliveries import add_delivery
from adapter.store.journal.entry import JournalEntry, columns_of
from adapter.store.journal.keys import IdempotencyKeys
from adapter.store.journal.rows import CallRows, tenant_columns
from adapter.store.journal.spending import Ledger, OverBudget
from adapter.store.journal.states import FREES_KEY, IN_DOUBT, UNSENT, CallState
from adapter.store.journal.submission import Submission
from adapter.store.journal.voiding import TOOL_CHANGED, LoadedLocks, void, void_blocked

GRACE = 2
"""In seconds: how long past its timeout a live sender has to record the outcome, before others call it unknown."""
MAX_WAITING = 200
"""Of one caller's calls, so that a looping agent cannot bury the approvers."""


@dataclass(frozen=True, slots=True)
class Lease:
    """One attempt to send. It is named before its transaction, so it can be undone if that is not acknowledged."""

    owner: str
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
    because: Literal["asked", "joined", "elsewhere", "conflict", "newer"]
    """It starts to wait for approval; it is this earlier call; it is this call of another client or route of its user;
    its key belongs to this other call; or this call was made under a lock that this replica does not have."""


@dataclass(frozen=True, slots=True)
class TooManyWaiting:
    retry_after: float


Admission: TypeAlias = Ticket | Held | TooManyWaiting | OverBudget


@dataclass(frozen=True, slots=True)
class Admitting:
    """One request, in a transaction that holds its owner's lock."""

    rows: CallRows
    keys: IdempotencyKeys
    locks: LoadedLocks
    submission: Submission
    lease: Lease
    ledger: Ledger

    def admit(self) -> Admission:
        submission = self.submission
        bound = self.keys.find(self.rows, submission) if submission.key else []
        if live := [key.entry for key in bound if key.entry.state not in FREES_KEY]:
            same = next(filter(submission.is_identical, live), None)
            return self._join(self._unless_changed(same)) if same else Held(live[0], "conflict")
        earlier = self._open_call() or (None if submission.key else self._reissued())
        admission = self._join(earlier) if earlier else self._start([key.entry for key in bound])
        if not isinstance(admission, Ticket | Held) or (isinstance(admission, Held) and admission.because == "newer"):
            return admission
        for key in bound:
            self.keys.unbind(self.rows, key)
        if submission.key:
            # Also when it joined: once that call has ended, this key must still mean it.
            self.keys.bind(
                self.rows, submission, admission.call_id if isinstance(admission, Ticket) else admission.entry.id
            )
        return admission

    def recall(self) -> Held | None:
        """The call that this request repeats, if it has been sent. Nothing is admitted."""
        submission = self.submission
        bound = [key.entry for key in self.keys.find(self.rows, submission)] if submission.key else []
        earlier = next(filter(submission.is_identical, bound), None) or self._in_doubt(self.rows.open_alike(submission))
        earlier = earlier or (None if submission.key else self._reissued())
        if earlier is None or earlier.state not in ("done", "failed", *IN_DOUBT):
            return None
        return Held(earlier, "joined" if submission.is_own(earlier) else "elsewhere")

    def claim(self, call_id: str) -> Ticket | Held | OverBudget:
        """Of all who resume an approved call at once, one gets the ticket."""
        void_blocked(self.rows.transaction, call_id)
        if (entry := self.rows.require(call_id)).state != "approved":
            return Held(entry, "joined")
        if other := self._in_doubt(self.rows.open_alike(self.submission)):
            return Held(other, "joined" if self.submission.is_own(other) else "elsewhere")
        # The approval lifts a budget that asks, but not one that denies.
        return self.ledger.refusal(self.ledger.overdrawn()) or self._send_again(entry)

    def _open_call(self) -> JournalEntry | None:
        submission = self.submission
        alike = self.rows.open_alike(submission)
        if in_doubt := self._in_doubt(alike):
            return in_doubt
        own = (
            self._unless_changed(each) for each in alike if submission.is_own(each) and submission.is_identical(each)
        )
        return next((entry for entry in own if entry.state != "expired"), None)

    def _in_doubt(self, alike: Sequence[JournalEntry]) -> JournalEntry | None:
        """The user's identical write that is being sent or is unknown. The caller's own comes first."""
        submission = self.submission
        found = [
            each for each in alike if each.state in IN_DOUBT and each.risk != "read" and submission.is_identical(each)
        ]
        found = [each for each in found if submission.is_own(each) or not self._may_repeat(each)]
        return max(found, key=submission.is_own, default=None)

    def _reissued(self) -> JournalEntry | None:
        """The caller's latest write, if it is identical and has just succeeded."""
        submission = self.submission
        if submission.call.tool.idempotent or submission.draft.risk == "read":
            return None
        done = filter(submission.is_own, self.rows.just_done_alike(submission))
        last = max(filter(submission.is_identical, done), key=lambda entry: entry.position, default=None)
        return None if last is None or any(map(submission.is_own, self.rows.writes_after(last))) else last

    def _unless_changed(self, entry: JournalEntry) -> JournalEntry:
        if entry.state not in UNSENT or self.locks.standing(entry) != "changed":
            return entry
        void(self.rows.transaction, [entry.id], TOOL_CHANGED)
        return self.rows.require(entry.id)

    def _may_repeat(self, entry: JournalEntry) -> bool:
        # An approval is good for one send, and a result is stored under the entry's own lock entry.
        unchanged = not entry.approval_ttl and entry.tool_digest == self.submission.draft.tool_digest
        return self.submission.call.tool.idempotent and entry.state == "unknown" and unchanged

    def _join(self, entry: JournalEntry) -> Ticket | Held | OverBudget:
        if not self.submission.is_own(entry):
            return Held(entry, "elsewhere")
        if entry.state in UNSENT and self.locks.standing(entry) == "newer":
            return Held(entry, "newer")
        may_send = self._may_repeat(entry) and not self.submission.draft.approval_ttl
        return self._repeat(entry) if may_send else Held(entry, "joined")

    def _repeat(self, entry: JournalEntry) -> Ticket | Held | OverBudget:
        """The unknown call may take effect only now, when its share has left the window, so it needs room again."""
        overdrawn = self.ledger.overdrawn(repeats=entry.id)
        # A call that may have happened cannot wait for approval, so here every budget denies.
        denying = [replace(each, budget=replace(each.budget, over="deny")) for each in overdrawn]
        return self.ledger.refusal(denying) or self._send_again(entry)

    def _start(self, freed: Sequence[JournalEntry]) -> Admission:
        """`freed` are the calls that its key referred to, and that were not done."""
        rows, submission, draft = self.rows, self.submission, self.submission.draft
        if overdrawn := self.ledger.overdrawn():
            if refusal := self.ledger.refusal(overdrawn):
                return refusal
            draft = submission.past_budgets(overdrawn)
        if draft.approval_ttl:
            waiting = [each for each in rows.waiting(self.lease.owner) if draft.caller.is_caller_of(each.caller)]
            if len(waiting) >= MAX_WAITING:
                return TooManyWaiting(min(entry.expires_at or rows.now for entry in waiting) - rows.now)
            tenant = {name: draft.caller.claims[name] for name in submission.call.route.tenant_claims}
            rows.add(draft, "waiting", expires_at=rows.now + draft.approval_ttl, **tenant_columns(tenant))
            if submission.has_webhook:
                add_delivery(rows, draft.id)
            return Held(rows.require(draft.id), "asked")
        for entry in freed:
            # Under its first id, so that an API which did act on it after all can tell that it is a repeat.
            if (
                entry.state == "not-done"
                and not entry.approval_ttl
                and submission.is_own(entry)
                and submission.is_identical(entry)
            ):
                return self._send_again(entry, **columns_of(replace(draft, id=entry.id)))
        rows.add(draft, "sending", **self._attempt("not-done"))
        return self._ticket(draft.id, "not-done", again=False)

    def _send_again(self, entry: JournalEntry, **values: Any) -> Ticket | Held:
        values |= self._attempt(entry.state) | {"position": self.rows.next_position(self.lease.owner)}
        # If this attempt is cut off, the last one's answer must not pass for its own.
        if not self.rows.move_unless_void(entry.id, "sending", summary="", **values):
            return Held(self.rows.require(entry.id), "joined")
        return self._ticket(entry.id, entry.state, again=True)

    def _ticket(self, call_id: str, unsent: CallState, *, again: bool) -> Ticket:
        if self.submission.call.tool.budgets:
            self.ledger.take(call_id, again=again)
        return Ticket(call_id, self.lease, unsent)

    def _attempt(self, unsent: CallState) -> dict[str, Any]:
        return {"lease": self.lease.token, "unsent": unsent, "deadline": self.rows.now + self.lease.timeout + GRACE}
