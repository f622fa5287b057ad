"""Compares two argument schemas by the values that they accept. Only a certain narrowing is called one."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from adapter.model.values import Json, JsonObject, same_value
from adapter.review.diff.change import KINDS, Direction, twin
from adapter.review.diff.findings import (
    ArgumentChanged,
    DiffFinding,
    KeywordChanged,
    KeywordTouched,
    OptionsChanged,
    PatternUnenforced,
    SchemaFact,
    Strictness,
    Treatment,
    UndeclaredChanged,
)
from adapter.review.diff.pair import LockPair, ToolPair
from adapter.review.diff.rules.constraints import CONSTRAINTS, Constraint, options
from adapter.review.diff.rules.schemas import (
    BRANCHES,
    definitions_of,
    is_composed,
    is_free_form,
    needed,
    read_only,
    reading_schemas,
    resolved,
    typed,
    unwrapped,
    writable,
)
from adapter.review.lock.definitions import PROSE
from adapter.review.lock.types import LockedTool
from adapter.schema import merge
from adapter.schema.patterns import usable_pattern

_STRUCTURE = {"properties", "required", "additionalProperties", "items", *BRANCHES}
_KNOWN = _STRUCTURE.union(*(constraint.keywords for constraint in CONSTRAINTS))


class _Place(NamedTuple):
    path: str = ""
    composed: bool = False
    """Other branches may declare the same fields, so removing one here may leave it unconstrained."""
    merged: bool = False
    """Under an `allOf`. Where its branches' types conflict the validator picks one, so a new type may accept more."""
    argument: str | None = None
    """The one that it is in."""

    @property
    def dotted(self) -> str:
        """As a policy writes it."""
        return self.path.replace("[]", "")

    def inside(self, step: str) -> "_Place":
        path = f"{self.path}.{step}" if self.path and step != "[]" else self.path + step
        return self._replace(path=path, argument=step if self.argument is None else self.argument)


def argument_findings(pair: LockPair, tool: ToolPair) -> list[DiffFinding]:
    comparison = _SchemaComparison(pair, tool)
    with reading_schemas(tool.former):
        found = list(comparison.changes(_schema(tool.old), _schema(tool.new), _Place()))
    # Every keyword was compared, so what gave no finding accepts the same.
    tool.differences.claim_keys(("arguments", "required", "constraints"))
    for argument in tool.old.pins.keys() & tool.new.pins.keys():
        tool.differences.claim("pins", argument, "fits")
    return found


def directions_between(old: Json, new: Json, argument: str, pair: LockPair, tool: ToolPair) -> set[Direction]:
    """Of two schemas of one argument, apart from their prose."""
    found = _SchemaComparison(pair, tool).changes(old, new, _Place().inside(argument))
    return {KINDS[each.kind] for each in found if each.kind != "description-changed"}


def _schema(tool: LockedTool) -> JsonObject:
    # A pin fills even a read-only field, which has no schema left to fit.
    unchecked: JsonObject = {path: {} for path, pin in tool.pins.items() if pin.fits == {"readOnly": True}}
    return {**tool.constraints, "properties": tool.schemas | unchecked, "required": list(tool.required)}


