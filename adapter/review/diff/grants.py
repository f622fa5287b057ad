"""Compares who may reach which tool, and who may approve."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

from adapter.model.values import Json, JsonObject
from adapter.policy.globs import glob_matches
from adapter.review.diff.change import Graded, code, codes, twin
from adapter.review.lock.yaml_writer import inline


@dataclass(slots=True)
class Opening:
    """All that a route's grants open to one audience."""

    to: Json
    tools: set[str] = field(default_factory=set)


def openings(head: JsonObject, renamed: Mapping[str, str] = {}) -> dict[str, Opening]:
    found: dict[str, Opening] = {}
    for grant in head.get("grants", []):
        opening = found.setdefault(inline(grant["to"]), Opening(grant["to"]))
        opening.tools.update(renamed.get(name, name) for name in grant["tools"])
    return found


def grant_changes(
    old: dict[str, Opening], new: dict[str, Opening], about: Callable[[str], tuple[str, int]]
) -> Iterator[Graded]:
    """`about` gives the words that introduce a newly opened tool, and their weight."""
    for opening, before, tools in _only_in(new, old):
        if before:
            yield Graded(
                "callers-widened", f"now opens {codes(tools)} to {who(opening.to)}; before, to {who(before.to)}"
            )
            continue
        for name in tools:
            words, weight = about(name)
            yield Graded("tool-added", f"now opens {code(name)} ({words}) to {who(opening.to)}", name, weight)
    for opening, after, tools in _only_in(old, new):
        if after:
            predicate = f"no longer opens {codes(tools)} to {who(opening.to)}"
            if _within(after.to, opening.to):
                predicate = f"now opens {codes(tools)} only to {who(after.to)}; before, to {who(opening.to)}"
            yield Graded("callers-narrowed", predicate)
            continue
        for name in tools:
            yield Graded("tool-removed", f"no longer opens {code(name)} to {who(opening.to)}", name)


def rule_changes(old: JsonObject, new: JsonObject, found: list[Graded], moved: set[str]) -> Iterator[Graded]:
    """Globs whose change opens or closes nothing today, but will as the spec grows. `moved` has changed scopes."""
    for widens, wider, narrower in ((True, new, old), (False, old, new)):
        tools = [f.tool or "" for f in found if f.kind == twin("tool-added", widens=widens)]
        undenied = _beyond(set(narrower.get("deny", [])), set(wider.get("deny", [])))
        if globs := [glob for glob in undenied if not any(glob_matches(glob, name) for name in tools)]:
            predicate = f"{'no longer' if widens else 'now'} denies {codes(globs)}, which changes no tool today"
            yield Graded(twin("rule-widened", widens=widens), predicate)
        allowed = _beyond(_allowed(wider), _allowed(narrower))
        if not tools and (globs := [glob for glob in allowed if not any(glob_matches(glob, s) for s in moved)]):
            predicate = f"{'now' if widens else 'no longer'} allows {codes(globs)}, which changes no tool today"
            yield Graded(twin("rule-widened", widens=widens), predicate)


def approver_changes(old: Json, new: Json, *, tightened: bool) -> Iterator[Graded]:
    """None is a route without approvers. `tightened` says that some call now waits that did not."""
    if inline(old) == inline(new):
        return
    if new is None:
        yield Graded("approvers-narrowed", "no longer has approvers")
    elif old is None:
        # These approvers only let through what went unasked before, or tools that are reported as new.
        kind = twin("approvers-widened", widens=not tightened)
        yield Graded(kind, f"now takes approvals from {who(new)}")
    else:
        kind = twin("approvers-widened", widens=not _within(new, old))
        yield Graded(kind, f"now takes approvals from {who(new)}; before, from {who(old)}")


def who(audience: Json) -> str:
    if audience == "anyone":
        return "anyone"
    scopes = audience.get("scopes", [])
    conditions = [f"scope{'s' * (len(scopes) > 1)} {', '.join(map(code, scopes))}"] if scopes else []
    conditions += [
        f"{code(name)} = {' or '.join(map(code, values))}" for name, values in audience.get("claims", {}).items()
    ]
    callers = f"callers with {' and '.join(conditions)}" if conditions else "all callers"
    return f"{audience['rollout']:g}% of {callers}" if "rollout" in audience else callers


def _only_in(
    side: dict[str, Opening], other: dict[str, Opening]
) -> Iterator[tuple[Opening, Opening | None, list[str]]]:
    """The tools that an audience has on one side only, with the grant that the other side has in its place."""
    replaced = [opening for key, opening in other.items() if key not in side]
    for key, opening in side.items():
        tools = opening.tools - (other[key].tools if key in other else set())
        for wider_key, wider in other.items():
            if tools and _within(opening.to, wider.to):  # A tool that moved here from a wider audience is no gain.
                tools -= wider.tools - (side[wider_key].tools if wider_key in side else set())
        if key not in other and replaced:
            nearest = max(replaced, key=lambda candidate: len(candidate.tools & tools))
            if shared := tools & nearest.tools:
                yield opening, nearest, sorted(shared)
                tools -= shared
        yield opening, None, sorted(tools)


def _within(inner: Json, outer: Json) -> bool:
    """Whether every token that meets the first audience meets the second."""
    inner, outer = ({} if audience == "anyone" else audience for audience in (inner, outer))
    claims = inner.get("claims", {})
    return (
        set(inner.get("scopes", [])) >= set(outer.get("scopes", []))
        and inner.get("rollout", 100) <= outer.get("rollout", 100)
        and all(
            name in claims and set(map(inline, claims[name])) <= set(map(inline, values))
            for name, values in outer.get("claims", {}).items()
        )
    )


def _allowed(head: JsonObject) -> set[str]:
    return {glob for grant in head.get("grants", []) for glob in grant["allow"]}


def _beyond(globs: set[str], others: set[str]) -> list[str]:
    return sorted(glob for glob in globs - others if not any(glob_matches(other, glob) for other in others))
