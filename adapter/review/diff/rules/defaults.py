"""The rule for the defaults by which an approval condition judges an absent argument."""

from collections.abc import Iterator

from adapter.catalog.overrides.pins import field_at
from adapter.model.capability import Condition
from adapter.policy.rules.conditions import matches
from adapter.review.diff.findings import DefaultStopsAsking, DiffFinding
from adapter.review.diff.pair import LockPair, ToolPair
from adapter.review.diff.rules.schemas import callers_schema, reading_schemas
from adapter.review.lock.file import Lock
from adapter.review.lock.types import NEVER, LockedTool
from adapter.schema.lookalike_names import plain


def default_findings(pair: LockPair, tool: ToolPair) -> Iterator[DiffFinding]:
    old, new = tool.old, tool.new
    if (new.approval or NEVER).always:
        return
    for condition in (old.approval or NEVER).when:
        with reading_schemas(tool.former):
            before, after = _asking(condition, old, pair.old), _asking(condition, new, pair.new)
        for path in sorted(path for path, asks in before.items() if asks and not after.get(path)):
            # A pinned or required argument is never absent, and the tested one keeps its default when it is omitted.
            if path not in (*new.pins, *new.required) and (path in after or path != condition.param):
                yield DiffFinding("approval-loosened", DefaultStopsAsking(path, condition), tool.name)


def _asking(condition: Condition, tool: LockedTool, lock: Lock) -> dict[str, bool]:
    """For the argument that it tests and each namesake: whether a call that leaves it out meets the condition."""
    schema, found = callers_schema(tool, lock), {}
    for path in _namesakes(condition.param, tool):
        if (field := field_at(schema, path)) is not None:
            is_judged = "default" in field and path not in tool.required and condition.op != "exists"
            found[path] = is_judged and matches(condition, {condition.param: field["default"]})
    return found


def _namesakes(param: str, tool: LockedTool) -> set[str]:
    whole = f"{tool.body.whole}." if tool.body and tool.body.whole else ""
    sent_as = {argument: each.name for argument, each in tool.parameters.items() if each.name}
    first, dot, rest = param.removeprefix(whole).partition(".")
    name = sent_as.get(first, first)
    alike = [each for each in tool.arguments if plain(name) in (plain(each), plain(sent_as.get(each, each)))]
    return {param, *(each + dot + rest for each in (*alike, whole + name))}
