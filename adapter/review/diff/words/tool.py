"""What was found of a tool's risk, approval, pins and request, in words."""

from collections.abc import Collection, Iterable
from typing import assert_never

from adapter.model.capability import Approval, Condition, Returns
from adapter.model.rules import Budget, Limit, Owner
from adapter.policy.rules import limits, owners
from adapter.policy.rules.budgets import describe_whole
from adapter.policy.users import EVERY_TENANT
from adapter.review.diff import findings
from adapter.review.diff.words.quoting import code, codes, from_to, now_or_no_longer
from adapter.review.lock.to_text import as_data
from adapter.review.lock.types import LockedPin, LockedTool
from adapter.review.lock.yaml_writer import inline

_RETURNED = {"all": "everything that the API sends", "declared": "every field that the spec declares"}
_NOVELTIES = {
    "nothing": "",
    "argument": "; no caller could set it before",
    "value": ", which sends a value that it did not accept before",
    "approvers": ", which lets a call be approved when that claim is not one value",
    "unknown": ", which may send a value that it did not accept before",
}


def tool_predicate(fact: findings.ToolFact, tool: str, *, widens: bool) -> str:
    match fact:
        case findings.Renamed(former, entry, secrets, hidden):
            return f"renames {code(former)} to {tool}; {policy_of(entry, secrets, hidden)}"
        case findings.RiskChanged(was, now, reason):
            return f"{'lowers' if widens else 'raises'} the risk of {tool} {from_to(was, now)}{_why(reason) * widens}"
        case findings.OpenedBelowRisk(derived, risk, reason):
            return f"opens {tool} with its risk lowered {from_to(derived, risk)}{_why(reason)}"
        case findings.ApprovalChanged(before, after, reason):
            return f"{_now_asks(after, tool)}; before, {_when(before)}{_why(reason) * widens}"
        case findings.ApprovalReworded(before, after):
            return f"rewords the approval of {tool} {from_to(as_data(before), as_data(after))}"
        case findings.ConditionsUnguarded(params):
            return f"no longer refuses what could be mistaken for {codes(params)} in {tool}, which a condition tested"
        case findings.OpenedWithLessApproval(approval, reason):
            asks = f"approval only {_when(approval)}" if approval.can_ask else "no approval"
            return f"opens the dangerous {tool} with {asks}{_why(reason)}"
        case findings.DefaultStopsAsking(path, condition):
            why = f"its default met {code(_condition(condition))}"
            return f"no longer asks for approval of {tool} when {code(path)} is left out; before, {why}"
        case findings.PinSet(argument, earlier, pin, novelty):
            formerly = f"; before, to {_filling(earlier)}" if earlier else ""
            return f"now pins {code(argument)} in {tool} to {_filling(pin)}{formerly}{_NOVELTIES[novelty]}"
        case findings.PinRemoved(argument, pin, caller_chooses, unpinned):
            effect = "the caller chooses it" if caller_chooses else "it is not sent"
            mark = ", and calls are unpinned" * unpinned
            return f"no longer pins {code(argument)} in {tool} to {_filling(pin)}: {effect}{mark}"
        case findings.UnpinnedChanged(claims, marked):
            why = "the route has no tenant claim" if EVERY_TENANT in claims else f"nothing is pinned to {codes(claims)}"
            return f"{now_or_no_longer(marked)} marks {tool} as unpinned" + f": {why}" * marked
        case findings.UnpinnedAccepted(accepted, reason):
            return f"{now_or_no_longer(accepted)} accepts that {tool} is unpinned{_why(reason) * accepted}"
        case findings.BoundChanged(name, bound_before, bound):
            where = f"{code(name)} anywhere in {tool}"
            formerly = f"; before, to {_filling(bound_before)}" if bound_before else ""
            return (f"now holds {where} to {_filling(bound)}" if bound else f"no longer holds {where}") + formerly
        case findings.BarredChanged(names, barred):
            return f"{now_or_no_longer(barred)} refuses {codes(names)} anywhere in {tool}"
        case findings.FreeChanged(paths, reason):
            freed = f"frees {codes(paths)} in {tool} from its pins and omissions"
            return f"{now_or_no_longer(widens)} {freed}{_why(reason) * widens}"
        case findings.VariablesRenamed(pairs):
            return f"renames a path variable of {tool} " + " and ".join(from_to(*pair) for pair in pairs)
        case findings.SendingChanged():
            ways = (as_data(way) if way else "body" for way in (fact.before, fact.after))
            return f"changes how {code(fact.argument)} in {tool} is sent {from_to(*ways)}"
        case findings.PathsChanged(argument, paths, allowed):
            return f"{now_or_no_longer(allowed)} lets {code(argument)} in {tool} form {codes(paths)}"
        case findings.LimitsChanged():
            return f"now gives {tool} {limits_in(fact.after)}; before, {limits_in(fact.before)}"
        case findings.BudgetsChanged():
            return f"now gives {tool} {_budgets(fact.after)}; before, {_budgets(fact.before)}"
        case findings.OwnerChanged():
            return f"now calls {tool} {_owner(fact.after)}; before, {_owner(fact.before)}"
        case findings.LookupChanged(via, operation):
            return f"looks up the owner for {tool} through {code(via)} ({code(operation)}), which is new or has changed"
        case findings.ReturnsChanged():
            return f"now returns {_returned(fact.after)} through {tool}; before, {_returned(fact.before)}"
    assert_never(fact)


