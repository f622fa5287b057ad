"""Reads and writes the journal's rows. Statements are built once, because that costs more than running them."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from itertools import groupby
from math import inf
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Double,
    Executable,
    Integer,
    Select,
    Text,
    asc,
    bindparam,
    case,
    desc,
    func,
    insert,
    null,
    select,
    tuple_,
    union_all,
    update,
)

from adapter.model.numbers import is_number
from adapter.model.values import Json, JsonObject, digest
from adapter.store.journal.entry import Draft, JournalEntry, columns_of, entry_of
from adapter.store.journal.states import OPEN, REPLAY_WINDOW, STATE_NOW, CallState, stored_as
from adapter.store.journal.submission import Submission
from adapter.store.tables import CALLS
from adapter.store.text import storable, to_json
from adapter.store.transaction import Transaction

_CALL_ID = re.compile(r"[0-9a-f-]{36}")

ENTRIES = select(CALLS, STATE_NOW.label("state_now"))
_LISTED = ENTRIES.with_only_columns(
    *(
        null().label(column.name) if column.name in ("frozen", "result") else column
        for column in ENTRIES.selected_columns
    )
)
_BY_ID = ENTRIES.where(CALLS.c.id == bindparam("wanted"))
_OWNER = select(CALLS.c.owner).where(CALLS.c.id == bindparam("wanted"))
_OWN = CALLS.c.owner == bindparam("own")
# Each is a query of its own, with its index. Joined by OR, they would read all of a busy owner's recent calls.
# `usual.py` must look for the same.
_GIVEN = bindparam("given", type_=CALLS.c.asked.type), bindparam("given_earlier", type_=CALLS.c.asked.type)
_ALIKE = (
    *(_OWN & (CALLS.c.asked == given) for given in _GIVEN),
    _OWN & CALLS.c.asked.is_(None),
    *((CALLS.c.fingerprint == bindparam(sent)) & CALLS.c.asked.not_in(_GIVEN) for sent in ("sent", "sent_earlier")),
)
_OPEN_ALIKE = union_all(*(_LISTED.where(alike, stored_as(*OPEN)) for alike in _ALIKE))
_JUST_DONE = stored_as("done") & (CALLS.c.updated_at > bindparam("since"))
_DONE_ALIKE = union_all(*(ENTRIES.where(alike, _JUST_DONE) for alike in _ALIKE))
_LATER_WRITES = _LISTED.where(_OWN, CALLS.c.position > bindparam("after"), CALLS.c.risk != "read")
_WAITING = _LISTED.where(_OWN, stored_as("waiting"))
_OF_ROUTE = _LISTED.where(CALLS.c.route == bindparam("of_route"))
_PAST = tuple_(bindparam("past", type_=Double), bindparam("past_id", type_=Text))
_STILL_WAITING = _OF_ROUTE.where(
    stored_as("waiting"), CALLS.c.expires_at > bindparam("now"), tuple_(CALLS.c.created_at, CALLS.c.id) > _PAST
)
# Of the results, only a refusal is read: it is small, and says why the call failed.
_REFUSAL = case((stored_as("failed"), CALLS.c.result)).label("result")
_DECIDED = _OF_ROUTE.with_only_columns(
    *(_REFUSAL if column.name == "result" else column for column in _OF_ROUTE.selected_columns)
).where(CALLS.c.decided_at.is_not(None), tuple_(CALLS.c.decided_at, CALLS.c.id) < _PAST)
_NAMES = bindparam("tenant_names", type_=Text)
_IN_TENANT = (CALLS.c.tenant_names == _NAMES) & (CALLS.c.tenant == bindparam("tenant"))
# Under other tenant claims, or none. An index serves `<` and `>`, but not `!=`.
_FILED_OTHERWISE = (
    CALLS.c.tenant_names < _NAMES,
    CALLS.c.tenant_names > _NAMES,
    CALLS.c.tenant_names.is_(None) & CALLS.c.tenant.is_(None),
)


def _page(parts: Iterable[Select[Any]], *order: ColumnElement[Any]) -> Executable:
    """Each part is cut by itself, or PostgreSQL would read the whole of it for every page."""
    most = bindparam("most", type_=Integer)
    return (
        union_all(*(part.order_by(*order).limit(most).subquery().select() for part in parts))
        .order_by(*order)
        .limit(most)
    )


def _waiting_page(calls: Select[Any]) -> Executable:
    return _page(map(calls.where, (_IN_TENANT, *_FILED_OTHERWISE)), asc("created_at"), asc("id"))


_WAITING_IN_TENANT = _waiting_page(_STILL_WAITING)
_LAST_POSITION = select(func.max(CALLS.c.position)).where(_OWN)
_INSERT = insert(CALLS)
_UPDATE = update(CALLS).where(CALLS.c.id == bindparam("wanted"))
_UPDATE_UNLESS_VOID = _UPDATE.where(CALLS.c.voided.is_(None))
_SETTLE = _UPDATE.where(CALLS.c.lease == bindparam("held"))
_SETTLE_OPEN = _SETTLE.where(stored_as("sending", "unknown"))
_LEASED = select(CALLS.c.id, CALLS.c.unsent).where(
    _OWN, stored_as("sending", "unknown"), CALLS.c.lease == bindparam("held")
)


@dataclass(frozen=True, slots=True)
class CallRows:
    """The journal at one moment of one transaction."""

    transaction: Transaction
    now: float

    @classmethod
    def reading(cls, transaction: Transaction) -> "CallRows":
        return cls(transaction, transaction.now())

    @classmethod
    def of_owner(cls, transaction: Transaction, owner: str) -> "CallRows":
        """Every change to an owner's calls but voiding is made under this lock, on whichever replica."""
        return cls(transaction, transaction.lock(owner_lock(owner)))

    @classmethod
    def of_call(cls, transaction: Transaction, call_id: str) -> "CallRows":
        owner = transaction.execute(_OWNER, {"wanted": storable(call_id)}).scalar()
        return cls.of_owner(transaction, owner or "")

    def by_id(self, call_id: str) -> JournalEntry | None:
        return next(self._entries(_BY_ID, wanted=call_id), None) if _CALL_ID.fullmatch(call_id) else None

    def require(self, call_id: str) -> JournalEntry:
        return entry_of(self.transaction.execute(_BY_ID, {"wanted": call_id, "now": self.now}).one())

    def open_alike(self, submission: Submission) -> list[JournalEntry]:
        """The owner's open calls that may be identical, without their frozen requests."""
        found = self._entries(_OPEN_ALIKE, **_likeness(submission))
        return [entry for entry in found if entry.state in OPEN]

    def just_done_alike(self, submission: Submission) -> list[JournalEntry]:
        """Those that succeeded within the replay window."""
        return list(self._entries(_DONE_ALIKE, since=self.now - REPLAY_WINDOW, **_likeness(submission)))

    def writes_after(self, entry: JournalEntry) -> Iterator[JournalEntry]:
        return self._entries(_LATER_WRITES, own=entry.caller.owner, after=entry.position)

    def waiting(self, owner: str) -> list[JournalEntry]:
        return [entry for entry in self._entries(_WAITING, own=owner) if entry.state == "waiting"]

    def waiting_in(
        self, route: str, tenant: JsonObject, after: JournalEntry | None, limit: int, **clues: str
    ) -> list[JournalEntry]:
        """The oldest first. Calls of other tenants may be among them, so the caller must compare the claims.

        `clues` are those of `_may_match`.
        """
        place = {"past": after.created_at, "past_id": after.id} if after else {"past": 0.0, "past_id": ""}
        query = _WAITING_IN_TENANT
        if narrower := _may_match(**clues):
            query = _waiting_page(_STILL_WAITING.where(*narrower))
        return list(self._entries(query, of_route=route, most=limit, **place, **tenant_columns(tenant)))

    def decided_in(
        self, route: str, tenant: JsonObject, after: JournalEntry | None, limit: int, **clues: str
    ) -> list[JournalEntry]:
        """As `waiting_in`, the latest decision first."""
        place = {"past": after.decided_at, "past_id": after.id} if after else {"past": inf, "past_id": ""}
        decided = _DECIDED.where(*_may_match(**clues))
        others = (decided.where(filed, *_may_have(tenant)) for filed in _FILED_OTHERWISE)
        query = _page([decided.where(_IN_TENANT), *others], desc("decided_at"), desc("id"))
        return list(self._entries(query, of_route=route, most=limit, **place, **tenant_columns(tenant)))

    def leased(self, owner: str, lease: str) -> tuple[str, CallState] | None:
        """The call that an attempt holds, and the state to go back to."""
        row = self.transaction.execute(_LEASED, {"own": owner, "held": lease}).first()
        return None if row is None else (row.id, row.unsent)

    def next_position(self, owner: str) -> int:
        return int(self.transaction.execute(_LAST_POSITION, {"own": owner}).scalar() or 0) + 1

    def matching(
        self, state: CallState | None, equal: Mapping[str, str | None], limit: int | None
    ) -> list[JournalEntry]:
        """The newest first, without their frozen requests and results, which may be large."""
        query = _LISTED.where(*(CALLS.c[name] == storable(value) for name, value in equal.items() if value))
        if state:
            # Only open calls change with time, so the index can find the candidates.
            query = query.where(stored_as(state, *OPEN), STATE_NOW.in_([state]))
        return list(self._entries(query.order_by(CALLS.c.updated_at.desc()).limit(limit)))

    def add(self, draft: Draft, state: CallState, **values: Any) -> None:
        position = self.next_position(draft.caller.owner)
        start = {"state": state, "position": position, "created_at": self.now, "updated_at": self.now}
        blank = {"summary": "", "approver": "", "comment": ""}
        self.transaction.execute(_INSERT, columns_of(draft) | start | blank | values)

    def move(self, call_id: str, state: CallState, **values: Any) -> JournalEntry:
        self.transaction.execute(_UPDATE, {"wanted": call_id, "state": state, "updated_at": self.now, **values})
        return self.require(call_id)

    def move_unless_void(self, call_id: str, state: CallState, **values: Any) -> bool:
        """Voiding takes no owner's lock, so only the update itself can tell."""
        changes = {"wanted": call_id, "state": state, "updated_at": self.now, **values}
        return self.transaction.execute(_UPDATE_UNLESS_VOID, changes).rowcount > 0

    def settle(self, call_id: str, lease: str, state: CallState, *, overrule: bool, **values: Any) -> bool:
        """Ends the attempt that holds the lease, if one does. Only `overrule` changes a call that is already closed."""
        ended = {"state": state, "updated_at": self.now, "deadline": self.now, "lease": None}
        statement = _SETTLE if overrule else _SETTLE_OPEN
        return self.transaction.execute(statement, {"wanted": call_id, "held": lease, **ended, **values}).rowcount > 0

    def _entries(self, query: Executable, **values: Any) -> Iterator[JournalEntry]:
        return map(entry_of, self.transaction.execute(query, {"now": self.now, **values}).all())


