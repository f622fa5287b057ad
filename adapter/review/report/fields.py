"""The fields that `returns` and `never_return` leave of an answer, as dotted paths.

Response shapes are shared and form cycles, so their paths cannot all be spelt out. As in a lock, a large object is
written once, as a part, and the fields that hold one refer to it.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from adapter.model.capability import Capability
from adapter.model.operation import Shape
from adapter.results.never_return import NOT_JSON, NeverReturn
from adapter.review.lock.definitions import ANYTHING, OTHERS, field_key

MAX_IN_PLACE = 16
"""An object with more fields than this, at all depths, is a part."""


class FieldPath(NamedTuple):
    keys: tuple[str, ...]
    """As a lock spells them: `*` is any key of a map, and `**` anything that is not declared."""
    part: "SharedPart | None" = None

    @property
    def is_open(self) -> bool:
        return OTHERS in self.keys or ANYTHING in self.keys


@dataclass(slots=True, eq=False)
class SharedPart:
    number: int
    name: str
    is_open: bool
    """At any depth."""
    paths: list[FieldPath] = field(default_factory=list)


class VisibleFields(NamedTuple):
    paths: tuple[FieldPath, ...]
    open_at: tuple[str, ...]
    """The paths at or below which a field that is not named can get through."""


class FieldFinder:
    """One for the whole page, so that tools and routes share their parts."""

    def __init__(self, tools: Iterable[Capability]) -> None:
        self._shapes = _reached(filter(None, (tool.operation.response for tool in tools)), _inner_shapes)
        self._screens: dict[frozenset[str], _Screen] = {}
        self._parts: dict[tuple[Shape, _Screen | None], SharedPart] = {}
        self._waiting: list[tuple[SharedPart, Shape, _Screen]] = []

    @property
    def parts(self) -> list[SharedPart]:
        return sorted(self._parts.values(), key=lambda part: (part.name.casefold(), part.number))

    def visible(self, tool: Capability, never_return: NeverReturn) -> VisibleFields:
        if (names := never_return.keeps_out - {NOT_JSON}) not in self._screens:
            self._screens[names] = _Screen(never_return, self._shapes)
        screen, declared = self._screens[names], tool.operation.response or Shape()
        if isinstance(tool.returns, str):
            paths = list(self._inside((), declared, screen))
        else:
            paths = [path for listed in sorted(tool.returns) for path in self._listed(listed, declared, screen)]
        while self._waiting:  # A queue, because references chain further than the stack reaches.
            part, shape, its_screen = self._waiting.pop()
            part.paths += self._inside((), shape, its_screen)
        distinct = tuple(dict.fromkeys(paths))
        opening = (path for path in distinct if path.is_open or (path.part and path.part.is_open))
        return VisibleFields(distinct, tuple(".".join(path.keys) for path in opening))

    def _listed(self, path: str, declared: Shape, screen: "_Screen") -> Iterator[FieldPath]:
        """A list keeps an object whole, with whatever the spec does not declare in it."""
        names, shape = _follow(path, declared)
        if any(map(screen.hides, names)):
            return
        keys = tuple(map(field_key, names))
        if shape and _is_scalar(shape):
            yield FieldPath(keys)
        else:
            yield from self._inside(keys, shape or Shape(), screen)
            yield FieldPath((*keys, ANYTHING))

    def _inside(self, keys: tuple[str, ...], shape: Shape, screen: "_Screen") -> Iterator[FieldPath]:
        for key, inner in screen.members(shape):
            if _room_after(inner, MAX_IN_PLACE) < 0:
                yield FieldPath((*keys, key), self._part(inner, key, screen))
            else:
                yield from list(self._inside((*keys, key), inner, screen)) or [FieldPath((*keys, key))]
        if shape.anything:
            yield FieldPath((*keys, ANYTHING))

    def _part(self, shape: Shape, key: str, screen: "_Screen") -> SharedPart:
        identity = (shape, screen if shape in screen.changed else None)
        if identity not in self._parts:
            self._parts[identity] = SharedPart(len(self._parts) + 1, shape.name or key, shape in screen.open)
            self._waiting.append((self._parts[identity], shape, screen))
        return self._parts[identity]


def names_in(paths: Iterable[FieldPath]) -> set[str]:
    """Every name on these paths and in their parts."""
    names: set[str] = set()
    waiting, seen = list(paths), set()
    while waiting:
        keys, part = waiting.pop()
        names.update(keys)
        if part and part not in seen:
            seen.add(part)
            waiting += part.paths
    return names - {OTHERS, ANYTHING}


class _Screen:
    """One `never_return`, and what it makes of every shape."""

    def __init__(self, never_return: NeverReturn, shapes: Collection[Shape]) -> None:
        self.hides = cache(never_return.hides)
        holders: defaultdict[Shape, list[Shape]] = defaultdict(list)
        for shape in shapes:
            for _, inner in self.members(shape):
                holders[inner].append(shape)
        self.changed = _reached((shape for shape in shapes if any(map(self.hides, shape.fields))), holders.__getitem__)
        """The shapes that lose a field, at any depth."""
        self.open = _reached((shape for shape in shapes if shape.anything or shape.others), holders.__getitem__)
        """Those that let an undeclared one through, at any depth."""

    def members(self, shape: Shape) -> list[tuple[str, Shape]]:
        named = [(field_key(name), shape.fields[name]) for name in sorted(shape.fields) if not self.hides(name)]
        return [*named, (OTHERS, shape.others)] if shape.others else named


def _follow(path: str, shape: Shape | None) -> tuple[list[str], Shape | None]:
    """The names on a listed path, and what is declared at its end. A dot may be part of a declared name."""
    names, rest = [], path.split(".")
    while rest:
        declared = (size for size in range(len(rest), 1, -1) if shape and ".".join(rest[:size]) in shape.fields)
        size = next(declared, 1)
        names.append(".".join(rest[:size]))
        shape, rest = shape.fields.get(names[-1], shape.others) if shape else None, rest[size:]
    return names, shape


def _is_scalar(shape: Shape) -> bool:
    return not (shape.fields or shape.others or shape.anything)


def _inner_shapes(shape: Shape) -> list[Shape]:
    return [*shape.fields.values(), *([shape.others] if shape.others else [])]


def _room_after(shape: Shape, room: int) -> int:
    """Below zero the count stops, so a cycle ends too."""
    for inner in _inner_shapes(shape):
        if room < 0:
            break
        room = _room_after(inner, room - 1)
    return room


def _reached(starts: Iterable[Shape], step: Callable[[Shape], list[Shape]]) -> set[Shape]:
    found = set(starts)
    waiting = list(found)
    while waiting:
        new = set(step(waiting.pop())) - found
        found |= new
        waiting += new
    return found
