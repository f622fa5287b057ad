"""The rules for a tool's pins. A new one narrows only if a caller could have sent whatever it sends."""

import re
from collections.abc import Iterator

from adapter.catalog.overrides.pins import field_at
from adapter.model.values import Json, JsonObject
from adapter.policy.rules.pins import fill_alike
from adapter.policy.users import PERSONAL_CLAIMS
from adapter.review.diff.findings import DiffFinding, Novelty, PinRemoved, PinSet
from adapter.review.diff.pair import LockPair, ToolPair
from adapter.review.diff.rules.arguments import directions_between
from adapter.review.diff.rules.schemas import callers_schema, definitions_of, reading_schemas
from adapter.review.lock.definitions import PROSE
from adapter.review.lock.types import NEVER, LockedPin, LockedTool
from adapter.schema import merge
from adapter.schema.lookalike_names import plain, readings
from adapter.schema.lookup import fits

_KINDS: dict[Novelty, str] = {
    "nothing": "pin-added",
    "argument": "argument-added",
    "value": "constraint-loosened",
    "unknown": "constraint-changed",
    "approvers": "constraint-changed",
}
_PLAIN_KEYWORDS = PROSE | {
    "type",
    "properties",
    "required",
    "additionalProperties",
    "items",
    "minItems",
    "maxItems",
    "$defs",
}


def pin_findings(pair: LockPair, tool: ToolPair) -> Iterator[DiffFinding]:
    """What a pin of both entries must fit is compared with the arguments."""
    old, new = tool.old, tool.new
    for argument in sorted(old.pins.keys() | new.pins.keys()) if tool.differences.at("pins") else ():
        before, after = old.pins.get(argument), new.pins.get(argument)
        tool.differences.within("pins", argument).claim_keys(("claim", "value", *["fits"] * (not before or not after)))
        if before and not after:
            caller_chooses = field_at(callers_schema(new, pair.new), argument) is not None
            fact = PinRemoved(argument, before, caller_chooses, bool(new.unpinned))
            yield DiffFinding("pin-removed", fact, tool.name)
        elif after and not before:
            with reading_schemas(tool.former):
                novelty = _novelty(argument, after, pair, tool)
            if novelty == "nothing" and _vouches_for_a_claim(after, pair, tool):
                novelty = "approvers"
            yield DiffFinding(_KINDS[novelty], PinSet(argument, None, after, novelty), tool.name)
        elif before and after and not fill_alike(before, after):
            yield DiffFinding("pin-changed", PinSet(argument, before, after), tool.name)


def was_held(path: str, pin: LockedPin, old: LockedTool) -> bool:
    """Whether another pin or an omission kept callers from writing this, or a field inside its value."""
    sent_as = old.parameters[path].name if path in old.parameters else None
    written = (path, sent_as or path, *_keys_in(pin.value))
    parts = (part for name in written for part in (name, *re.findall(r"[^][.]+", name)))
    names = {reading for part in parts for reading in readings(part)}
    others = [name for name, other in (*old.pins.items(), *old.bound.items()) if not fill_alike(other, pin)]
    return path not in old.free and any(plain(name) in names for name in (*old.barred, *others))


def _novelty(path: str, pin: LockedPin, pair: LockPair, tool: ToolPair) -> Novelty:
    """What a new pin sends that no caller could."""
    schema = callers_schema(tool.old, pair.old)
    if (offered := field_at(schema, path)) is None or was_held(path, pin, tool.old):
        return "argument"
    is_inside = path not in tool.old.arguments
    if is_inside and any(each.get("readOnly") for each in (offered, *_parents(schema, path))):
        return "argument"  # It was dropped from a call.
    if pin.claim is None:
        directions = set() if fits(schema, path, pin.value) else {"widens"}
    elif is_inside and pin.fits is None:
        directions = {"review"}
    else:
        before = tool.old.arguments.get(path, {key: value for key, value in offered.items() if key != "$defs"})
        directions = {*directions_between(before, pin.fits or {}, path, pair, tool)}
    if "widens" in directions:
        return "value"
    return "unknown" if "review" in directions or (is_inside and not _has_plain_parents(schema, path)) else "nothing"


def _vouches_for_a_claim(pin: LockedPin, pair: LockPair, tool: ToolPair) -> bool:
    """Nobody may approve for a tenant claim that is not one value, unless the tool pins it and it fits."""
    if pin.claim in (None, *PERSONAL_CLAIMS, *(each.claim for each in tool.old.pins.values())):
        return False
    schema = pin.fits or {}
    types = merge.types(schema, definitions_of(schema, pair.new))
    return (tool.old.approval or NEVER).can_ask and not (types and types <= {"string", "integer", "null"})


def _has_plain_parents(schema: JsonObject, path: str) -> bool:
    """A field is filled after its parents are checked, so a rule across their fields no longer sees it."""
    parents = _parents(schema, path)
    return all(each.keys() <= _PLAIN_KEYWORDS for parent in parents for each in (parent, parent.get("items", {})))


def _parents(schema: JsonObject, path: str) -> list[JsonObject]:
    return [field_at(schema, path[:end]) or {} for end, character in enumerate(path) if character == "."]


def _keys_in(value: Json) -> Iterator[str]:
    if isinstance(value, dict):
        yield from value
        value = list(value.values())
    for item in value if isinstance(value, list) else ():
        yield from _keys_in(item)