def owner_lock(owner: str) -> str:
    return f"owner {owner}"


def tenant_columns(tenant: JsonObject) -> dict[str, str]:
    """Claims that `same_value` holds equal give the same columns."""
    return {"tenant_names": digest(sorted(tenant)), "tenant": digest({name: _coarse(tenant[name]) for name in tenant})}


def _coarse(claim: Json) -> str | None:
    if is_number(claim):
        return repr(float(Decimal(claim)) + 0.0)
    return claim if isinstance(claim, str) else None


def _likeness(submission: Submission) -> dict[str, str | None]:
    draft, earlier = submission.draft, submission.earlier
    now = {"own": draft.caller.owner, "sent": draft.fingerprint, "given": draft.asked}
    return now | {"sent_earlier": earlier.sent, "given_earlier": earlier.asked}


def _may_match(tool: str = "", requester: str = "") -> list[ColumnElement[bool]]:
    """Spares reading most calls that a filter would drop. A name is only looked for anywhere in the facts."""
    # In JSON a letter beyond ASCII is an escape, whose case no database ignores.
    pieces = groupby(requester, lambda letter: letter.isascii() or letter.lower() == letter.upper())
    piece = max(("".join(letters) for is_plain, letters in pieces if is_plain), key=len, default="")
    by_tool = [CALLS.c.tool == storable(tool)] if tool else []
    return by_tool + ([CALLS.c.facts.icontains(to_json(piece)[1:-1], autoescape=True)] if piece else [])


def _may_have(claims: JsonObject) -> Iterator[ColumnElement[bool]]:
    """Only text has one spelling in JSON, so of any other value just the name is looked for."""
    for name, value in claims.items():
        yield CALLS.c.facts.contains(
            f"{to_json(name)}:{to_json(value) if isinstance(value, str) else ''}", autoescape=True
        )
