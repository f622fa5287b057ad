"""The rules that apply, by kind. Each is said once, with the tools that it covers."""

import json
from collections.abc import Callable, Collection, Iterator, Mapping

from adapter.config.settings import Settings
from adapter.config.strict import Parsed
from adapter.policy.reach import DENIED, grant_limit_rule
from adapter.policy.route import Route
from adapter.policy.rules import budgets, conditions, limits, owners, requirements
from adapter.review.report.entries import ReportEntry, merged
from adapter.review.report.exposure import grant_entry


def rules_by_kind(routes: Collection[Route]) -> dict[str, list[ReportEntry]]:
    return {kind: merged(entry for route in routes for entry in find(route)) for kind, find in _KINDS.items()}


def required_of_all(settings: Parsed[Settings]) -> list[ReportEntry]:
    require = settings.value.require
    return [
        ReportEntry(f"The project requires {words}", settings.locate("require", key))
        for key in (requirements.KEYS if require else ())
        if (words := requirements.describe(key, getattr(require, key)))
    ]


def _approvals(route: Route) -> Iterator[ReportEntry]:
    for name, tool in route.tools.items():
        if tool.approval.always:  # Most have it by default, so no one line says it.
            yield ReportEntry("Every call needs approval", None, (name,))
        for condition in tool.approval.when:
            text = f"Needs approval when {conditions.describe(condition)}"
            yield ReportEntry(text, condition.location, (name,), note=condition.label)


def _limits(route: Route) -> Iterator[ReportEntry]:
    for name, tool in route.tools.items():
        yield from (ReportEntry(limits.describe(limit), limit.location, (name,)) for limit in tool.limits)
    for grant in route.grants:
        for name, bounds in grant.limits.items():
            rules = (grant_limit_rule(grant, limit) for limit in bounds)
            yield from (ReportEntry(rule.text, rule.location, (name,), route.name) for rule in rules)


def _budgets(route: Route) -> Iterator[ReportEntry]:
    for name, tool in route.tools.items():
        for budget in tool.budgets:
            yield ReportEntry(f"Allows {budgets.describe_whole(budget)}", budget.location, (name,))
        if tool.rate_limit:
            yield ReportEntry(f"Allows at most {tool.rate_limit} for each user", tool.location, (name,))


def _owners(route: Route) -> Iterator[ReportEntry]:
    for name, tool in route.tools.items():
        if tool.owner:
            yield ReportEntry(f"Runs {owners.describe(tool.owner)}", tool.owner.location, (name,))


def _hidden_fields(route: Route) -> Iterator[ReportEntry]:
    for name, tool in route.tools.items():
        for hidden, where in ((tool.never_return, ""), (route.never_return, route.name)):
            if hidden:
                text = f"No answer has a field named {' or '.join(field.name for field in hidden)}"
                yield ReportEntry(text, hidden[0].location, (name,), where)


def _endings(route: Route) -> Iterator[ReportEntry]:
    return (grant_entry(route, grant) for grant in route.grants if grant.until)


def _denials(route: Route) -> Iterator[ReportEntry]:
    if route.deny:
        first = min((location for _, location in route.denied.values()), default=route.location)
        globs = [written for written in route.deny if written not in route.denied]
        note = f"Whatever matches {', '.join(globs)}" if globs else ""
        yield ReportEntry(DENIED, first, tuple(route.denied), route.name, note)


def _fixed_arguments(route: Route) -> Iterator[ReportEntry]:
    for name, tool in route.tools.items():
        for pin in tool.pins:
            value = f"the claim {pin.claim}" if pin.claim else json.dumps(pin.value, ensure_ascii=False)
            yield ReportEntry(f"{pin.argument} is pinned to {value}", pin.location, (name,))
        for argument in sorted({*tool.omitted, *tool.barred}):
            yield ReportEntry(f"{argument} is omitted: no caller can set it", None, (name,))


_KINDS: Mapping[str, Callable[[Route], Iterator[ReportEntry]]] = {
    "Approval": _approvals,
    "Limits": _limits,
    "Budgets and rates": _budgets,
    "Owner checks": _owners,
    "Fields that are never returned": _hidden_fields,
    "Grants that end": _endings,
    "Denied tools": _denials,
    "Pins and omissions": _fixed_arguments,
}
