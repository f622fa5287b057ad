"""What one caller may reach on one route. Listing, search and calls all start here."""

from typing import NamedTuple

from adapter.model.capability import Capability
from adapter.model.principal import Principal
from adapter.model.route import BlockKind, Grant, Restrictions
from adapter.model.values import JsonObject
from adapter.policy.route import Route, Surface
from adapter.policy.rules.audience import holds
from adapter.policy.rules.until import has_ended

_NOTHING = Surface({}, {}, frozenset())


class _Access(NamedTuple):
    """All that a surface depends on."""

    grants: tuple[bool, ...]
    scopes: frozenset[str] | None
    restrictions: Restrictions


def surface_of(route: Route, principal: Principal, restrictions: Restrictions, now: float) -> Surface:
    if caller_block(route, principal, restrictions):
        return _NOTHING
    access = _Access(
        tuple(grant_holds(grant, principal, now) for grant in route.grants),
        principal.scopes if route.require_catalog_scope else None,
        restrictions,
    )
    if (surface := route.surfaces.get(access)) is None:
        surface = route.surfaces[access] = _build(route, access)
    return surface


def grant_holds(grant: Grant, principal: Principal, now: float) -> bool:
    return holds(grant.to, principal) and not has_ended(grant.until, now)


def surface_for(route: Route, claims: JsonObject | None, now: float) -> Surface:
    """Offline: of a token with these claims or, given none, the whole surface."""
    if claims is None:
        return whole_surface(route)
    return surface_of(route, Principal.from_claims(claims), Restrictions(), now)


def whole_surface(route: Route) -> Surface:
    """Of a caller who holds every grant."""
    return _build(route, _Access((True,) * len(route.grants), None, Restrictions()))


def oauth_scopes(route: Route) -> set[str]:
    """The scopes of a token that make a difference on this route."""
    catalog = {tool.scope for tool in route.tools.values()} if route.require_catalog_scope else set()
    return catalog.union(*(grant.to.scopes for grant in route.grants))


def caller_block(route: Route, principal: Principal, restrictions: Restrictions) -> tuple[BlockKind, str] | None:
    return _first_block(
        restrictions, ("route", route.name), ("subject", principal.subject), ("client", principal.client)
    )


def tool_block(tool: Capability, restrictions: Restrictions) -> tuple[BlockKind, str] | None:
    return _first_block(restrictions, ("tool", tool.name), ("source", tool.source))


def _first_block(restrictions: Restrictions, *candidates: tuple[BlockKind, str]) -> tuple[BlockKind, str] | None:
    if not restrictions.blocks:
        return None
    return next((block for block in candidates if block in restrictions.blocks), None)


def _build(route: Route, access: _Access) -> Surface:
    granted = set().union(*(grant.tools for grant, held in zip(route.grants, access.grants, strict=True) if held))
    reached = [
        tool
        for tool in route.tools.values()
        if tool.name in granted
        and (access.scopes is None or tool.scope in access.scopes)
        and tool.source not in access.restrictions.down
        and tool.name not in access.restrictions.withdrawn
        and not tool_block(tool, access.restrictions)
    ]
    tools = {tool.name: tool for tool in reached if tool.exposure == "model"}
    system = {tool.name: tool for tool in reached if tool.exposure == "system"}
    return Surface(tools, system, frozenset(tool.risk for tool in tools.values()))
