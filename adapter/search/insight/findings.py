"""What a route's use suggests changing."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from adapter.model.diagnostic import some
from adapter.model.values import json_size
from adapter.policy.listing import tool_list
from adapter.policy.route import Route
from adapter.policy.surface import whole_surface
from adapter.search.insight.usage import Usage

ENOUGH_CALLS = 20
"""With fewer, an unused tool or a favourite may be chance."""
FAVOURITE = 0.2
"""The share of the calls found by search from which a tool is worth listing."""
SHOWN = 5

ERROR_ADVICE = {
    "unknown_tool": (
        "named a tool that the caller does not have",
        "grant the tool if the route should have it; if not, say so in the route's instructions",
    ),
    "bad_arguments": (
        "had bad arguments",
        "explain the arguments in the tool's description, or pin those that a model need not choose",
    ),
    "refused": (
        "were refused",
        "see why with `adapter audit`, then correct the token's claims, the grant or the rate limit",
    ),
    "upstream": ("failed at the API", "read the API's messages with `adapter audit`, and try `adapter call --verify`"),
}


@dataclass(frozen=True, slots=True)
class Suggestion:
    code: str
    message: str
    fix: str


@dataclass(frozen=True, slots=True)
class ObservedCost:
    """In bytes of JSON, for a caller who holds every grant."""

    tool_list: int
    per_search: int
    everything: int
    """The tool list with `active: all`."""


def context_cost(usage: Usage) -> ObservedCost:
    def size(route: Route) -> int:
        return json_size(tool_list(route, whole_surface(route)))

    per_search = usage.search_bytes // max(usage.searches, 1)
    return ObservedCost(size(usage.route), per_search, size(replace(usage.route, active="all")))


def never_used(usage: Usage) -> list[str]:
    return [name for name in usage.route.tools if name not in usage.used]


def findings(usage: Usage, cost: ObservedCost) -> list[Suggestion]:
    return [*_about_search(usage), *_about_errors(usage), *_about_listing(usage, cost), *_about_surface(usage)]


def _about_search(usage: Usage) -> Iterator[Suggestion]:
    for name, count in usage.missed.most_common(SHOWN):
        tool, query = usage.route.tools[name], usage.missed_by[name]
        yield Suggestion(
            "missed-tool",
            f'{name} was called {_count(count, "time")} after a search that missed it, such as "{query}"',
            f"add a keyword or an example under {tool.operation.key} in policies/{tool.source}.yaml",
        )
    if usage.dead_ends:
        queries = some((f'"{query}"' for query, _ in usage.dead_ends.most_common()), SHOWN)
        yield Suggestion(
            "dead-end",
            f"{_count(usage.dead_ends.total(), 'search', 'searches')} led nowhere: {queries}",
            "if a tool does this, add the users' words to its keywords or to search.glossary",
        )
    if 0 < usage.lexical < usage.searches:
        message = f"{usage.lexical} of {usage.searches} searches were lexical"
        yield Suggestion("lexical-search", message, 'look for "search is lexical" in the server\'s log')


def _about_errors(usage: Usage) -> Iterator[Suggestion]:
    for kind, (what, fix) in ERROR_ADVICE.items():
        if tools := usage.errors[kind]:
            worst = some((f"{name} ({count})" for name, count in tools.most_common()), SHOWN)
            yield Suggestion(kind.replace("_", "-"), f"{tools.total()} of {usage.calls} calls {what}: {worst}", fix)


def _about_listing(usage: Usage, cost: ObservedCost) -> Iterator[Suggestion]:
    route, file = usage.route, usage.route.location.file
    if route.active == "all" or usage.calls < ENOUGH_CALLS:
        return
    if cost.everything <= cost.tool_list + cost.per_search:
        yield Suggestion(
            "list-everything", "listing every tool costs less than one search", f"set active: all in {file}"
        )
        return
    for name, count in usage.found.most_common():
        if name not in route.active and count >= FAVOURITE * max(usage.found.total(), ENOUGH_CALLS):
            message = f"{name} was searched for and called {_count(count, 'time')}"
            yield Suggestion("make-active", message, f"save the search: add it to active in {file}")
    if idle := [name for name in route.active if name not in usage.used]:
        yield Suggestion(
            "idle-active", f"listed and never called: {some(idle, SHOWN)}", f"remove from active in {file}"
        )


def _about_surface(usage: Usage) -> Iterator[Suggestion]:
    route = usage.route
    if usage.calls >= ENOUGH_CALLS and (unused := never_used(usage)):
        riskiest = sorted(
            unused, key=lambda name: (route.tools[name].risk != "dangerous", route.tools[name].risk == "read")
        )
        message = f"{len(unused)} of {len(route.tools)} tools had no call: {some(riskiest, SHOWN)}"
        yield Suggestion(
            "never-used", message, f"narrow the route: remove their grants, or deny them, in {route.location.file}"
        )
    if len(usage.locks) > 1:
        message = f"the route was served under {len(usage.locks)} locks, and these figures mix them"
        yield Suggestion("lock-changed", message, "use --since for the latest, and `adapter diff` to see what changed")
    elif usage.surface_changes:
        message = f"a caller's number of tools changed {_count(usage.surface_changes, 'time')} under one lock"
        yield Suggestion(
            "surface-changed", message, "look for blocks, failing health checks and tokens whose scopes vary"
        )


def _count(number: int, one: str, many: str = "") -> str:
    return f"{number} {one if number == 1 else many or one + 's'}"
