"""Runs the tests written in a route file, through the decision function that serves calls."""

from collections.abc import Iterator
from dataclasses import dataclass

from adapter.model.diagnostic import Diagnostic, Location
from adapter.model.principal import Principal
from adapter.model.route import Grant, Restrictions, RouteTest
from adapter.policy.decision import Deny
from adapter.policy.explain import decide_offline, verdict
from adapter.policy.route import Route
from adapter.policy.rules.audience import holds
from adapter.policy.surface import surface_of


@dataclass(frozen=True, slots=True)
class TestResult:
    test: RouteTest
    failures: tuple[Diagnostic, ...]


def run_tests(route: Route) -> list[TestResult]:
    return [TestResult(test, tuple(_failures(route, test))) for test in route.tests]


def uncovered_grants(route: Route) -> list[Grant]:
    """The grants that no test exercises: none is for a caller who holds the grant and is expected to use it."""
    return [grant for grant in route.grants if not any(_covers(test, grant) for test in route.tests)]


def _covers(test: RouteTest, grant: Grant) -> bool:
    called = {call.tool for call in test.calls if call.expect != "deny"}
    return holds(grant.to, Principal.imagined(test.claims)) and (test.only is not None or bool(called & grant.tools))


def _failures(route: Route, test: RouteTest) -> Iterator[Diagnostic]:
    def failure(location: Location, message: str, fix: str) -> Diagnostic:
        return Diagnostic(location, "test-failed", f'"{test.name}": {message}', fix)

    principal = Principal.imagined(test.claims)
    surface = surface_of(route, principal, Restrictions())
    reached = surface.tools.keys() | surface.system.keys()
    only = reached if test.only is None else test.only
    if extra := sorted((reached - only) | (reached & test.cannot)):
        yield failure(
            test.location, f"the caller can reach {', '.join(extra)}", "narrow the grants, or change the test"
        )
    if missing := sorted(only - reached):
        yield failure(test.location, f"the caller cannot reach {', '.join(missing)}", "grant it, or change the test")
    for call in test.calls:
        decision = decide_offline(route, principal, call.tool, call.arguments)
        if verdict(decision) != call.expect:
            reasons = [decision.failure.message] if isinstance(decision, Deny) else []
            reasons += [f"{rule.location}: {rule.text}" for rule in decision.rules]
            yield failure(call.location, f"{call.tool} gets {verdict(decision)}, not {call.expect}", "\n".join(reasons))
