"""What the report says of a route's own settings."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from adapter.config.fields import format_duration
from adapter.model.values import json_size
from adapter.policy.listing import BUILTINS, instructions, tool_list
from adapter.policy.route import Route
from adapter.policy.surface import whole_surface
from adapter.review.report.exposure import approvers_of
from adapter.review.report.tenancy import tenants_of

BYTES_PER_TOKEN = 4


@dataclass(frozen=True, slots=True)
class ContextCost:
    """In bytes, for a caller who holds every grant."""

    listed: int
    """The tool list and the instructions: what a model gets before its first search."""
    everything: int
    """What listing every tool with its schema would take."""


def context_cost(route: Route) -> ContextCost:
    widest = whole_surface(route)
    every = [entry for entry in tool_list(replace(route, active="all"), widest) if entry["name"] not in BUILTINS]
    return ContextCost(json_size(tool_list(route, widest)) + json_size(instructions(route)), json_size(every))


def settings_of(route: Route) -> Iterator[str]:
    yield tenants_of(route)
    if route.approvers:
        yield f"Approved by {approvers_of(route)}, within {format_duration(route.approval_ttl)}"
    if route.request_scopes:
        yield f"Hosts are told to ask for {', '.join(route.request_scopes)}"
    if route.require_catalog_scope:
        yield "A token also needs each tool's own scope"
    if route.coerce:
        yield "Converts arguments of the wrong type that have one meaning"
    yield f"At most {route.rate_limit} for each caller, and {route.search_limit} hits for a search"
    if route.active:
        yield f"Lists {'every tool' if route.active == 'all' else ', '.join(route.active)} in full"
    if route.instructions:
        yield f"Tells the model: {route.instructions}"
    cost = context_cost(route)
    yield f"A model reads {_size(cost.listed)} before it searches; listing every tool takes {_size(cost.everything)}"


def _size(size: int) -> str:
    return f"{size / 1024:,.1f} KB ≈ {round(size // BYTES_PER_TOKEN, -1):,} tokens"
