"""The first stage of a diff: what differs between two locks of one route. Entries with the same bytes stay unread."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

from adapter.model.values import same_value
from adapter.review.diff.differences import Difference, Differences, differences_between
from adapter.review.diff.path_variables import as_renamed, blanked, renamed_variables
from adapter.review.lock.file import Lock
from adapter.review.lock.first_rules import FIRST_RULES
from adapter.review.lock.types import LockedTool


@dataclass(frozen=True, eq=False)
class ToolPair:
    """A tool that both locks have, and whose entry differs or leads to a definition that does."""

    former: str
    name: str
    old: LockedTool
    new: LockedTool
    differences: Differences


SharedPairs: TypeAlias = dict[Hashable, ToolPair]


class LockPair:
    """`new` is a compiled lock, which knows what each entry refers to.

    Routes that are paired with the same `shared` get one ToolPair for a tool that changed in the same way.
    """

    def __init__(self, old: Lock, new: Lock, shared: SharedPairs | None = None) -> None:
        self.old, self.new = old, new
        self._shared = {} if shared is None else shared

    @property
    def is_upgrade(self) -> bool:
        """Whether the new lock holds what the old one's rules left out."""
        return self.old.head.rules <= FIRST_RULES < self.new.head.rules

    @cached_property
    def head(self) -> Differences:
        return Differences(tuple(differences_between(self.old.head, self.new.head)))

    @cached_property
    def entries(self) -> Differences:
        """By section and name. Under `tools` are only those that come or go: the others are in `changed_tools`."""
        return Differences(tuple(self._entry_differences()))

    @cached_property
    def changed_tools(self) -> list[ToolPair]:
        found = []
        for former, name in self.kept.items():
            before, after = self.old.tools[former], self.new.tools[name]
            if before.content == after.content and after.uses.isdisjoint(self.touched):
                continue
            key = before.content, after.content, self._basis, self.new.head.require_catalog_scope, self.is_upgrade
            if key not in self._shared:
                old = after.value if before.content == after.content else before.value
                self._shared[key] = _tool_pair(former, name, old, after.value)
            found.append(self._shared[key])
        return found

    def differences(self) -> list[Difference]:
        """Each with its path from the top of the lock."""
        return self._from_the_top(lambda part: part.found)

    def unclaimed(self) -> list[Difference]:
        """Those that the rules have left."""
        return self._from_the_top(Differences.unclaimed)

    def _from_the_top(self, chosen: Callable[[Differences], Iterable[Difference]]) -> list[Difference]:
        in_tools = [
            one._replace(path=("tools", tool.name, *one.path))
            for tool in self.changed_tools
            for one in chosen(tool.differences)
        ]
        return [*chosen(self.head), *in_tools, *chosen(self.entries)]

    @cached_property
    def kept(self) -> dict[str, str]:
        """The new name of each tool that both locks have: the same operation or, failing that, the same name."""
        old, new = self.old.tools, self.new.tools
        kept = {name: name for name, entry in old.items() if name in new and new[name].content == entry.content}
        for spelt in (str, blanked):
            taken = set(kept.values())
            unmatched = {(e.value.source, spelt(e.value.operation)): n for n, e in new.items() if n not in taken}
            for name, entry in old.items() if unmatched else ():
                if name not in kept and (key := (entry.value.source, spelt(entry.value.operation))) in unmatched:
                    kept[name] = unmatched.pop(key)
        return kept | {name: name for name in sorted((new.keys() - kept.values()) & (old.keys() - kept.keys()))}

    @cached_property
    def _rewritten(self) -> frozenset[tuple[str, bytes | None]]:
        """The name and former text of each definition that is new or differs."""
        found = set[tuple[str, bytes | None]]()
        for name, entry in self.new.definitions.items():
            if (before := self.old.definitions.get(name)) is None:
                found.add((name, None))
            elif before.content != entry.content and not same_value(before.value, entry.value):
                found.add((name, before.content))
        return frozenset(found)

    @cached_property
    def touched(self) -> set[str]:
        """Those definitions, and all that lead to one. Every other is the same in both locks, all the way down."""
        users = defaultdict(list)
        for name, entry in self.new.definitions.items() if self._rewritten else ():
            for used in entry.uses:
                users[used].append(name)
        touched = {name for name, _ in self._rewritten}
        waiting = list(touched)
        while waiting:
            new = set(users[waiting.pop()]) - touched
            touched |= new
            waiting += new
        return touched

    @cached_property
    def _basis(self) -> Hashable:
        """Equal for two routes whose definitions changed in the same way, which can then share their findings."""
        dropped = self.old.definitions.keys() - self.new.definitions.keys()
        return self._rewritten, frozenset(self.old.definitions[name].content for name in dropped)

    def _entry_differences(self) -> Iterator[Difference]:
        """An entry that only one lock has is given unread."""
        old, new = self.old, self.new
        for name in sorted(old.tools.keys() - self.kept.keys()):
            yield Difference(("tools", name), old.tools[name], None)
        for name in sorted(new.tools.keys() - self.kept.values()):
            yield Difference(("tools", name), None, new.tools[name])
        for section, were, are in (
            ("denied", old.denied, new.denied),
            ("definitions", old.definitions, new.definitions),
        ):
            for name in sorted(were.keys() | are.keys()):
                before, after = were.get(name), are.get(name)
                if before is None or after is None:
                    yield Difference((section, name), before, after)
                elif before.content != after.content:
                    yield from differences_between(before.value, after.value, (section, name))


def _tool_pair(former: str, name: str, old: LockedTool, new: LockedTool) -> ToolPair:
    found = [] if former == name else [Difference(("name",), former, name)]
    if variables := renamed_variables(old, new):
        found += [Difference(("variables", was), was, now) for was, now in variables.items()]
        old = as_renamed(old, new, variables)
    found += () if old is new else differences_between(old, new)
    return ToolPair(former, name, old, new, Differences(tuple(found)))
