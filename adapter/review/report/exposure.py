"""Who can call each tool: the routes of a project, turned round to be read by tool and by domain."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from math import inf
from typing import TypeVar

from adapter.config.settings import Settings
from adapter.config.strict import Parsed
from adapter.model.capability import Capability, Catalog
from adapter.model.route import Grant
from adapter.model.values import RISKS, Risk
from adapter.policy.checks.requirements import requirement_rules
from adapter.policy.decision import Rule
from adapter.policy.explain import explain_reach
from adapter.policy.explain_sign_in import sign_in_rules
from adapter.policy.route import Route
from adapter.policy.rules import audience, conditions, limits, until
from adapter.review.report.entries import ReportEntry

T = TypeVar("T")

_BEFORE_ANY_END = -inf
"""The page does not depend on the day that it is written, so a grant is shown with its end even after that."""


@dataclass(frozen=True, slots=True)
class ToolExposure:
    tool: Capability
    routes: tuple[Route, ...]
    """Those that open it."""
    lines: Mapping[str, tuple[Rule, ...]]
    """What `adapter explain` says of it, by each route of which it says anything."""

    @property
    def route_names(self) -> list[str]:
        return [route.name for route in self.routes]

    @property
    def callers(self) -> dict[str, list[str]]:
        """With the routes on which they are granted it."""
        name = self.tool.name
        grants = ((route, grant) for route in self.routes for grant in route.grants if name in grant.tools)
        return routes_by((holders_of(grant, name), route.name) for route, grant in grants)

    @property
    def approvers(self) -> dict[str, list[str]]:
        return routes_by((approvers_of(route), route.name) for route in self.routes)

    @property
    def line_groups(self) -> list[tuple[list[str], list[Rule]]]:
        """Each line once, under the routes that have it. Those of one route, such as its grants, come first."""
        routes_of = routes_by((rule, route) for route, rules in self.lines.items() for rule in rules)
        groups: dict[tuple[str, ...], list[Rule]] = {}
        for rule, routes in routes_of.items():
            groups.setdefault(tuple(routes), []).append(rule)
        return [(list(routes), groups[routes]) for routes in sorted(groups, key=len)]


def exposures(settings: Parsed[Settings], catalog: Catalog, routes: Collection[Route]) -> list[ToolExposure]:
    """Of the whole catalog, the riskiest first."""
    served = {name: tool for route in routes for name, tool in route.tools.items()}
    found = []
    for tool in {**catalog.capabilities, **served}.values():
        lines = {route.name: rules for route in routes if (rules := tuple(_explained(settings, route, tool)))}
        found.append(ToolExposure(tool, tuple(route for route in routes if tool.name in route.tools), lines))
    return sorted(found, key=lambda one: (-RISKS.index(one.tool.risk), one.tool.name))


def grant_entries(routes: Iterable[Route]) -> Iterator[ReportEntry]:
    return (grant_entry(route, grant) for route in routes for grant in route.grants)


def grant_entry(route: Route, grant: Grant) -> ReportEntry:
    note = f"From {grant.source}" + f", within {', '.join(grant.allow)}" * bool(grant.allow)
    note += f". Limits {', '.join(grant.limits)}" * bool(grant.limits)
    ends = grant.until.ends if grant.until else None
    return ReportEntry(holders_of(grant), grant.location, tuple(sorted(grant.tools)), route.name, note, ends)


def holders_of(grant: Grant, tool: str = "") -> str:
    """With its end and, for one of its tools, its limits."""
    end = f", {until.describe(grant.until)}" if grant.until else ""
    bounds = "; ".join(map(limits.describe, grant.limits.get(tool, ())))
    return audience.describe(grant.to) + end + f" ({bounds})" * bool(bounds)


def approvers_of(route: Route) -> str:
    if route.approvers is None:
        return "nobody"
    requester = ", the requester included" if route.approvers.allow_requester else ""
    return audience.describe(route.approvers.audience) + requester


def when_it_waits(tool: Capability) -> str:
    """Empty if no call of it does."""
    if tool.approval.always:
        return "always"
    causes = [conditions.describe(condition) for condition in tool.approval.when]
    causes += ["its budget is spent"] * any(budget.over == "ask" for budget in tool.budgets)
    return "when " + " or ".join(causes) if causes else ""


def matrix(routes: Iterable[Route]) -> dict[str, Mapping[str, Counter[Risk]]]:
    """The number of tools by domain, route and risk."""
    counts: dict[str, dict[str, Counter[Risk]]] = {}
    for route in routes:
        for tool in route.tools.values():
            counts.setdefault(tool.domain, {}).setdefault(route.name, Counter())[tool.risk] += 1
    return dict(sorted(counts.items()))


def routes_by(pairs: Iterable[tuple[T, str]]) -> dict[T, list[str]]:
    """So that what holds on several routes is said once."""
    found: dict[T, list[str]] = {}
    for fact, route in pairs:
        if route not in (routes := found.setdefault(fact, [])):
            routes.append(route)
    return found


def _explained(settings: Parsed[Settings], route: Route, tool: Capability) -> Iterator[Rule]:
    yield from explain_reach(route, tool, _BEFORE_ANY_END).rules
    yield from sign_in_rules(settings, route, tool, None)
    yield from requirement_rules(settings, route, tool)
