"""The rules for who may reach which tool."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from adapter.model.route import Audience
from adapter.model.values import RISKS
from adapter.policy.globs import glob_matches
from adapter.policy.rules.audience import within
from adapter.review.diff.change import twin
from adapter.review.diff.findings import CallersLost, CallersReplaced, DiffFinding, GlobsChanged, ToolClosed, ToolOpened
from adapter.review.diff.pair import LockPair
from adapter.review.diff.rules.approval import loosenings
from adapter.review.lock.to_text import as_data
from adapter.review.lock.types import LockedRoute
from adapter.review.lock.yaml_writer import inline

_OF_ACCESS = frozenset(
    twin(kind, widens=widens) for kind in ("tool-added", "callers-widened") for widens in (True, False)
)


@dataclass(slots=True)
class _Opening:
    """All that a route's grants open to one audience."""

    to: Audience
    tools: set[str] = field(default_factory=set)


def access_findings(pair: LockPair) -> Iterator[DiffFinding]:
    _claim_in_grants(pair, "to", "source", "tools")
    pair.entries.claim("tools")
    # A tool that is gone may have left its name to another.
    renamed = {name: f"{name} (former)" for name in pair.old.tools.keys() & pair.new.tools.keys()} | pair.kept
    old, new = _openings(pair.old.head, renamed), _openings(pair.new.head)
    for opening, before, tools in _only_in(new, old):
        if before:
            yield DiffFinding("callers-widened", CallersReplaced(tools, before.to, opening.to))
            continue
        for name in tools:
            entry = pair.new.tools[name].value
            yield DiffFinding("tool-added", ToolOpened(entry, opening.to), name, RISKS.index(entry.risk))
    for opening, after, tools in _only_in(old, new):
        if after is None:
            yield from (DiffFinding("tool-removed", ToolClosed(opening.to), name) for name in tools)
        elif within(after.to, opening.to):
            yield DiffFinding("callers-narrowed", CallersReplaced(tools, opening.to, after.to))
        else:
            yield DiffFinding("callers-narrowed", CallersLost(tools, opening.to))
    for name in sorted(pair.new.tools.keys() - pair.kept.values()):
        yield from loosenings(name, pair.new.tools[name].value)


def glob_findings(pair: LockPair, found: list[DiffFinding]) -> list[DiffFinding]:
    """Globs whose change opens or closes nothing today, but will as the spec grows. `found` has what does today."""
    old, new = pair.old.head, pair.new.head
    moved = {side.scope for t in pair.changed_tools if t.old.scope != t.new.scope for side in (t.old, t.new)}
    findings = []
    for widens, wider, narrower in ((True, new, old), (False, old, new)):
        kind = twin("rule-widened", widens=widens)
        tools = [finding.tool or "" for finding in found if finding.kind == twin("tool-added", widens=widens)]
        undenied = _beyond(set(narrower.deny), set(wider.deny))
        if globs := [glob for glob in undenied if not any(glob_matches(glob, name) for name in tools)]:
            findings.append(DiffFinding(kind, GlobsChanged("deny", globs, added=not widens)))
        allowed = _beyond(_allowed(wider), _allowed(narrower))
        if not tools and (globs := [glob for glob in allowed if not any(glob_matches(glob, s) for s in moved)]):
            findings.append(DiffFinding(kind, GlobsChanged("allow", globs, added=widens)))
    pair.head.claim("deny")
    # The globs of all grants are compared as one set, which shows nothing of a glob that moves to another grant.
    if findings or moved or any(finding.kind in _OF_ACCESS for finding in found):
        _claim_in_grants(pair, "allow")
    return findings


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


def _allowed(head: LockedRoute) -> set[str]:
    return {glob for grant in head.grants for glob in grant.allow}


def _beyond(globs: set[str], others: set[str]) -> list[str]:
    return sorted(glob for glob in globs - others if not any(glob_matches(other, glob) for other in others))
