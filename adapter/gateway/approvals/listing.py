"""Searches the journal for an approver's list, a page at a time."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from adapter.identity.person import name_of
from adapter.model.values import JsonObject
from adapter.store.journal.entry import JournalEntry

MOST_LISTED = 500
SEARCH_FOR = 5.0
"""In seconds. An approver may be allowed to see little of a long history, or a filter may match little."""

PageReader: TypeAlias = Callable[[JournalEntry | None, int], Awaitable[list[JournalEntry]]]


@dataclass(frozen=True, slots=True)
class CallFilter:
    """An empty field matches every call."""

    state: Literal["waiting", "decided"] = "waiting"
    route: str = ""
    tool: str = ""
    requester: str = ""
    """A subject, or else a whole name or address in any case."""

    @property
    def narrows(self) -> bool:
        return bool(self.route or self.tool or self.requester)

    def matches(self, entry: JournalEntry) -> bool:
        if self.route not in ("", entry.route) or self.tool not in ("", entry.tool):
            return False
        names = (name_of(entry.profile), entry.profile.get("email", ""))
        return self.requester in ("", entry.caller.subject.strip()) or any(
            self.requester.lower() == name.strip().lower() for name in names
        )


@dataclass(slots=True)
class CallSearch:
    """One search, through any number of routes. It learns only of calls that its approver may see."""

    wanted: CallFilter
    tools: set[str] = field(default_factory=set)
    requesters: dict[str, str] = field(default_factory=dict)
    """Names by subject. With `tools`, what it came across, whether that matched or not."""
    _matching: list[JournalEntry] = field(default_factory=list)
    _ran_out: bool = False
    _give_up: float = field(default_factory=lambda: time.monotonic() + SEARCH_FOR)

    async def read(self, page_after: PageReader, may_see: Callable[[JournalEntry], bool]) -> None:
        """Takes enough of one route's calls to fill the list, and to tell whether there are more."""
        last, size = None, MOST_LISTED + 1
        enough = len(self._matching) + size
        while len(self._matching) < enough:
            if last and time.monotonic() >= self._give_up:
                self._ran_out = True
                return
            page = await page_after(last, size)
            for entry in filter(may_see, page):
                self._take(entry)
            if len(page) < size:
                return
            last = page[-1]

    def found(self) -> list[JournalEntry]:
        """Waiting calls come oldest first, and decided ones by the latest decision."""
        if self.wanted.state == "waiting":
            return sorted(self._matching, key=lambda entry: entry.created_at)[:MOST_LISTED]
        return sorted(self._matching, key=lambda entry: (entry.decided_at, entry.id), reverse=True)[:MOST_LISTED]

    @property
    def overflows(self) -> bool:
        return len(self._matching) > MOST_LISTED

    @property
    def more(self) -> bool:
        return self.overflows or self._ran_out

    def _take(self, entry: JournalEntry) -> None:
        self.tools.add(entry.tool)
        if len(self.requesters) < MOST_LISTED:
            self.requesters.setdefault(entry.caller.subject, name_of(entry.profile))
        if self.wanted.matches(entry):
            self._matching.append(entry)


@dataclass(frozen=True, slots=True)
class CallList:
    calls: list[JsonObject]
    more: bool
    overflows: bool
    """Whether there certainly are more. Otherwise `more` means that the search ran out of time."""
    routes: list[str]
    tools: list[str]
    requesters: dict[str, str]
    """With `routes` and `tools`, what a filter can suggest."""

    def as_json(self) -> JsonObject:
        return {"approvals": self.calls, "more": self.more}
