"""Compares how a tool is classed and when it asks for approval."""

from collections.abc import Iterator

from adapter.model.values import RISKS, Json, JsonObject, same_value
from adapter.review.diff.change import Graded, code, from_to, twin
from adapter.review.lock.yaml_writer import inline

_STRICT = {">": True, "<": True, ">=": False, "<=": False}


def risk_changes(name: str, old: JsonObject, new: JsonObject) -> Iterator[Graded]:
    if old["risk"] != new["risk"]:
        lowered = RISKS.index(new["risk"]) < RISKS.index(old["risk"])
        predicate = f"{'lowers' if lowered else 'raises'} the risk of {code(name)} {from_to(old['risk'], new['risk'])}"
        yield Graded(twin("risk-lowered", widens=lowered), predicate + _reason(new) * lowered, name)
    before, after = old.get("approval", "never"), new.get("approval", "never")
    if same_value(before, after):
        return
    loosened = not _asks_whenever(after, before)
    if loosened or not _asks_whenever(before, after):
        predicate = f"now asks for approval of {code(name)} {_when(after)}; before, {_when(before)}"
        if after == "always":
            predicate = f"now always asks for approval of {code(name)}; before, {_when(before)}"
        elif after == "never":
            predicate = f"no longer asks for approval of {code(name)}; before, {_when(before)}"
        yield Graded(twin("approval-loosened", widens=loosened), predicate + _reason(new) * loosened, name)
    else:
        yield Graded("other-change", f"rewords the approval of {code(name)} {from_to(before, after)}", name)


def loosenings(name: str, entry: JsonObject) -> Iterator[Graded]:
    """Where a tool that is new to a route is looser than the adapter would have made it."""
    risk, derived = entry["risk"], entry.get("derived_risk", entry["risk"])
    if RISKS.index(risk) < RISKS.index(derived):
        predicate = f"opens {code(name)} with its risk lowered {from_to(derived, risk)}"
        yield Graded("risk-lowered", predicate + _reason(entry), name)
    if risk == "dangerous" and (approval := entry["approval"]) != "always":
        asks = "no approval" if approval == "never" else f"approval only {_when(approval)}"
        yield Graded("approval-loosened", f"opens the dangerous {code(name)} with {asks}{_reason(entry)}", name)


def _reason(entry: JsonObject) -> str:
    return f" (reason: {code(entry['reason'])})" if "reason" in entry else " (no reason given)"


def _when(approval: Json) -> str:
    if approval in ("always", "never"):
        return f"it {approval} asked"
    return "when " + " or ".join(code(_condition(condition)) for condition in approval["when"])


def _condition(condition: JsonObject) -> str:
    value = "" if condition["op"] == "exists" else f" {inline(condition['value'])}"
    return f"{condition['param']} {condition['op']}{value}"


def _asks_whenever(approval: Json, other: Json) -> bool:
    """True only where that is certain."""
    if approval == "always" or other == "never":
        return True
    if approval == "never" or other == "always":
        return False
    return all(
        any(_implies(case, condition) for condition in approval["when"] if condition["param"] == case["param"])
        for written in other["when"]
        for case in _cases(written)
    )


def _cases(condition: JsonObject) -> list[JsonObject]:
    if condition["op"] == "in" and not any(isinstance(value, list) for value in condition["value"]):
        return [{**condition, "op": "==", "value": value} for value in condition["value"]]
    return [condition]


def _implies(case: JsonObject, condition: JsonObject) -> bool:
    op, value, wide_op, wide = case["op"], case["value"], condition["op"], condition["value"]
    if wide_op == "exists":  # An ordering and != also ask when the value is absent.
        return op in ("exists", "==", "in", "contains")
    if op == wide_op and same_value(value, wide):
        return True
    if op == "==" and wide_op == "in":
        return any(same_value(value, option) for option in wide)
    if (
        wide_op not in _STRICT
        or not (op == "==" or op[0] == wide_op[0])
        or not (_is_number(value) and _is_number(wide))
    ):
        return False
    if value == wide:
        return _STRICT.get(op, False) or not _STRICT[wide_op]
    return bool(value > wide if wide_op[0] == ">" else value < wide)


def _is_number(value: Json) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)
