"""Ends approvals for good, when their tool changes or their approver is blocked."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

from sqlalchemy import bindparam, case, select, update

from adapter.model.route import BlockKind, LockDigests
from adapter.store.journal.entry import JournalEntry
from adapter.store.journal.states import OPEN, UNSENT, stored_as
from adapter.store.tables import BLOCKS, CALLS
from adapter.store.text import storable, to_json
from adapter.store.transaction import Transaction
from adapter.store.workers import COMMON

TOOL_CHANGED = "the tool changed after approval was asked for"
APPROVER_BLOCKED = "its approver has been blocked"
TIME_RAN_OUT = "its time ran out"

Standing: TypeAlias = Literal["same", "changed", "newer"]

# A call that is being sent, or is overdue, counts too: if it proves not to have been applied, it must not go back to
# being approved.
_USABLE = stored_as(*OPEN), CALLS.c.voided.is_(None), CALLS.c.frozen.is_not(None)
# One whose time has run out keeps that reason. It is voided all the same, since a decision may be about to commit.
_TOO_LATE = stored_as(*UNSENT) & (CALLS.c.expires_at <= bindparam("now"))
_VOID = (
    update(CALLS)
    .where(CALLS.c.id == bindparam("wanted"), *_USABLE)
    .values(state=case((stored_as(*UNSENT), "expired"), else_=CALLS.c.state), frozen=None)
    .values(voided=case((_TOO_LATE, TIME_RAN_OUT), else_=bindparam("cause")), updated_at=bindparam("now"))
)


@dataclass(frozen=True, slots=True)
class Decider:
    """An approver, by everything that a block can name them by."""

    subject: str
    client: str = ""
    aliases: Collection[str] = ()
    name: str = ""
    """Only to be shown."""

    @property
    def lanes(self) -> tuple[str, ...]:
        """One approver takes one thread, and all together no more than the common lane has."""
        return f"approver {self.subject}", COMMON

    def blocks(self) -> set[tuple[BlockKind, str]]:
        names: set[tuple[BlockKind, str]] = {("subject", name) for name in (self.subject, *self.aliases)}
        return names | {("client", self.client)}

    def columns(self) -> dict[str, str]:
        others = {"client": self.client, "aliases": sorted(self.aliases), "name": self.name}
        return {"approver": storable(self.subject), "decider": to_json(others)}


@dataclass(frozen=True, slots=True)
class LoadedLocks:
    """The locks that one replica serves."""

    digests: Mapping[str, LockDigests]
    loaded_at: float
    """By the database's clock."""

    def standing(self, entry: JournalEntry) -> Standing:
        """A call that is `newer` was made after these locks were loaded, under another. It is not theirs to void."""
        if self.holds(entry.route, entry.tool, entry.tool_digest):
            return "same"
        return "newer" if entry.created_at > self.loaded_at else "changed"

    def holds(self, route: str, tool: str, tool_digest: str) -> bool:
        return route in self.digests and self.digests[route].tools.get(tool) == tool_digest


def load_locks(transaction: Transaction, digests: Mapping[str, LockDigests]) -> LoadedLocks:
    """Voids the unsent approvals of every tool that these locks change or remove."""
    locks = LoadedLocks(digests, transaction.lock("voiding"))
    usable = transaction.execute(select(CALLS.c.id, CALLS.c.route, CALLS.c.tool, CALLS.c.facts).where(*_USABLE))
    changed = [row.id for row in usable if not locks.holds(row.route, row.tool, json.loads(row.facts)["tool_digest"])]
    void(transaction, changed, TOOL_CHANGED)
    return locks


def void_blocked(transaction: Transaction, call_id: str | None = None) -> None:
    """Voids what those who are now blocked have approved: one call, or all."""
    if call_id is None:
        transaction.lock("voiding")
    if not (blocks := {(row.kind, row.value) for row in transaction.execute(select(BLOCKS.c.kind, BLOCKS.c.value))}):
        return
    approved = select(CALLS.c.id, CALLS.c.approver, CALLS.c.decider).where(*_USABLE, CALLS.c.decided_at.is_not(None))
    found = transaction.execute(approved.where(CALLS.c.id == call_id) if call_id else approved)
    blocked = [row.id for row in found if blocks & Decider(row.approver, **json.loads(row.decider or "{}")).blocks()]
    void(transaction, blocked, APPROVER_BLOCKED)


def void(transaction: Transaction, call_ids: Collection[str], cause: str) -> None:
    if call_ids:
        changes = {"cause": cause, "now": transaction.now()}
        transaction.execute(_VOID, [{"wanted": call_id, **changes} for call_id in call_ids])