def policy_of(tool: LockedTool, secrets: list[str], hidden: Collection[str]) -> str:
    """What a reviewer would otherwise look up in the lock, for a tool that is new under its name."""
    pins = [f"{code(argument)} to {_filling(pin)}" for argument, pin in tool.pins.items()]
    returns = _RETURNED[tool.returned] if isinstance(tool.returned, str) else codes(tool.returned) or "nothing"
    parts = (
        (pins, f"pins {', '.join(pins)}"),
        (not pins and not tool.unpinned, "has no pins"),
        (tool.unpinned, "is unpinned" + f", by choice{_why(tool.reason)}" * tool.unpinned_accepted),
        (tool.owner, f"is called {_owner(tool.owner.owner if tool.owner else None)}"),
        (tool.limits, f"has {limits_in(tool.limits)}"),
        (tool.budgets, f"has {_budgets([each.budget for each in tool.budgets])}"),
        (tool.free, f"frees {codes(tool.free)}"),
        (tool.open, "is `open` to undeclared fields"),
        (tool.allow_slash, f"allows a slash in {codes(tool.allow_slash)}"),
        (tool.idempotent, "is `idempotent`"),
        (True, f"returns {returns}" + (f", except {codes(hidden)}" if hidden else "")),
        (tool.any_format, "returns an answer that is not JSON past `never_return`"),
        (secrets, f"may show a secret in {codes(secrets)}"),
    )
    return "it " + "; ".join(words for holds, words in parts if holds)


def limits_in(bounds: Iterable[Limit]) -> str:
    return " and ".join(f"the limit {code(limits.describe(limit))}" for limit in bounds) or "no limit"


def _budgets(budgets: list[Budget]) -> str:
    return " and ".join(f"the budget {code(describe_whole(budget))}" for budget in budgets) or "no budget"


def _owner(owner: Owner | None) -> str:
    given = f", given {codes(owner.passes)}" if owner and owner.passes else ""
    return code(owners.describe(owner)) + given if owner else "on anyone's object"


def _why(reason: str) -> str:
    return f" (reason: {code(reason)})" if reason else " (no reason given)"


def _now_asks(approval: Approval, tool: str) -> str:
    if approval.when:
        return f"now asks for approval of {tool} {_when(approval)}"
    return f"{'now always' if approval.always else 'no longer'} asks for approval of {tool}"


def _when(approval: Approval) -> str:
    if approval.when:
        return "when " + " or ".join(code(_condition(condition)) for condition in approval.when)
    return f"it {'always' if approval.always else 'never'} asked"


def _condition(condition: Condition) -> str:
    value = "" if condition.op == "exists" else f" {inline(condition.value)}"
    return f"{condition.param} {condition.op}{value}"


def _filling(pin: LockedPin) -> str:
    return code(pin.value) if pin.claim is None else f"claim {code(pin.claim)}"


def _returned(returns: Returns) -> str:
    return _RETURNED[returns] if isinstance(returns, str) else "only listed fields"
