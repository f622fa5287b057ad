"""How one route is used, counted from its audit rows."""

from collections import Counter
from dataclasses import dataclass, field

from adapter.model.audit import AuditRow
from adapter.policy.route import Route

WINDOW = 300.0
"""A call follows from the caller's searches of the last five minutes."""
MAX_EXAMPLES = 1000
"""The distinct texts kept of each kind, since callers choose them."""

ERROR_KINDS = {
    "unknown_tool": "unknown_tool",
    "wrong_call_tool": "bad_arguments",
    "invalid_arguments": "bad_arguments",
    "idempotency_conflict": "bad_arguments",
    "forbidden": "refused",
    "insufficient_scope": "refused",
    "rate_limited": "refused",
    "approval_rejected": "refused",
    "approval_expired": "refused",
    "upstream_error": "upstream",
    "unavailable": "upstream",
    "outcome_unknown": "upstream",
}
"""Other outcomes, such as a wait for approval, are no errors."""


@dataclass(slots=True)
class _Search:
    time: float
    query: str
    hits: frozenset[str]
    followed: bool = False


@dataclass(slots=True)
class _Session:
    searches: list[_Search] = field(default_factory=list)
    called: set[str] = field(default_factory=set)
    """Since the last search. Calling a tool again says nothing new about search."""
    surface: int | None = None


@dataclass(slots=True)
class Usage:
    route: Route
    searches: int = 0
    lexical: int = 0
    search_bytes: int = 0
    calls: int = 0
    used: Counter[str] = field(default_factory=Counter)
    found: Counter[str] = field(default_factory=Counter)
    """Tools called after a search that had them among its hits."""
    missed: Counter[str] = field(default_factory=Counter)
    missed_by: dict[str, str] = field(default_factory=dict)
    """For each missed tool, the latest query that missed it."""
    empty: int = 0
    abandoned: int = 0
    """Searches with hits of which none was called."""
    dead_ends: Counter[str] = field(default_factory=Counter)
    errors: dict[str, Counter[str]] = field(default_factory=lambda: {kind: Counter() for kind in ERROR_KINDS.values()})
    """By kind, then by tool."""
    locks: dict[str, float] = field(default_factory=dict)
    """When each lock was first served."""
    surface_changes: int = 0
    """How often a caller's number of tools differed from that at their previous search."""
    _sessions: dict[tuple[str, str], _Session] = field(default_factory=dict)

    def add(self, row: AuditRow) -> None:
        """Rows must come oldest first."""
        if row.kind not in ("search", "call"):
            return
        if row.lock:
            self.locks.setdefault(row.lock, row.time)
        session = self._sessions.setdefault((row.subject, row.client), _Session())
        self._expire(session, row.time - WINDOW)
        if row.kind == "call":
            self._add_call(row, session)
        elif row.outcome == "ok":
            self._add_search(row, session)

    def finish(self, now: float) -> None:
        """A search of the last minutes may still be followed, so it is not yet counted as abandoned."""
        for session in self._sessions.values():
            self._expire(session, now - WINDOW)

    def _add_search(self, row: AuditRow, session: _Session) -> None:
        self.searches += 1
        self.lexical += row.details.get("mode") == "lexical"
        self.search_bytes += row.details.get("bytes", 0)
        self.surface_changes += session.surface not in (None, row.details.get("surface"))
        session.surface = row.details.get("surface")
        if row.details.get("overview"):
            return
        search = _Search(row.time, str(row.arguments.get("query", ""))[:100], frozenset(row.details.get("hits", ())))
        session.searches.append(search)
        session.called.clear()
        if not search.hits:
            self.empty += 1
            _count(self.dead_ends, search.query)

    def _add_call(self, row: AuditRow, session: _Session) -> None:
        self.calls += 1
        if kind := ERROR_KINDS.get(row.outcome):
            _count(self.errors[kind], row.tool)
        if row.tool not in self.route.tools or row.outcome == "unknown_tool":
            return
        self.used[row.tool] += 1
        if row.tool in session.called:
            return
        session.called.add(row.tool)
        having = [search for search in session.searches if row.tool in search.hits]
        for search in having:
            search.followed = True
        if having:
            self.found[row.tool] += 1
        elif session.searches and self._needs_search(row.tool):
            self.missed[row.tool] += 1
            self.missed_by[row.tool] = session.searches[-1].query

    def _needs_search(self, tool: str) -> bool:
        listed = self.route.active == "all" or tool in self.route.active
        return not listed and self.route.tools[tool].exposure == "model"

    def _expire(self, session: _Session, before: float) -> None:
        while session.searches and session.searches[0].time < before:
            search = session.searches.pop(0)
            if search.hits and not search.followed:
                self.abandoned += 1
                _count(self.dead_ends, search.query)


def _count(counter: Counter[str], text: str) -> None:
    counter[text if text in counter or len(counter) < MAX_EXAMPLES else "(others)"] += 1
