"""A compiled route, and what one caller may reach on it."""

from collections.abc import Hashable, Mapping, MutableMapping
from dataclasses import dataclass, field
from typing import Literal

from cachetools import LRUCache

from adapter.model.diagnostic import Location
from adapter.model.route import Approvers, Grant, RouteTest
from adapter.model.values import Rate, Risk
from adapter.policy.tool import Tool

SURFACES_PER_ROUTE = 256


@dataclass(frozen=True, slots=True, eq=False, weakref_slot=True)
class Surface:
    """What one caller may reach on one route. Callers who hold the same grants share one object."""

    tools: Mapping[str, Tool]
    """What a model may list, search, describe and call, sorted by name."""
    system: Mapping[str, Tool]
    risks: frozenset[Risk]
    """The risks among `tools`."""


@dataclass(frozen=True, slots=True, eq=False)
class Route:
    name: str
    location: Location
    description: str
    instructions: str
    grants: tuple[Grant, ...]
    tools: Mapping[str, Tool]
    """What any grant opens, sorted by name."""
    deny: tuple[str, ...]
    """The names and globs as written."""
    denied: Mapping[str, tuple[Tool, Location]]
    """What `deny` matches, with the line that does."""
    require_catalog_scope: bool
    active: Literal["all"] | tuple[str, ...]
    search_limit: int
    rate_limit: Rate
    approvers: Approvers | None
    approval_ttl: float
    pin_claims: tuple[str, ...]
    """The claims that the pins of `tools` use, sorted."""
    tests: tuple[RouteTest, ...] = ()
    surfaces: MutableMapping[Hashable, Surface] = field(
        default_factory=lambda: LRUCache(SURFACES_PER_ROUTE), init=False, repr=False
    )
    """Those that `surface_of` has built."""
