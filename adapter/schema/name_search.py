"""Follows the keys of a call, and tells where they spell one of some names or dotted paths.

A key is read in parts, as servers read `filter[tenant_id]` and `cart.channel`, and each part by its plain spelling.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Self

from adapter.model.binding import Layout
from adapter.schema.lookalike_names import plain
from adapter.schema.normalise import Fields

_TOP = "\0"
"""Starts a spelling that counts only from the top of a call. No part of a key holds it."""
_BETWEEN_PARTS = re.compile(r"[\[\].:\0]+")
_INDEX = re.compile(r"\d+|[\W_]+")
_MAX_REMEMBERED = 2000
_MAX_REMEMBERED_KEY = 100


@dataclass(frozen=True, slots=True)
class NameMatch:
    """What the keys that lead to one value spell."""

    names: frozenset[str] = frozenset()
    """The value is that of these names."""
    inside: frozenset[str] = frozenset()
    """The value is a member of these names, as `tenant_id[ne]` is."""
    begun: frozenset[str] = frozenset()
    """The starts of spellings, which a key of the value could finish."""
    joins: bool = False
    """Whether the value's keys are sent joined to its own, so that one name can span them."""


class NameSearch:
    def __init__(self, layout: Layout, spelt: Iterable[tuple[str, str]], *, joins: bool = False) -> None:
        """`spelt` has each spelling with the name that it stands for."""
        self._layout, self._joins = layout, joins
        self._names: dict[str, set[str]] = defaultdict(set)
        for spelling, name in spelt:
            self._names[spelling].add(name)
        self._starts = {spelling[:end] for spelling in self._names for end in range(1, len(spelling))}
        self._remembered: dict[tuple[frozenset[str], bool, str], NameMatch] = {}
        self._arguments: dict[str, NameMatch] = {}
        self.top = NameMatch(begun=frozenset({_TOP} & self._starts), joins=joins)

    @classmethod
    def for_hidden(cls, layout: Layout, arguments: Collection[str], pins: Iterable[str], omit: Iterable[str]) -> Self:
        """A name is found at any depth, and a dotted path only from the top."""
        sent_as = list(layout.beside.values())
        # Omitting `id_query` says which of two is meant, so the `id` that both are sent as is not refused.
        told_apart = {name for name in omit if sent_as.count(layout.beside.get(name, "")) > 1}
        spelt = []
        for name in (*pins, *omit):
            for spelling in [_joined(name)] if name in told_apart else _spellings(name, layout):
                spelt += [(_TOP + spelling, name)] if "." in name else []
                spelt += [(spelling, name)] if "." not in name or name in arguments else []
        return cls(layout, spelt)

    @classmethod
    def for_namesakes(cls, layout: Layout, paths: Iterable[str], *, at_any_depth: bool) -> Self:
        """A path is found in every place that a call has: `amount` in the query and `body.amount` are namesakes."""
        start, spelt = "" if at_any_depth else _TOP, []
        for path in paths:
            in_payload = path.removeprefix(f"{layout.whole}.") if layout.whole else path
            spelt += [(start + spelling, path) for spelling in {*_spellings(path, layout), _joined(in_payload)}]
        return cls(layout, spelt, joins=at_any_depth)

    def argument(self, name: str) -> NameMatch:
        """A top-level argument, by its own name and by the one that it is sent under."""
        if (match := self._arguments.get(name)) is None:
            layout = self._layout
            top = replace(self.top, joins=self._joins or name in layout.bracketed)
            own, sent = self.member(top, name), self.member(top, layout.beside.get(name, name))
            begun = own.begun | sent.begun | (top.begun if name == layout.whole or name in layout.spread else set())
            match = NameMatch(own.names | sent.names, own.inside | sent.inside, begun, top.joins)
            if _is_worth_keeping(name, self._arguments):
                self._arguments[name] = match
        return match

    def member(self, outer: NameMatch, key: str) -> NameMatch:
        if (match := self._remembered.get((outer.begun, outer.joins, key))) is None:
            match = self._read(outer, key)
            if _is_worth_keeping(key, self._remembered):
                self._remembered[outer.begun, outer.joins, key] = match
        return match

    def with_xml_name(self, match: NameMatch, outer: NameMatch, fields: Fields) -> NameMatch:
        """XML sends a value under the name in its XML Object, whatever its key."""
        for branch in fields.branches if self._layout.as_text else ():
            if name := branch.get("xml", {}).get("name"):
                sent = self.member(outer, str(name))
                match = replace(match, names=match.names | sent.names, inside=match.inside | sent.inside)
        return match

    def at(self, keys: Iterable[str]) -> NameMatch:
        """For an argument and the keys that lead into it."""
        argument, *inner = keys
        match = self.argument(argument)
        for key in inner:
            match = self.member(match, key)
        return match

    def _read(self, outer: NameMatch, key: str) -> NameMatch:
        texts, passed = set(outer.begun), set[str]()
        for part in _parts(key):
            longer = {part, *(text + part for text in texts)}
            if _INDEX.fullmatch(part):  # A path passes through arrays.
                longer |= texts
            texts = {text for text in longer if text in self._starts or text in self._names}
            passed |= texts
        names = self._meant(texts)
        begun = frozenset(text for text in texts & self._starts if outer.joins or text.startswith(_TOP))
        return NameMatch(names, self._meant(passed) - names, begun, outer.joins)

    def _meant(self, texts: Iterable[str]) -> frozenset[str]:
        return frozenset(name for text in texts for name in self._names.get(text, ()))


def leads_into(match: NameMatch, path: str) -> bool:
    """Whether the value is an object or a list that a dotted path passes through."""
    steps = path.split(".")
    return any(_TOP + _joined(".".join(steps[:end])) in match.begun for end in range(1, len(steps)))


def _spellings(path: str, layout: Layout) -> Iterator[str]:
    yield _joined(path)
    for argument, sent_as in layout.beside.items():
        if f"{path}.".startswith(f"{argument}."):
            yield _joined(sent_as + path.removeprefix(argument))
    yield from (_joined(path.removeprefix(each)) for each in layout.spread if path.startswith(f"{each}."))


def _parts(key: str) -> list[str]:
    return [plain(part) for part in _BETWEEN_PARTS.split(key) if part]


def _joined(path: str) -> str:
    return "".join(_parts(path))


def _is_worth_keeping(key: str, kept: Collection[object]) -> bool:
    """A caller chooses the keys of a map, so what is remembered of them is bounded."""
    return len(key) <= _MAX_REMEMBERED_KEY and len(kept) < _MAX_REMEMBERED
