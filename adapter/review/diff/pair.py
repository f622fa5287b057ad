"""Two locks of one route, and which of their shared definitions differ."""

from collections import defaultdict
from collections.abc import Hashable
from functools import cached_property

from adapter.model.values import same_value
from adapter.review.lock.file import Lock


class LockPair:
    """`new` is a compiled lock, which knows what each entry refers to."""

    def __init__(self, old: Lock, new: Lock) -> None:
        self.old, self.new = old, new

    @cached_property
    def rewritten(self) -> frozenset[tuple[str, bytes | None]]:
        """The name and former text of each definition that is new or differs."""
        found = set[tuple[str, bytes | None]]()
        for name, entry in self.new.definitions.items():
            if (before := self.old.definitions.get(name)) is None:
                found.add((name, None))
            elif before.content != entry.content and not same_value(before.data, entry.data):
                found.add((name, before.content))
        return frozenset(found)

    @cached_property
    def touched(self) -> set[str]:
        """Those definitions, and all that lead to one. Every other is the same in both locks, all the way down."""
        users = defaultdict(list)
        for name, entry in self.new.definitions.items() if self.rewritten else ():
            for used in entry.uses:
                users[used].append(name)
        touched = {name for name, _ in self.rewritten}
        waiting = list(touched)
        while waiting:
            new = set(users[waiting.pop()]) - touched
            touched |= new
            waiting += new
        return touched

    @cached_property
    def basis(self) -> Hashable:
        """Equal for two routes whose definitions changed in the same way, which can then share their findings."""
        dropped = self.old.definitions.keys() - self.new.definitions.keys()
        return self.rewritten, frozenset(self.old.definitions[name].content for name in dropped)
