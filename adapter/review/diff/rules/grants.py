"""The rules for who may reach which tool."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from adapter.model.route import Audience
from adapter.model.values import RISKS
from adapter.policy.globs import glob_matches
from adapter.policy.rules.audience import within
from adapter.review.diff.change import twin
from adapter.review.diff.findings import CallersLost, CallersReplaced, DiffFinding, GlobsChanged, ToolClosed, ToolOpened
from adapter.review.diff.pair import LockPair
from adapter.review.diff.rules.approval import loosenings
from adapter.review.diff.rules.limits import terms_findings, ways_of
from adapter.review.diff.rules.secrets import SecretFields
from adapter.review.lock.to_text import as_data
from adapter.review.lock.types import LockedRoute
from adapter.review.lock.yaml_writer import inline


@dataclass(slots=True)
class _Opening:
    """All that a route's grants open to one audience."""

    to: Audience
    tools: set[str] = field(default_factory=set)


def access_findings(pair: LockPair, secrets: SecretFields) -> Iterator[DiffFinding]:
    _claim_in_grants(pair, "to", "source", "read", "tools", "limits", "until")
    pair.entries.claim("tools")
    # A tool that is gone may have left its name to another.
    renamed = {name: f"{name} (former)" for name in pair.old.tools.keys() & pair.new.tools.keys()} | pair.kept
    old, new = _openings(pair.old.head, renamed), _openings(pair.new.head)
    ways = ways_of(pair.new.head)
    for opening, before, tools in _only_in(new, old):
        if before:
            yield DiffFinding("callers-widened", CallersReplaced(tools, before.to, opening.to))
            continue
        for name in tools:
            entry = pair.new.tools[name].value
            terms = [each for to, each in ways[name] if to == opening.to]
            hidden = pair.new.head.never_return.get(entry.source, ())
            fact = ToolOpened(entry, opening.to, secrets.of(name, entry, pair.new), hidden, terms)
            yield DiffFinding("tool-added", fact, name, RISKS.index(entry.risk))
    for opening, after, tools in _only_in(old, new):
        if after is None:
            yield from (DiffFinding("tool-removed", ToolClosed(opening.to), name) for name in tools)
        elif within(after.to, opening.to):
            yield DiffFinding("callers-narrowed", CallersReplaced(tools, opening.to, after.to))
        else:
            yield DiffFinding("callers-narrowed", CallersLost(tools, opening.to))
    yield from terms_findings(pair)
    for name in sorted(pair.new.tools.keys() - pair.kept.values()):
        yield from loosenings(name, pair.new.tools[name].value)


def glob_findings(pair: LockPair, found: list[DiffFinding]) -> Iterator[DiffFinding]:
    """Globs whose change opens or closes nothing today, but will as the spec grows. `found` has what does today."""
    pair.head.claim("deny")
    _claim_in_grants(pair, "allow")
    moved = {side.scope for t in pair.changed_tools if t.old.scope != t.new.scope for side in (t.old, t.new)}
    for widens, wider, narrower in ((True, pair.new, pair.old), (False, pair.old, pair.new)):
        kind, tools = twin("rule-widened", widens=widens), _tools_in(found, widens=widens)
        undenied = _beyond(narrower.head.deny, wider.head.deny)
        if globs := [glob for glob in undenied if not any(glob_matches(glob, name) for name in tools)]:
            yield DiffFinding(kind, GlobsChanged("deny", globs, added=not widens))
        for grant in wider.head.grants:
            rivals = [g for g in narrower.head.grants if g.source == grant.source and within(grant.to, g.to)]
            # The exact scope of a tool that moved only follows that tool.
            if globs := _beyond(set(grant.allow) - moved, [glob for rival in rivals for glob in rival.allow]):
                names = (name for name in grant.tools if (name if widens else pair.kept.get(name, name)) in tools)
                scopes = {wider.tools[name].value.scope for name in names if name in wider.tools}
                if globs := [glob for glob in globs if not any(glob_matches(glob, scope) for scope in scopes)]:
                    yield DiffFinding(kind, GlobsChanged("allow", globs, added=widens, to=grant.to))


def _tools_in(found: list[DiffFinding], *, widens: bool) -> set[str]:
    """Those that some callers gain, or lose."""
    kinds = {twin(kind, widens=widens) for kind in ("tool-added", "callers-widened")}
    return {
        name
        for each in found
        if each.kind in kinds
        for name in (each.fact.tools if isinstance(each.fact, CallersReplaced | CallersLost) else [each.tool or ""])
    }


def _claim_in_grants(pair: LockPair, *keys: str) -> None:
    for index in range(max(len(pair.old.head.grants), len(pair.new.head.grants))):
        for key in keys:
            pair.head.claim("grants", index, key)


def _openings(head: LockedRoute, renamed: Mapping[str, str] = {}) -> dict[str, _Opening]:
    """By the text of the audience."""
    found: dict[str, _Opening] = {}
    for grant in head.grants:
        opening = found.setdefault(inline(as_data(grant.to)), _Opening(grant.to))
        opening.tools.update(renamed.get(name, name) for name in grant.tools)
    return found


def _only_in(
    side: dict[str, _Opening], other: dict[str, _Opening]
) -> Iterator[tuple[_Opening, _Opening | None, list[str]]]:
    """The tools that an audience has on one side only, with the grant that the other side has in its place."""
    replaced = [opening for key, opening in other.items() if key not in side]
    for key, opening in side.items():
        tools = opening.tools - (other[key].tools if key in other else set())
        for wider_key, wider in other.items():
            if tools and within(opening.to, wider.to):  # A tool that moved here from a wider audience is no gain.
                tools -= wider.tools - (side[wider_key].tools if wider_key in side else set())
        if key not in other and replaced:
            nearest = max(replaced, key=lambda candidate: len(candidate.tools & tools))
            if shared := tools & nearest.tools:
                yield opening, nearest, sorted(shared)
                tools -= shared
        yield opening, None, sorted(tools)


def _beyond(globs: Iterable[str], others: Collection[str]) -> list[str]:
    return sorted(glob for glob in globs if not any(glob_matches(other, glob) for other in others))
