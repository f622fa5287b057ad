"""Which tools are not bound to the tenant, and what binds the others."""

from collections.abc import Iterable, Iterator

from adapter.model.capability import Capability
from adapter.policy.route import Route
from adapter.policy.rules import audience, limits, owners
from adapter.policy.users import EVERY_TENANT
from adapter.review.report.entries import ReportEntry, ToolRemark, merged
from adapter.review.report.exposure import ToolExposure, routes_by


def unpinned_tools(tools: Iterable[ToolExposure]) -> list[ToolRemark]:
    """Those that no policy accepts come first, and have no reason."""
    found = []
    for one in tools:
        tool = one.tool
        lacking = {route.name: claims for route in one.routes if (claims := route.unpinned(route.tools[tool.name]))}
        if lacking:
            by_claims = routes_by((claims, route) for route, claims in lacking.items())
            lines = [f"{', '.join(routes)}: {_unbound(claims)}" for claims, routes in by_claims.items()]
            found.append(ToolRemark(tool, list(lacking), lines, tool.reason if tool.unpinned_accepted else ""))
    return sorted(found, key=lambda remark: remark.tool.unpinned_accepted)


def tenant_bindings(routes: Iterable[Route]) -> list[ReportEntry]:
    return merged(entry for route in routes for entry in _bindings_on(route))


def sources_with_no_pin(tools: Iterable[ToolExposure]) -> list[str]:
    """Of those that a route opens."""
    exposed, pinning = set(), set()
    for one in tools:
        exposed |= {one.tool.source} if one.routes else set()
        pinning |= {one.tool.source} if one.tool.pins else set()
    return sorted(exposed - pinning)


def tenants_of(route: Route) -> str:
    if route.tenant_claims:
        return f"Tenant claim{'s' * (len(route.tenant_claims) > 1)}: {', '.join(route.tenant_claims)}"
    return "No tenant claim" if route.tenancy.declared is None else "One tenant"


def _unbound(claims: tuple[str, ...]) -> str:
    if EVERY_TENANT in claims:
        return "the route has no tenant claim"
    return f"nothing binds it to the claim {', '.join(claims)}"


def _bindings_on(route: Route) -> Iterator[ReportEntry]:
    for tool in route.tools.values():
        # A limit that only some of a tool's grants have binds nothing.
        if bound := set(route.tenant_claims).difference(route.unpinned(tool)):
            yield from _bindings(route, tool, bound)


def _bindings(route: Route, tool: Capability, claims: set[str]) -> Iterator[ReportEntry]:
    names, note = (tool.name,), f"Except at the free path {', '.join(tool.free)}" if tool.free else ""
    for pin in tool.pins:
        if pin.claim in claims:
            yield ReportEntry(f"A pin: {pin.argument} is the claim {pin.claim}", pin.location, names, note=note)
    if tool.owner and tool.owner.claim in claims:
        yield ReportEntry(f"An owner check: {owners.describe(tool.owner)}", tool.owner.location, names)
    for limit in tool.limits:
        if limit.in_claim in claims and not limit.optional:
            yield ReportEntry(f"A limit: {limits.describe(limit)}", limit.location, names)
    for grant in route.grants:
        for limit in grant.limits.get(tool.name, ()):
            if limit.in_claim in claims and not limit.optional:
                text = f"A limit for {audience.describe(grant.to)}: {limits.describe(limit)}"
                yield ReportEntry(text, limit.location, names, route.name)
