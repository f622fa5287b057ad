"""Digests of locks and of their tools, for the audit trail and for voiding approvals."""

import hashlib
from collections.abc import Collection, Iterable, Iterator, Mapping

from adapter.model.route import LockDigests
from adapter.model.values import Json, digest
from adapter.policy.route import Route
from adapter.review.lock.file import Lock, LockEntry, reached
from adapter.review.lock.to_text import as_data
from adapter.review.lock.types import LockedSource, LockedTool


def digests_of(
    routes: Mapping[str, Route], locks: Mapping[str, Lock], stored: Mapping[str, Lock]
) -> dict[str, LockDigests]:
    """`stored` has the reviewed locks that another release laid out, whose text may differ."""
    entries = _Entries(locks.values())
    return {
        name: LockDigests(
            hashlib.sha256(stored.get(name, lock).content).hexdigest(), _ToolDigests(routes[name].tools, entries)
        )
        for name, lock in locks.items()
    }


class _Entries:
    """A tool's entry is the same in every lock, so one copy serves all routes and no lock stays in memory."""

    def __init__(self, locks: Iterable[Lock]) -> None:
        self._tools: dict[str, LockEntry[LockedTool]] = {}
        self._definitions: dict[str, LockEntry[Json]] = {}
        self._sources: dict[str, LockedSource] = {}
        self._known: dict[str, str] = {}
        for lock in locks:
            self._tools |= lock.tools
            self._definitions |= lock.definitions
            self._sources |= lock.head.sources

    def digest(self, name: str) -> str:
        """Computed on first use: only writes need one, and most tools are never called."""
        if name not in self._known:
            entry, definitions = self._tools[name], self._definitions
            used = [definitions[key].content.decode() for key in sorted(reached(entry.uses, definitions))]
            self._known[name] = digest([entry.content.decode(), as_data(self._sources[entry.value.source]), used])
        return self._known[name]


class _ToolDigests(Mapping[str, str]):
    def __init__(self, names: Collection[str], entries: _Entries) -> None:
        self._names, self._entries = names, entries

    def __getitem__(self, name: str) -> str:
        if name not in self._names:
            raise KeyError(name)
        return self._entries.digest(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)
