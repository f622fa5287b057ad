"""Compares the response fields that a model may see."""

from collections import deque
from collections.abc import Iterator

from adapter.model.values import Json, JsonObject
from adapter.review.diff.change import Graded, code, codes, twin
from adapter.review.diff.pair import LockPair
from adapter.review.lock.definitions import ANYTHING, OTHERS, field_name
from adapter.review.lock.file import Lock

_MODES = {"all": "everything that the API sends", "declared": "every field that the spec declares"}
_BREADTH = {"all": 2, "declared": 1}


def response_changes(pair: LockPair, tool: str, old: JsonObject, new: JsonObject) -> Iterator[Graded]:
    before, after = (_BREADTH.get(str(entry["returns"]), 0) for entry in (old, new))
    if before != after:
        was, now = (_MODES.get(str(entry["returns"]), "only listed fields") for entry in (old, new))
        predicate = f"now returns {now} through {code(tool)}; before, {was}"
        yield Graded(twin("field-added", widens=after > before), predicate, tool, 1)
    for what in _gained(new, pair.new, old, pair.old, pair.touched):
        yield Graded("field-added", f"can now read {what} through {code(tool)}", tool)
    for what in _gained(old, pair.old, new, pair.new, pair.touched):
        yield Graded("field-removed", f"can no longer read {what} through {code(tool)}", tool)


def _gained(entry: JsonObject, lock: Lock, other: JsonObject, other_lock: Lock, touched: set[str]) -> Iterator[str]:
    """What the first entry lets through and the second does not."""
    same_rule = entry["returns"] == other["returns"]
    if other["returns"] == "all" and not same_rule:
        return
    if entry["returns"] == "declared" and entry.get("response") == [] and other.get("response") != []:
        yield "a plain value"
    listed = [] if same_rule else _listed(entry)
    yield from (code(path) for path in listed if not _passes(path, other, other_lock))
    for path, inside in _only_in(entry, lock, other, other_lock, touched):
        if not any(_under(longer, path) for longer in listed):
            yield f"{code(path)} (with {codes(inside)})" if inside else code(path)


def _listed(entry: JsonObject) -> list[str]:
    return entry["returns"] if isinstance(entry["returns"], list) else []


def _under(path: str, outer: str) -> bool:
    return path == outer or path.startswith(f"{outer}.")


def _passes(path: str, entry: JsonObject, lock: Lock) -> bool:
    """Whether all that a listed path lets through gets through this entry too."""
    if entry["returns"] != "declared":
        return any(_under(path, outer) for outer in _listed(entry))
    fields = _fields(entry.get("response", []), lock)
    for step in path.split("."):
        if ANYTHING in fields:
            return True
        if step not in fields and OTHERS not in fields:
            return False
        fields = _fields(fields.get(step, fields.get(OTHERS)), lock)
    return not fields or ANYTHING in fields


def _only_in(
    entry: JsonObject, lock: Lock, other: JsonObject, other_lock: Lock, touched: set[str]
) -> Iterator[tuple[str, list[str]]]:
    """The declared fields that only the first entry has, each at its shortest path, with the fields inside it."""
    waiting = deque([(entry.get("response", []), other.get("response", []), "")])
    seen = set()
    while waiting:
        shape, other_shape, path = waiting.popleft()
        pair = tuple(side if isinstance(side, str) else id(side) for side in (shape, other_shape))
        if pair in seen or (shape == other_shape and isinstance(shape, str) and shape not in touched):
            continue
        seen.add(pair)
        fields, others = _fields(shape, lock), _fields(other_shape, other_lock)
        for key, inner in fields.items():
            if key in others:
                if inner:
                    waiting.append((inner, others[key], f"{path}{field_name(key)}."))
            # A listed path lets all of an object through, declared or not, but not an object in place of a scalar.
            elif key != ANYTHING or entry["returns"] == "declared" or (entry["returns"] != "all" and not others):
                yield path + field_name(key), [field_name(name) for name in _fields(inner, lock) if name != ANYTHING]
        if OTHERS in fields:  # A field that is no longer named now has the shape of the map's values.
            waiting += [(fields[OTHERS], others[key], f"{path}{key}.") for key in others if key not in fields]


def _fields(shape: Json, lock: Lock) -> JsonObject:
    fields: JsonObject = {}
    for field in lock.definitions[shape].data if isinstance(shape, str) else shape:
        fields |= {field: ()} if isinstance(field, str) else field
    return fields
