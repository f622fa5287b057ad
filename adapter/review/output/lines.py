"""Changes as the lines that a person reads. One edit that reaches many tools or routes is one line."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cache

from adapter.review.diff.change import Change
from adapter.review.diff.findings import (
    DiffFinding,
    KeywordChanged,
    OptionsChanged,
    PinRemoved,
    PinSet,
    SchemaFact,
    UnpinnedChanged,
)
from adapter.review.diff.words.quoting import code, codes
from adapter.review.diff.words.sentences import predicate

MAX_CLAUSES = 4


@dataclass(frozen=True)
class Line:
    changes: Sequence[Change]

    def text(self, *, whole: bool) -> str:
        """Unless it is `whole`, it names only the first few tools, routes and paths."""
        if len(self.changes) == 1:
            return self.changes[0].message
        clauses = list(self._clauses().values())
        said = [_clause(clause, whole=whole) for clause in (clauses if whole else clauses[:MAX_CLAUSES])]
        rest = sum(len(changes) for clause in clauses[len(said) :] for changes in clause)
        return "; ".join(said) + f"; and {rest:,} more" * bool(rest)

    def _clauses(self) -> dict[Hashable, list[list[Change]]]:
        """Those at one path are one clause for a route, and for every other route that has the same tools there."""
        by_route: dict[tuple[str, str | None], list[Change]] = {}
        for change in self.changes:
            by_route.setdefault((change.route, getattr(change.finding.fact, "path", None)), []).append(change)
        clauses: dict[Hashable, list[list[Change]]] = {}
        for (_, path), changes in by_route.items():
            clauses.setdefault((path, *(change.tool for change in changes)), []).append(changes)
        return clauses


def lines_of(changes: Sequence[Change]) -> list[Line]:
    """In the order of their first changes."""
    alike: dict[Hashable, list[Change]] = {}
    edit_of = cache(_shared_edit)  # Routes share their findings.
    for change in changes:
        edit = edit_of(change.finding) or (change.tool, change.message.removeprefix(change.route))
        alike.setdefault((change.kind, edit), []).append(change)
    return list(map(Line, alike.values()))


def routes_of(changes: Sequence[Change]) -> str:
    routes = sorted({change.route for change in changes})
    return codes(routes) if len(routes) <= 4 else f"{len(routes):,} routes"


def _shared_edit(finding: DiffFinding) -> Hashable:
    """A lock writes a small schema out in each tool, so an edit is known by what it does and not by its schema."""
    fact = finding.fact
    if isinstance(fact, PinSet | PinRemoved | UnpinnedChanged):  # A source's pin reaches each of its tools.
        return predicate(finding, "tools")
    if isinstance(fact, SchemaFact):
        # A schema of one value, such as an enum, may serve fields of several names.
        field = "" if isinstance(fact, OptionsChanged | KeywordChanged) else (fact.path or "").rpartition(".")[2]
        return type(fact).__name__, field, repr(fact[1:])
    return None


def _clause(by_route: list[list[Change]], *, whole: bool) -> str:
    changes, others = by_route[0], [each[0] for each in by_route[1:]]
    tools = [change.tool for change in changes if change.tool]
    named = ", ".join(map(code, tools)) if whole else codes(tools)
    routes = ", ".join(code(change.route) for change in others) if whole else routes_of(others)
    return f"{changes[0].route} {predicate(changes[0].finding, named)}" + f" (also in {routes})" * bool(others)
