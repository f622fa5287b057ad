"""Compares two argument schemas by the values that they accept. Only a certain narrowing is called one."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from adapter.model.values import Json, JsonObject, same_value
from adapter.review.diff.change import Graded, code, codes, from_to, twin
from adapter.review.diff.constraints import CONSTRAINTS, PROSE, Constraint, options
from adapter.review.diff.pair import LockPair
from adapter.review.lock.file import Lock

_BRANCHES = ("allOf", "anyOf", "oneOf")
_STRUCTURE = {"properties", "required", "additionalProperties", "items", *_BRANCHES}
_SCALARS = ("string", "number", "integer", "boolean", "null")
_KNOWN = _STRUCTURE.union(*(constraint.keywords for constraint in CONSTRAINTS))


class _Place(NamedTuple):
    path: str = ""
    composed: bool = False
    """Other branches may declare the same fields, so removing one here may leave it unconstrained."""
    merged: bool = False
    """Under an `allOf`. Where its branches' types conflict the validator picks one, so a new type may accept more."""

    def inside(self, step: str) -> "_Place":
        return self._replace(path=f"{self.path}.{step}" if self.path and step != "[]" else self.path + step)


class ArgumentDiff:
    def __init__(self, pair: LockPair, tool: str, *, is_open: bool) -> None:
        self.pair, self.tool, self.is_open = pair, tool, is_open
        self.waiting: deque[tuple[Json, Json, _Place]] = deque()
        self.seen: dict[tuple[int, int, bool, bool], Json] = {}

    def changes(self, old: JsonObject, new: JsonObject) -> Iterator[Graded]:
        """Breadth first, so that a shared definition is reported at its shortest path."""
        self.waiting.append((old, new, _Place()))
        while self.waiting:
            before, after, place = self.waiting.popleft()
            key = id(before), id(after), place.composed, place.merged
            if before is False or after is False:
                if before is not after:
                    verb = "now accepts" if before is False else "no longer accepts"
                    yield self.found(twin("constraint-loosened", widens=before is False), f"{verb} {self.at(place)}")
            elif not self.same(before, after) and (key not in self.seen or before is True or after is True):
                self.seen[key] = before, after  # Kept, so that their ids are not used again.
                yield from self.node(_resolved(before, self.pair.old), _resolved(after, self.pair.new), place)

    def node(self, old: JsonObject, new: JsonObject, place: _Place) -> Iterator[Graded]:
        if not (place.merged or place.composed) and any((key in old) != (key in new) for key in _BRANCHES):
            old, new = _unwrapped(old, self.pair.old), _unwrapped(new, self.pair.new)
        composed, merged = _is_composed(old) or _is_composed(new), "allOf" in old or "allOf" in new
        place = _Place(place.path, place.composed or composed, place.merged or merged)
        if not place.merged:
            old, new = _typed(old), _typed(new)
        for constraint in CONSTRAINTS:
            yield from self.constraint(constraint, old, new, place)
        yield from self.properties(old, new, place)
        yield from self.undeclared(old, new, place)
        self.waiting.append((old.get("items", True), new.get("items", True), place.inside("[]")))
        for keyword in _BRANCHES:
            yield from self.branches(keyword, old.get(keyword, []), new.get(keyword, []), place)
        for keyword in sorted((old.keys() | new.keys()) - _KNOWN):
            if (keyword in old) != (keyword in new) or not self.same(old[keyword], new[keyword]):
                kind = "description-changed" if keyword in PROSE else "constraint-changed"
                how = (
                    ""
                    if same_value(old.get(keyword), new.get(keyword))
                    else from_to(old.get(keyword), new.get(keyword))
                )
                yield self.found(kind, f"changes the {code(keyword)} of {self.at(place)} {how}".rstrip())

    def constraint(self, constraint: Constraint, old: JsonObject, new: JsonObject, place: _Place) -> Iterator[Graded]:
        before, after = ({key: side[key] for key in constraint.keywords if key in side} for side in (old, new))
        if same_value(before, after):
            return
        looser, tighter = not constraint.covers(before, after), not constraint.covers(after, before)
        # Two patterns cannot be ordered. Any other exchange accepts something new for certain.
        certain = not (tighter and "pattern" in after) if looser else tighter and not (place.merged and "type" in after)
        kind = twin("constraint-loosened", widens=looser) if certain else "constraint-changed"
        verb = "changes" if looser == tighter else "loosens" if looser else "tightens"
        was, now = options(before), options(after)
        if was is not None and now is not None and (looser or tighter):
            values = [now[text] for text in now if text not in was] or [was[text] for text in was if text not in now]
            yield self.found(kind, f"{'now' if looser else 'no longer'} accepts {codes(values)} for {self.at(place)}")
        elif len(keywords := before.keys() | after.keys()) == 1:
            (key,) = keywords
            yield self.found(kind, f"{verb} the {code(key)} of {self.at(place)} {from_to(old.get(key), new.get(key))}")
        else:
            yield self.found(kind, f"{verb} {self.at(place)} {from_to(before or None, after or None)}")

    def properties(self, old: JsonObject, new: JsonObject, place: _Place) -> Iterator[Graded]:
        before, after = _writable(old), _writable(new)
        if self.is_open or _others(new, place) is not False:
            for name in sorted(old.get("properties", {}).keys() - before.keys() - new.get("properties", {}).keys()):
                yield self.found("constraint-loosened", f"no longer drops {self.at(place.inside(name))}")
        for name in sorted(before.keys() | after.keys()):
            if name not in before:
                yield self.found("argument-added", f"now accepts {self.at(place.inside(name))}")
            elif name in after:
                self.waiting.append((before[name], after[name], place.inside(name)))
            elif self.is_open or _others(new, place) is not False or "patternProperties" in new:
                yield self.found("constraint-loosened", f"no longer checks {self.at(place.inside(name))}")
            else:
                kind = "constraint-changed" if place.composed else "argument-removed"
                yield self.found(kind, f"no longer accepts {self.at(place.inside(name))}")
        needed = _needed(new)
        for name in sorted(_needed(old) ^ needed):
            # A new argument is reported already, and so is one that is gone from the schema altogether.
            if (name in before) == (name in after) or (name in before and name in new.get("properties", {})):
                # To require a field is also to declare it.
                declares = name in needed and name not in after
                kind = "constraint-changed" if declares else twin("constraint-loosened", widens=name not in needed)
                yield self.found(
                    kind, f"{'now' if name in needed else 'no longer'} needs {self.at(place.inside(name))}"
                )

    def undeclared(self, old: JsonObject, new: JsonObject, place: _Place) -> Iterator[Graded]:
        before, after = _others(old, place), _others(new, place)
        said = [side.get("additionalProperties") for side in (old, new)]
        if (before is False) != (after is False):
            verb = "now accepts" if before is False else "no longer accepts"
            kind = twin("constraint-loosened", widens=before is False)
            yield self.found(kind, f"{verb} undeclared fields in {self.at(place)}")
        elif (said[0] is None) != (said[1] is None) and (place.composed or self.is_open):
            yield self.found(
                "constraint-changed", f"changes the `additionalProperties` of {self.at(place)} {from_to(*said)}"
            )
        else:
            self.waiting.append((before, after, place.inside("*")))

    def branches(self, keyword: str, old: list[Json], new: list[Json], place: _Place) -> Iterator[Graded]:
        gone = [branch for branch in old if not any(self.same(branch, other) for other in new)]
        come = [branch for branch in new if not any(self.same(other, branch) for other in old)]
        if len(gone) == len(come):
            self.waiting += [(before, after, place) for before, after in zip(gone, come, strict=True)]
            return
        if not new or (come if keyword != "allOf" and old else gone):
            kind = "constraint-loosened"
        elif keyword == "allOf" or not old or any(_is_free_form(_resolved(b, self.pair.new)) for b in new):
            kind = "constraint-changed"  # A branch also declares fields, and so opens or closes the others.
        else:
            kind = "constraint-tightened"
        yield self.found(kind, f"changes the {code(keyword)} of {self.at(place)} {from_to(gone or None, come or None)}")

    def same(self, old: Json, new: Json) -> bool:
        return old == new and same_value(old, new) and not self.refers_to_a_change(new)

    def refers_to_a_change(self, node: Json) -> bool:
        if isinstance(node, dict):
            name = node.get("$ref")
            return (isinstance(name, str) and name in self.pair.touched) or self.refers_to_a_change([*node.values()])
        return isinstance(node, list) and any(map(self.refers_to_a_change, node))

    def at(self, place: _Place) -> str:
        return f"{code(place.path)} in {code(self.tool)}" if place.path else f"the arguments of {code(self.tool)}"

    def found(self, kind: str, predicate: str) -> Graded:
        return Graded(kind, predicate, self.tool)