class _SchemaComparison:
    def __init__(self, pair: LockPair, tool: ToolPair) -> None:
        self.pair, self.tool, self.entry = pair, tool.name, tool.new
        self.apart = tool.old.pins.keys() ^ tool.new.pins.keys()
        """The paths that only one of the two entries pins, which are reported as pins."""
        self.flattened: set[int] = set()
        self.waiting: deque[tuple[Json, Json, _Place]] = deque()
        self.seen: dict[tuple[int, int, bool, bool, bool], Json] = {}

    def changes(self, old: Json, new: Json, top: _Place) -> Iterator[DiffFinding]:
        """Breadth first, so that a shared definition is reported at its shortest path."""
        self.waiting.append((old, new, top))
        while self.waiting:
            before, after, place = self.waiting.popleft()
            key = id(before), id(after), place.composed, place.merged, self.is_open(place)
            if before is False or after is False:
                if before is not after:
                    kind = twin("constraint-loosened", widens=before is False)
                    yield self.treated(kind, place, "accepted" if before is False else "refused")
            elif not self.same(before, after) and (key not in self.seen or before is True or after is True):
                self.seen[key] = before, after  # Kept, so that their ids are not used again.
                yield from self.node(resolved(before, self.pair.old), resolved(after, self.pair.new), place)

    def node(self, old: JsonObject, new: JsonObject, place: _Place) -> Iterator[DiffFinding]:
        if not (place.merged or place.composed) and any((key in old) != (key in new) for key in BRANCHES):
            old, new = unwrapped(old, self.pair.old), unwrapped(new, self.pair.new)
            # Pinning or omitting a field inside an `allOf` merges it. Once only, because a merged schema can recur.
            if "allOf" in old and "allOf" not in new and id(new.get("properties")) not in self.flattened:
                self.flattened.add(id(new.get("properties")))
                old = merge.merged(old, definitions_of(old, self.pair.old))
        composed, merged = is_composed(old) or is_composed(new), "allOf" in old or "allOf" in new
        place = place._replace(composed=place.composed or composed, merged=place.merged or merged)
        if not place.merged:
            old, new = typed(old), typed(new)
        for constraint in CONSTRAINTS:
            yield from self.constraint(constraint, old, new, place)
        yield from self.properties(old, new, place)
        yield from self.undeclared(old, new, place)
        self.waiting.append((old.get("items", True), new.get("items", True), place.inside("[]")))
        for keyword in BRANCHES:
            yield from self.branches(keyword, old.get(keyword, []), new.get(keyword, []), place)
        for keyword in sorted((old.keys() | new.keys()) - _KNOWN):
            if (keyword in old) != (keyword in new) or not self.same(old[keyword], new[keyword]):
                kind = "description-changed" if keyword in PROSE else "constraint-changed"
                before, after = old.get(keyword), new.get(keyword)
                if same_value(before, after):
                    yield self.found(kind, KeywordTouched(place.path, keyword))
                else:
                    yield self.found(kind, KeywordChanged(place.path, keyword, before, after))

    def constraint(
        self, constraint: Constraint, old: JsonObject, new: JsonObject, place: _Place
    ) -> Iterator[DiffFinding]:
        before, after = ({key: side[key] for key in constraint.keywords if key in side} for side in (old, new))
        if same_value(before, after):
            return
        looser, tighter = not constraint.covers(before, after), not constraint.covers(after, before)
        # Two patterns cannot be ordered. Any other exchange accepts something new for certain.
        certain = not (tighter and "pattern" in after) if looser else tighter and not (place.merged and "type" in after)
        if "pattern" in after and usable_pattern(after["pattern"]) is None:
            yield self.found("constraint-changed", PatternUnenforced(place.path, after["pattern"]))
            return
        kind = twin("constraint-loosened", widens=looser) if certain else "constraint-changed"
        effect: Strictness | None = None if looser == tighter else "looser" if looser else "tighter"
        was, now = options(before), options(after)
        if was is not None and now is not None and (looser or tighter):
            values = [now[text] for text in now if text not in was] or [was[text] for text in was if text not in now]
            yield self.found(kind, OptionsChanged(place.path, values, accepted=looser))
        elif len(keywords := before.keys() | after.keys()) == 1:
            (key,) = keywords
            yield self.found(kind, KeywordChanged(place.path, key, old.get(key), new.get(key), effect))
        else:
            yield self.found(kind, KeywordChanged(place.path, None, before or None, after or None, effect))

    def properties(self, old: JsonObject, new: JsonObject, place: _Place) -> Iterator[DiffFinding]:
        if self.apart:
            old, new = (self.unpinned_part(side, place) for side in (old, new))
        before, after, required = writable(old), writable(new), needed(new)
        dropped = (needed(old) - required) & (before.keys() - after.keys())
        takes_others = self.others(new, place) is not False
        for name in sorted(read_only(old) - new.get("properties", {}).keys()) if takes_others or place.composed else ():
            yield self.treated("constraint-loosened", place.inside(name), "undropped")
        for name in sorted(read_only(new) - old.get("properties", {}).keys()) if place.composed else ():
            yield self.treated("constraint-changed", place.inside(name), "refused")  # Another branch may need it.
        for name in sorted(before.keys() | after.keys()):
            if name not in before:
                yield self.treated("argument-added", place.inside(name), "accepted")
            elif name in after:
                self.waiting.append((before[name], after[name], place.inside(name)))
            elif name in dropped:  # A call without it is another request, such as a purge with no filter.
                yield self.treated("constraint-loosened", place.inside(name), "dropped")
            elif name in required or (takes_others and not self.withholds(new, name, place)):
                yield self.treated("constraint-loosened", place.inside(name), "unchecked")
            else:
                kind = "constraint-changed" if place.composed else "argument-removed"
                yield self.treated(kind, place.inside(name), "refused")
        for name in sorted(required - needed(old) - (after.keys() - before.keys())):  # A new one is reported already.
            # To require a field is also to declare it.
            kind = "constraint-tightened" if name in after else "constraint-changed"
            yield self.treated(kind, place.inside(name), "required")
        for name in sorted(needed(old) - required - dropped):
            # What holds a pinned field is made for the pin, and so is always sent.
            if not any(path.startswith(f"{place.inside(name).dotted}.") for path in self.entry.pins):
                yield self.treated("constraint-loosened", place.inside(name), "optional")

    def unpinned_part(self, schema: JsonObject, place: _Place) -> JsonObject:
        names = {*schema.get("properties", ()), *schema.get("required", ())}
        if not (apart := {name for name in names if place.inside(name).dotted in self.apart}):
            return schema
        return schema | {
            "properties": {name: each for name, each in schema.get("properties", {}).items() if name not in apart},
            "required": [name for name in schema.get("required", ()) if name not in apart],
            "additionalProperties": self.others(schema, place),
        }

    def undeclared(self, old: JsonObject, new: JsonObject, place: _Place) -> Iterator[DiffFinding]:
        before, after = self.others(old, place), self.others(new, place)
        said = [side.get("additionalProperties") for side in (old, new)]
        if before is False and after is not False:
            yield self.found("constraint-loosened", UndeclaredChanged(place.path, accepted=True))
        elif after is False and before is not False:
            # Another branch may keep the object open, and then nothing checks those fields any more.
            kind = "constraint-changed" if place.composed else "constraint-tightened"
            yield self.found(kind, UndeclaredChanged(place.path, accepted=False))
        elif place.composed and not same_value(*said) and not all(isinstance(each, dict) for each in said):
            yield self.found("constraint-changed", KeywordChanged(place.path, "additionalProperties", *said))
        else:
            self.waiting.append((before, after, place.inside("*")))

    def others(self, schema: JsonObject, place: _Place) -> Json:
        """What an undeclared field must fit. Declaring a field closes an object, unless `open` opens the body."""
        said = schema.get("additionalProperties")
        if self.is_open(place):
            return said or True
        if self.entry.open and place.path and not schema.get("properties"):
            return said or True  # In a parameter of an open tool, only a declared field closes an object.
        is_open = "patternProperties" in schema or (bool(place.path) and not schema.get("properties"))
        return is_open if said is None else said

    def is_open(self, place: _Place) -> bool:
        return self.entry.open and place.argument not in self.entry.parameters

    def withholds(self, schema: JsonObject, name: str, place: _Place) -> bool:
        """Whether a field is kept out of an object that takes undeclared ones."""
        if name in read_only(schema):
            return True
        if not place.path:
            return name in (self.entry.reserved or ())
        return not self.entry.free and not {name, place.inside(name).dotted}.isdisjoint(self.entry.barred)

    def branches(self, keyword: str, old: list[Json], new: list[Json], place: _Place) -> Iterator[DiffFinding]:
        gone = [branch for branch in old if not any(self.same(branch, other) for other in new)]
        come = [branch for branch in new if not any(self.same(other, branch) for other in old)]
        if keyword == "allOf" and not (gone or come) and not self.same(old, new):
            # The first of two types or defaults stands.
            yield self.found("constraint-changed", KeywordChanged(place.path, keyword, old, new))
        if len(gone) == len(come):
            self.waiting += [(before, after, place) for before, after in zip(gone, come, strict=True)]
            return
        if not new or (come if keyword != "allOf" and old else gone):
            kind = "constraint-loosened"
        elif place.merged or not old or any(is_free_form(resolved(b, self.pair.new)) for b in new):
            kind = "constraint-changed"  # A branch also declares fields, and so opens or closes the others.
        else:
            kind = "constraint-tightened"
        yield self.found(kind, KeywordChanged(place.path, keyword, gone or None, come or None))

    def same(self, old: Json, new: Json) -> bool:
        return old == new and same_value(old, new) and not self.refers_to_a_change(new)

    def refers_to_a_change(self, node: Json) -> bool:
        if isinstance(node, dict):
            name = node.get("$ref")
            return (isinstance(name, str) and name in self.pair.touched) or self.refers_to_a_change([*node.values()])
        return isinstance(node, list) and any(map(self.refers_to_a_change, node))

    def treated(self, kind: str, place: _Place, now: Treatment) -> DiffFinding:
        return self.found(kind, ArgumentChanged(place.path, now))

    def found(self, kind: str, fact: SchemaFact) -> DiffFinding:
        return DiffFinding(kind, fact, self.tool)
