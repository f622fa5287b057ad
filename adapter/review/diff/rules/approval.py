"""The rules for how a tool is classed and when it asks for approval."""

from collections.abc import Iterator

from adapter.model.values import RISKS
from adapter.policy.rules.conditions import asks_whenever
from adapter.review.diff.change import twin
from adapter.review.diff.findings import (
    ApprovalChanged,
    ApprovalReworded,
    ConditionsUnguarded,
    DiffFinding,
    OpenedBelowRisk,
    OpenedWithLessApproval,
    RiskChanged,
)
from adapter.review.diff.pair import LockPair, ToolPair
from adapter.review.diff.rules.schemas import inner_schemas, reading_schemas, takes_any_key
from adapter.review.lock.types import NEVER, LockedTool


def risk_findings(tool: ToolPair, *, scope_is_needed: bool) -> Iterator[DiffFinding]:
    old, new = tool.old, tool.new
    if old.risk != new.risk:
        tool.differences.claim_keys(("risk", "reason"))
        if new.derived_risk in (None, old.derived_risk or old.risk):
            tool.differences.claim("derived_risk")
        # A scope's last word follows its tool's risk, and matters by itself only where tokens hold it.
        if not scope_is_needed and old.scope.rpartition(".")[0] == new.scope.rpartition(".")[0]:
            tool.differences.claim("scope")
        kind = twin("risk-lowered", widens=RISKS.index(new.risk) < RISKS.index(old.risk))
        yield DiffFinding(kind, RiskChanged(old.risk, new.risk, new.reason), tool.name)


def approval_findings(pair: LockPair, tool: ToolPair) -> Iterator[DiffFinding]:
    tool.differences.claim("approval")
    before, after = tool.old.approval or NEVER, tool.new.approval or NEVER
    if not tool.differences.at("approval") or before == after == NEVER:
        return
    tool.differences.claim("reason")
    loosened = not asks_whenever(after, before, tool.old.arguments)
    if loosened or not asks_whenever(before, after, tool.new.arguments):
        kind = twin("approval-loosened", widens=loosened)
        yield DiffFinding(kind, ApprovalChanged(before, after, tool.new.reason), tool.name)
    else:
        yield DiffFinding("other-change", ApprovalReworded(before, after), tool.name)
    untested = sorted({each.param for each in before.when} - {each.param for each in after.when})
    if untested and not loosened and _can_be_disguised(pair, tool):
        yield DiffFinding("constraint-changed", ConditionsUnguarded(untested), tool.name)


def _can_be_disguised(pair: LockPair, tool: ToolPair) -> bool:
    """A condition also refuses what could slip past it: a key spelt like its own, or a comma in an item of a list."""
    new = tool.new
    with reading_schemas(tool.name):
        if new.open or any(map(takes_any_key, inner_schemas(new, pair.new))):
            return True
        plain_values = ("string", "number", "integer", "boolean")
        return any(
            new.arguments[name].get("type") not in plain_values for name in new.parameters.keys() & new.arguments
        )


def loosenings(name: str, tool: LockedTool) -> Iterator[DiffFinding]:
    """Where a tool that is new to a route is looser than the adapter would have made it."""
    if tool.derived_risk and RISKS.index(tool.risk) < RISKS.index(tool.derived_risk):
        yield DiffFinding("risk-lowered", OpenedBelowRisk(tool.derived_risk, tool.risk, tool.reason), name)
    if tool.risk == "dangerous" and not (approval := tool.approval or NEVER).always:
        yield DiffFinding("approval-loosened", OpenedWithLessApproval(approval, tool.reason), name)
