"""The rules for a tool's pins."""

from collections.abc import Iterator

from adapter.policy.rules.pins import confines, fill_alike
from adapter.review.diff.findings import DiffFinding, PinRemoved, PinSet, UnpinnedChanged
from adapter.review.diff.pair import ToolPair


def pin_findings(tool: ToolPair) -> Iterator[DiffFinding]:
    """What a pin must fit is compared with the arguments."""
    old, new = tool.old, tool.new
    for argument in sorted(old.pins.keys() | new.pins.keys()):
        tool.differences.within("pins", argument).claim_keys(("claim", "value"))
        if argument not in new.pins:
            fact = PinRemoved(argument, old.pins[argument], argument in new.arguments, argument in new.unpinned)
            yield DiffFinding("pin-removed", fact, tool.name)
            continue
        before, after = old.pins.get(argument), new.pins[argument]
        if before is None or not fill_alike(before, after):
            narrows = before is None and confines(after, was_argument=argument in old.arguments)
            yield DiffFinding("pin-added" if narrows else "pin-changed", PinSet(argument, before, after), tool.name)
    tool.differences.claim("unpinned")
    lacked, lacks = set(old.unpinned), set(new.unpinned)
    if marked := sorted(lacks - lacked - old.pins.keys()):
        yield DiffFinding("pin-added", UnpinnedChanged(marked, marked=True), tool.name)
    if cleared := sorted(lacked - lacks - new.pins.keys()):
        yield DiffFinding("pin-removed", UnpinnedChanged(cleared, marked=False), tool.name, -1)
