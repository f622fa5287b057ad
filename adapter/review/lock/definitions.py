"""Argument schemas and response shapes as a lock writes them: small ones in place, large ones once, by name.

A shape is a list of its fields, or the name of a definition. A field is its name, or `{name: shape}` when it has
fields of its own. `*` stands for any other key of a map, and `**` for everything that is not declared.
"""

import re
from collections.abc import Callable, Hashable
from functools import lru_cache, partial
from math import inf

from adapter.model.operation import Shape
from adapter.model.values import Json, JsonObject
from adapter.review.lock.file import Lock, LockEntry
from adapter.review.lock.from_text import misfit
from adapter.review.lock.types import WrittenShape
from adapter.review.lock.yaml_writer import inline

OTHERS, ANYTHING = "*", "**"
DEFS = "#/$defs/"
PROSE = frozenset({"description", "title", "examples", "example", "default", "deprecated", "$comment"})
"""The keywords that constrain nothing, but that a model reads."""

_SMALL_SCHEMA = 24
"""In values."""
_SMALL_SHAPE = 10
"""In fields."""
_MAX_NESTING = 3
_SEQUENCE = (list, tuple)
_KEY_ORDER = {"type": "", "description": "\x7f"}


class RestoredSchema(dict[str, Json]):
    """A definition out of a lock. It stays one, though it may have become small when its own small parts moved in."""


def field_key(name: str) -> str:
    return f"\\{name}" if name.startswith(("*", "\\")) else name


def field_name(key: str) -> str:
    return key.removeprefix("\\")


def fields_of(shape: WrittenShape, lock: Lock) -> dict[str, WrittenShape]:
    """By key, each with its own shape, which is empty for a plain value. Raises DamagedLock."""
    written = lock.definition(shape) if isinstance(shape, str) else shape
    if not isinstance(written, _SEQUENCE):
        raise misfit(shape if isinstance(shape, str) else "response")
    fields: dict[str, WrittenShape] = {}
    for field in written:
        if isinstance(field, str):
            fields[field] = ()
        elif isinstance(field, dict):
            fields |= field
        else:
            raise misfit(shape if isinstance(shape, str) else "response")
    return fields


class Definitions:
    """One for all routes, so that each definition is written once. `uses` collects the names that a value refers to."""

    def __init__(self) -> None:
        self.entries: dict[str, LockEntry[Json]] = {}
        self._names: dict[Hashable, str] = {}
        self._taken: set[str] = set()
        self._waiting: list[tuple[str, Callable[[set[str]], Json]]] = []

    def schema(self, node: Json, source: str, defs: JsonObject, uses: set[str]) -> Json:
        if not isinstance(node, dict):
            return [self.schema(item, source, defs, uses) for item in node] if isinstance(node, _SEQUENCE) else node
        target = _target(node, defs)
        is_restored = target is not None and isinstance(defs[target], RestoredSchema)
        if target is not None and not is_restored and _schema_room(defs[target], defs, _SMALL_SCHEMA) >= 0:
            beside = {key: value for key, value in node.items() if key != "$ref"}
            if beside.keys() <= PROSE:
                return self.schema(defs[target] | beside, source, defs, uses)
        written = {
            key: item if isinstance(item := node[key], str) else self.schema(item, source, defs, uses)
            for key in sorted(node, key=_key_order)
        }
        if isinstance(required := written.get("required"), list):
            required.sort(key=str)
        if isinstance(options := written.get("enum"), list):
            options.sort(key=_option_order)
        if target is not None:
            write = partial(self.schema, defs[target], source, defs)
            written["$ref"] = self._define((source, target, is_restored), f"{source}/in/", target, write, uses)
        return written

    def shape(self, shape: Shape, source: str, place: str, uses: set[str], nesting: int = 0) -> WrittenShape:
        """`place` names the shape if the spec does not, and it nests too deeply to stay where it is."""
        if (not shape.name and nesting < _MAX_NESTING) or _shape_room(shape, _SMALL_SHAPE) >= 0:
            return self._fields(shape, source, place, uses, nesting)
        name = shape.name or place
        return self._define(shape, f"{source}/out/", name, partial(self._fields, shape, source, name), uses)

    def finish(self) -> None:
        """Writes the definitions named so far. A queue, because references chain further than the stack reaches."""
        while self._waiting:
            name, write = self._waiting.pop()
            uses: set[str] = set()
            self.entries[name] = LockEntry.of(name, write(uses), uses)

    def _fields(self, shape: Shape, source: str, place: str, uses: set[str], nesting: int = 0) -> list[Json]:
        fields = [(field_key(name), shape.fields[name]) for name in sorted(shape.fields)]
        written: list[Json] = []
        for key, inner in [*fields, (OTHERS, shape.others)] if shape.others else fields:
            if inner.fields or inner.others or inner.anything:
                written.append({key: self.shape(inner, source, f"{place}.{key}", uses, nesting + 1)})
            else:
                written.append(key)
        return [*written, ANYTHING] if shape.anything else written

    def _define(
        self, identity: Hashable, folder: str, wanted: str, write: Callable[[set[str]], Json], uses: set[str]
    ) -> str:
        if (name := self._names.get(identity)) is None:
            name = wanted = folder + re.sub(r"[^A-Za-z0-9._\u4e00-\u9fa5-]", "_", wanted)[:200]
            number = 1
            while name in self._taken:
                name = f"{wanted}-{(number := number + 1)}"
            self._names[identity] = name
            self._taken.add(name)
            self._waiting.append((name, write))
        uses.add(name)
        return name


@lru_cache(maxsize=4096)
def _key_order(key: str) -> tuple[str, str]:
    return _KEY_ORDER.get(key, key), key


def _option_order(value: Json) -> tuple[float, str]:
    return (value, "") if type(value) in (int, float) else (inf, inline(value))


def _target(node: JsonObject, defs: JsonObject) -> str | None:
    reference = node.get("$ref")
    return name if isinstance(reference, str) and (name := reference.removeprefix(DEFS)) in defs else None


def _schema_room(node: Json, defs: JsonObject, room: int) -> int:
    """What is left of `room` with the schema written out. Below zero the count stops, so a cycle ends too."""
    if isinstance(node, dict):
        target = _target(node, defs)
        node = [*node.values()] if target is None else [defs[target], *node.values()]
    room -= 1
    for item in node if isinstance(node, list) else ():
        if room < 0:
            break
        room = _schema_room(item, defs, room)
    return room


def _shape_room(shape: Shape, room: int) -> int:
    room -= len(shape.fields) + bool(shape.others)
    for inner in (*shape.fields.values(), shape.others) if room >= 0 else ():
        if inner and (room := _shape_room(inner, room)) < 0:
            break
    return room