def _resolved(schema: Json, lock: Lock) -> JsonObject:
    followed = set()
    while isinstance(schema, dict) and isinstance(name := schema.get("$ref"), str) and name not in followed:
        followed.add(name)
        beside = {key: value for key, value in schema.items() if key != "$ref"}
        target = lock.definitions[name].data
        if not isinstance(target, dict) or not beside.keys() <= PROSE:
            return {**beside, "allOf": [target, *beside.get("allOf", [])]}
        schema = {**target, **beside}
    return schema if isinstance(schema, dict) else {}


def _unwrapped(schema: JsonObject, lock: Lock) -> JsonObject:
    """As one schema, where `allOf` or `anyOf` only wraps a scalar, lets it be null or lists bare types."""
    keywords = schema.keys() - PROSE
    if keywords != {"anyOf"} and (keywords != {"allOf"} or len(schema["allOf"]) != 1):
        return schema
    branches = [_resolved(branch, lock) for branch in schema[keywords.pop()]]
    if not branches or not all(branch.get("type") in _SCALARS for branch in branches):
        return schema
    first, *others = sorted(branches, key=len, reverse=True)
    binds_null = not first.keys().isdisjoint(("enum", "const", "not", "if", *_BRANCHES))
    if len(first) > 1 and others and (binds_null or others != [{"type": "null"}]):
        return schema
    types = sorted({branch["type"] for branch in branches})
    return {**first, **{key: schema[key] for key in schema.keys() & PROSE}, "type": types if others else types[0]}


def _typed(schema: JsonObject) -> JsonObject:
    """With the type that the validator infers."""
    implied = "object" if "properties" in schema else "array" if "items" in schema else None
    return {"type": implied, **schema} if implied and "anyOf" not in schema else schema


def _writable(schema: JsonObject) -> JsonObject:
    """Read-only fields are dropped from a call."""
    return {name: field for name, field in schema.get("properties", {}).items() if field != {"readOnly": True}}


def _needed(schema: JsonObject) -> set[str]:
    return set(schema.get("required", [])) - (set(schema.get("properties", {})) - set(_writable(schema)))


def _others(schema: JsonObject, place: _Place) -> Json:
    """What an undeclared field must fit. Declaring a field closes an object, and the arguments are always closed."""
    return schema.get("additionalProperties", bool(place.path) and not schema.get("properties"))


def _is_composed(schema: JsonObject) -> bool:
    branches = [branch for keyword in _BRANCHES for branch in schema.get(keyword, []) if branch != {"type": "null"}]
    return len(branches) + ("properties" in schema or "items" in schema) > 1


def _is_free_form(schema: JsonObject) -> bool:
    return not schema.get("properties") and schema.get("type") not in _SCALARS
