"""The rules for the names that a pin or an omission binds throughout a call, and the paths that are free of them."""

import re
from collections.abc import Collection, Iterator

from adapter.policy.rules.pins import fill_alike
from adapter.review.diff.change import twin
from adapter.review.diff.findings import ArgumentChanged, BarredChanged, BoundChanged, DiffFinding, FreeChanged
from adapter.review.diff.pair import LockPair, ToolPair
from adapter.review.diff.rules.pins import was_held
from adapter.review.diff.rules.schemas import inner_schemas, takes_any_key
from adapter.review.lock.file import Lock
from adapter.review.lock.types import LockedPin, LockedTool
from adapter.schema.lookalike_names import plain

_PARTS = re.compile(r"[\[\].:]")


def bound_name_findings(pair: LockPair, tool: ToolPair) -> Iterator[DiffFinding]:
    """A lock lists a name only while a caller could write it, so it also goes with the last place for it."""
    old, new = tool.old, tool.new
    for name in sorted(old.bound.keys() | new.bound.keys()) if tool.differences.at("bound") else ():
        tool.differences.within("bound", name).claim_keys(("claim", "value"))
        if kind := _bound_kind(name, pair, tool):
            yield DiffFinding(kind, BoundChanged(name, old.bound.get(name), new.bound.get(name)), tool.name)
    tool.differences.claim_keys(("barred", "free"))
    if lost := [name for name in old.barred if name not in new.barred and _has_a_place(name, new, pair.new)]:
        yield DiffFinding("argument-added", BarredChanged(lost, barred=False), tool.name)
    if gained := [name for name in new.barred if name not in old.barred and _was_writable(name, pair, old)]:
        yield DiffFinding("argument-removed", BarredChanged(gained, barred=True), tool.name)
    # A field that is refused cannot be required, wherever the schema has it.
    for field in _required_as(new.barred if set(old.free) - set(new.free) else gained, new, pair.new):
        yield DiffFinding("constraint-loosened", ArgumentChanged(field, "dropped"), tool.name)
    for widens, wider, narrower in ((True, new, old), (False, old, new)):
        if paths := [path for path in wider.free if path not in narrower.free]:
            tool.differences.claim("reason")
            yield DiffFinding(twin("pin-removed", widens=widens), FreeChanged(paths, new.reason), tool.name)


def _bound_kind(name: str, pair: LockPair, tool: ToolPair) -> str | None:
    """None where nothing changes, or where the pin of the same name has the finding."""
    old, new = tool.old, tool.new
    before, after = old.bound.get(name), new.bound.get(name)
    follows_its_pin = (not before or _is_pinned(name, before, old)) and (not after or _is_pinned(name, after, new))
    if follows_its_pin or (before and after and fill_alike(before, after)):
        return None
    if after is None:
        return "pin-removed" if _has_a_place(name, new, pair.new) else None
    if before or was_held(name, after, old):
        return "pin-changed"
    return "pin-added" if _was_writable(name, pair, old) else None


def _was_writable(name: str, pair: LockPair, old: LockedTool) -> bool:
    """Under a lock of rules 1 a name is held without being listed."""
    return not pair.is_upgrade and _has_a_place(name, old, pair.old)


def _is_pinned(name: str, pin: LockedPin, tool: LockedTool) -> bool:
    return name in tool.pins and fill_alike(tool.pins[name], pin)


def _required_as(names: Collection[str], tool: LockedTool, lock: Lock) -> list[str]:
    """The required arguments and fields that spell one of these names. A path's variables are always needed."""
    if not names:
        return []
    root, *inner = inner_schemas(tool, lock)
    fields = {key: key for schema in inner for key in schema.get("required", ())}
    for argument in root["required"]:
        if (parameter := tool.parameters.get(argument)) is None or parameter.place != "path":
            fields |= {argument: argument, (parameter and parameter.name) or argument: argument}
    barred = {plain(name.rpartition(".")[2]) for name in names}
    return sorted({field for key, field in fields.items() if barred & {*map(plain, (key, *_PARTS.split(key)))}})


def _has_a_place(name: str, tool: LockedTool, lock: Lock) -> bool:
    """False only where it is certain that no call can hold this name."""
    if tool.body and (tool.open or "patch" in tool.body.media_type):
        return True
    schemas = inner_schemas(tool, lock)
    keys = [key for schema in schemas for key in (*schema.get("properties", ()), *schema.get("required", ()))]
    keys += [each.name for argument, each in tool.parameters.items() if each.name and argument in tool.arguments]
    spelt, last = set(map(plain, keys)), plain(name.rpartition(".")[2])
    is_patch = {"op", "path"} <= spelt  # Its values name fields.
    return is_patch or any(last in key for key in spelt) or any(map(takes_any_key, schemas))
