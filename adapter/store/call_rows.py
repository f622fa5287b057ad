"""Reads and writes the journal's rows. Statements are built once, because that costs more than running them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Executable, bindparam, delete, func, insert, null, select, update

from adapter.store.entry import Draft, JournalEntry, columns_of, entry_of
from adapter.store.states import OPEN, STATE_NOW, CallState, stored_as
from adapter.store.tables import CALLS, KEYS
from adapter.store.text import storable
from adapter.store.transaction import Transaction

_CALL_ID = re.compile(r"[0-9a-f-]{36}")

_ENTRIES = select(CALLS, STATE_NOW.label("state_now"))
_LISTED = _ENTRIES.with_only_columns(
    *(
        null().label(column.name) if column.name in ("frozen", "result") else column
        for column in _ENTRIES.selected_columns
    )
)
_BY_ID = _ENTRIES.where(CALLS.c.id == bindparam("wanted"))
_BY_KEY = _ENTRIES.join_from(KEYS, CALLS).where(KEYS.c.digest == bindparam("wanted"))
_BY_FINGERPRINT = _ENTRIES.where(CALLS.c.fingerprint == bindparam("wanted")).order_by(CALLS.c.position.desc()).limit(1)
_OWNER = select(CALLS.c.caller_key).where(CALLS.c.id == bindparam("wanted"))
_OWN = CALLS.c.caller_key == bindparam("owner")
_LAST_POSITION = select(func.max(CALLS.c.position)).where(_OWN)
_LAST_WRITE = select(CALLS.c.id).where(_OWN, CALLS.c.risk != "read").order_by(CALLS.c.position.desc()).limit(1)
_LEASED = select(CALLS.c.id).where(_OWN, CALLS.c.lease == bindparam("held")).order_by(CALLS.c.position.desc()).limit(1)
_WAITING = select(CALLS.c.expires_at).where(stored_as("waiting"), _OWN, CALLS.c.expires_at > bindparam("now"))
_INSERT = insert(CALLS)
_UPDATE = update(CALLS).where(CALLS.c.id == bindparam("wanted"))
_SETTLE = _UPDATE.where(CALLS.c.lease == bindparam("held"))
_SETTLE_OPEN = _SETTLE.where((CALLS.c.state == "sending") | (CALLS.c.state == "unknown"))
_BIND = insert(KEYS)
_UNBIND = delete(KEYS).where(KEYS.c.digest == bindparam("wanted"))


@dataclass(frozen=True, slots=True)
class CallRows:
    """The journal at one moment of one transaction."""

    transaction: Transaction
    now: float

    @classmethod
    def reading(cls, transaction: Transaction) -> "CallRows":
        return cls(transaction, transaction.now())

    @classmethod
    def of_caller(cls, transaction: Transaction, caller_key: str) -> "CallRows":
        """Every change to a caller's calls is made under this lock, on whichever replica."""
        return cls(transaction, transaction.lock(f"caller {caller_key}"))

    @classmethod
    def of_call(cls, transaction: Transaction, call_id: str) -> "CallRows":
        owner = transaction.execute(_OWNER, {"wanted": storable(call_id)}).scalar()
        return cls.of_caller(transaction, owner or "")

    def by_id(self, call_id: str) -> JournalEntry | None:
        return self._first(_BY_ID, call_id) if _CALL_ID.fullmatch(call_id) else None

    def by_key(self, key: str) -> JournalEntry | None:
        return self._first(_BY_KEY, key)

    def last_identical(self, draft: Draft) -> JournalEntry | None:
        """A new call starts only when no identical one is open, so only the last can be."""
        return self._first(_BY_FINGERPRINT, draft.fingerprint)

    def is_last_write(self, entry: JournalEntry) -> bool:
        return self.transaction.execute(_LAST_WRITE, {"owner": entry.caller.key}).scalar() == entry.id

    def leased(self, caller_key: str, lease: str) -> str | None:
        return self.transaction.execute(_LEASED, {"owner": caller_key, "held": lease}).scalar()

    def waiting_until(self, caller_key: str) -> list[float]:
        """When each of the caller's waiting calls expires."""
        return list(self.transaction.execute(_WAITING, {"owner": caller_key, "now": self.now}).scalars())

    def next_position(self, caller_key: str) -> int:
        return int(self.transaction.execute(_LAST_POSITION, {"owner": caller_key}).scalar() or 0) + 1

    def matching(
        self, state: CallState | None, equal: Mapping[str, str | None], limit: int | None
    ) -> list[JournalEntry]:
        """The newest first, without their frozen requests and results, which may be large."""
        query = _LISTED.where(*(CALLS.c[name] == storable(value) for name, value in equal.items() if value))
        if state:
            # Only open calls change with time, so the index can find the candidates.
            query = query.where(stored_as(state, *OPEN), STATE_NOW.in_([state]))
        rows = self.transaction.execute(query.order_by(CALLS.c.updated_at.desc()).limit(limit), {"now": self.now})
        return [entry_of(row) for row in rows]

    def add(self, draft: Draft, state: CallState, **values: Any) -> None:
        position = self.next_position(draft.caller.key)
        start = {"state": state, "position": position, "created_at": self.now, "updated_at": self.now}
        blank = {"summary": "", "approver": "", "comment": ""}
        self.transaction.execute(_INSERT, columns_of(draft) | start | blank | values)

    def move(self, call_id: str, state: CallState, **values: Any) -> JournalEntry:
        self.transaction.execute(_UPDATE, {"wanted": call_id, "state": state, "updated_at": self.now, **values})
        return self.require(call_id)

    def settle(self, call_id: str, lease: str, state: CallState, *, overrule: bool, **values: Any) -> None:
        """Ends the attempt that holds the lease. Only with `overrule` does it change a call that is already closed."""
        ended = {"state": state, "updated_at": self.now, "deadline": self.now, "lease": None}
        statement = _SETTLE if overrule else _SETTLE_OPEN
        self.transaction.execute(statement, {"wanted": call_id, "held": lease, **ended, **values})

    def bind(self, key: str, call_id: str) -> None:
        self.transaction.execute(_BIND, {"digest": key, "call_id": call_id})

    def unbind(self, key: str) -> None:
        self.transaction.execute(_UNBIND, {"wanted": key})

    def require(self, call_id: str) -> JournalEntry:
        return entry_of(self.transaction.execute(_BY_ID, {"wanted": call_id, "now": self.now}).one())

    def _first(self, query: Executable, wanted: str) -> JournalEntry | None:
        row = self.transaction.execute(query, {"wanted": wanted, "now": self.now}).first()
        return None if row is None else entry_of(row)
