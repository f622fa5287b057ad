"""Every value that differs between two parts of a lock, and which of them a rule has claimed."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, is_dataclass, replace
from itertools import zip_longest
from typing import Any, NamedTuple, TypeAlias

from adapter.model.values import same_value
from adapter.review.lock.types import keys_of

KeyPath: TypeAlias = tuple[str | int, ...]


class Difference(NamedTuple):
    """None stands for a value that is not set."""

    path: KeyPath
    """The keys that lead to it, such as `("pins", "tenant_id", "claim")`. A number is a place in a list."""
    before: Any
    after: Any


def differences_between(old: Any, new: Any, path: KeyPath = ()) -> Iterator[Difference]:
    """It goes by the fields of the types, so a new field needs no code here."""
    if is_dataclass(old) or is_dataclass(new):
        # A record that comes or goes is taken apart too, so that a rule claims only the fields that it knows.
        before, after = (keys_of(side) if is_dataclass(side) else {} for side in (old, new))
        if before or after:
            yield from differences_between(before, after, path)
        elif type(old) is not type(new):
            yield Difference(path, old, new)
    elif _are(Mapping, old, new) and (old or new):
        old, new = old or {}, new or {}
        for key in sorted(old.keys() | new.keys()):
            found = list(differences_between(old.get(key), new.get(key), (*path, key)))
            null_came_or_went = not found and (key in old) != (key in new)
            yield from [Difference((*path, key), None, None)] if null_came_or_went else found
    elif _are(tuple, old, new) and any(side and is_dataclass(side[0]) for side in (old, new)):
        for index, (before, after) in enumerate(zip_longest(old or (), new or ())):
            yield from differences_between(before, after, (*path, index))
    elif not same_value(old, new):
        yield Difference(path, old, new)


def _are(kind: type, old: Any, new: Any) -> bool:
    return all(side is None or isinstance(side, kind) for side in (old, new))


@dataclass(frozen=True)
class Differences:
    """To claim a difference is to answer for it: with a finding, or by being certain that it permits the same."""

    found: tuple[Difference, ...]
    claimed: set[KeyPath] = field(default_factory=set)
    base: KeyPath = ()

    def within(self, *path: str | int) -> "Differences":
        """Those under a path, which its methods then start from. What is claimed there is claimed here."""
        base = (*self.base, *path)
        return replace(self, found=tuple(one for one in self.found if one.path[: len(base)] == base), base=base)

    def at(self, *path: str | int) -> bool:
        """Whether anything differs at a path or under it."""
        return bool(self.within(*path).found)

    def claim(self, *path: str | int) -> None:
        """All that differs at a path or under it."""
        self.claimed.add((*self.base, *path))

    def claim_keys(self, keys: Iterable[str]) -> None:
        for key in keys:
            self.claim(key)

    def unclaimed(self) -> list[Difference]:
        return [one for one in self.found if not self._is_claimed(one.path)]

    def unclaimed_keys(self) -> list[str]:
        """The first key of each, sorted."""
        return sorted({str(one.path[len(self.base)]) for one in self.unclaimed()})

    def _is_claimed(self, path: KeyPath) -> bool:
        return any(path[:length] in self.claimed for length in range(len(path) + 1))
