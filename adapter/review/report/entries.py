"""The two kinds of row that most of the report's lists are made of."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from adapter.model.capability import Capability
from adapter.model.diagnostic import Location


@dataclass(frozen=True, slots=True)
class ReportEntry:
    """A grant or a rule, and the tools that it is about."""

    text: str
    location: Location | None
    tools: tuple[str, ...] = ()
    route: str = ""
    """Empty if it holds on every route that has the tools."""
    note: str = ""
    ends: float | None = None


@dataclass(frozen=True, slots=True)
class ToolRemark:
    """What a reviewer should know of one tool, and the reason that its policy gives."""

    tool: Capability
    routes: list[str]
    lines: list[str]
    reason: str


def merged(entries: Iterable[ReportEntry]) -> list[ReportEntry]:
    """Entries that differ only in their tools become one."""
    tools: dict[ReportEntry, set[str]] = {}
    for entry in entries:
        tools.setdefault(replace(entry, tools=()), set()).update(entry.tools)
    return [replace(entry, tools=tuple(sorted(names))) for entry, names in tools.items()]
