"""What each route can read: the fields and headers of every tool's answer there."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from adapter.catalog.secret_fields import SecretFinder
from adapter.model.binding import HttpBinding
from adapter.model.capability import Capability
from adapter.model.outcome import Empty, Payload
from adapter.policy.route import Route
from adapter.policy.tool import Tool
from adapter.results.never_return import NOT_JSON, still_shown
from adapter.review.report.exposure import routes_by
from adapter.review.report.fields import FieldFinder, FieldPath, SharedPart, names_in


@dataclass(frozen=True, slots=True)
class Reading:
    """What a caller can be shown of one tool's answers."""

    tool: Capability
    paths: tuple[FieldPath, ...]
    open_at: tuple[str, ...]
    kept_out: tuple[str, ...]
    """Only where it is open: the names that `never_return` still removes."""
    unsearched: bool
    """An answer that is not JSON gets through whole."""
    headers: tuple[str, ...]
    failure_fields: tuple[str, ...]
    """Those of its `success` rule, which a failure shows whatever `returns` says."""
    secrets: tuple[str, ...]

    @property
    def is_open(self) -> bool:
        """Whether fields that are not named get through too."""
        return self.tool.returns == "all" or bool(self.open_at)

    @property
    def extent(self) -> str:
        returns = self.tool.returns
        if returns == "all":
            return "Everything that the API sends"
        if self.paths:
            return "The declared fields" if returns == "declared" else "The listed fields"
        declared = self.tool.operation.response
        return "A plain value, with no field" if returns == "declared" and declared else "No field"


@dataclass(frozen=True, slots=True)
class RouteReading:
    route: Route
    names: list[str]
    """Of every field that any of its tools shows, at any depth."""
    headers: list[str]
    open_tools: int
    never_returned: list[str]


@dataclass(frozen=True)
class Readings:
    by_route: list[RouteReading]
    by_tool: dict[Reading, list[str]]
    """With the routes on which it holds. A tool has several where their `never_return` makes a difference."""
    parts: list[SharedPart]

    @cached_property
    def first_of(self) -> dict[str, Reading]:
        """By tool: the one that a link leads to."""
        return {reading.tool.name: reading for reading in reversed(self.by_tool)}


def readings(routes: Collection[Route]) -> Readings:
    fields, secrets = FieldFinder(tool for route in routes for tool in route.tools.values()), SecretFinder()
    found = {route: [_reading(route, tool, fields, secrets) for tool in route.tools.values()] for route in routes}
    pairs = [(reading, route.name) for route in routes for reading in found[route]]
    by_tool = routes_by(sorted(pairs, key=lambda pair: _rank(pair[0])))
    return Readings([_whole_route(route, found[route]) for route in routes], by_tool, fields.parts)


def never_returned(route: Route) -> Iterator[str]:
    """A line for each source, and one for the tools that get past it."""
    by_source = {tool.source: route.hidden_fields(tool) for tool in route.tools.values()}
    for source, hidden in sorted(by_source.items()):
        if hidden:
            yield f"Never returns {', '.join(sorted({field.name for field in hidden}))} from {source}"
    if unsearched := [tool.name for tool in route.tools.values() if tool.any_format and by_source[tool.source]]:
        yield f"Returns answers that are not JSON whole from {', '.join(unsearched)}"


def _reading(route: Route, tool: Tool, fields: FieldFinder, secrets: SecretFinder) -> Reading:
    screen, hidden = route.screen(tool), route.hidden_fields(tool)
    paths, open_at = fields.visible(tool, screen)
    told = (tool.success.field, tool.success.message) if tool.success else ()
    return Reading(
        tool,
        paths,
        open_at,
        kept_out=tuple(sorted({field.name for field in hidden})) if open_at or tool.returns == "all" else (),
        unsearched=tool.returns == "all" and NOT_JSON not in screen.keeps_out,
        headers=_headers(route, tool),
        failure_fields=tuple(still_shown(filter(None, told), hidden)),
        secrets=tuple(still_shown(secrets.in_result(tool), hidden)),
    )


def _rank(reading: Reading) -> tuple[bool, bool, str]:
    return reading.tool.returns != "all", not reading.is_open, reading.tool.name


def _headers(route: Route, tool: Tool) -> tuple[str, ...]:
    if not (route.has_extras and isinstance(tool.operation.binding, HttpBinding)):
        return ()
    answer = Payload(Empty(), "", {}, headers=dict.fromkeys(tool.shown_headers, ""))
    return tuple(route.screen(tool).restrict(answer, {}).headers)


def _whole_route(route: Route, of_tools: Collection[Reading]) -> RouteReading:
    names = names_in(path for reading in of_tools for path in reading.paths)
    names.update(name for reading in of_tools for path in reading.failure_fields for name in path.split("."))
    headers = {name for reading in of_tools for name in reading.headers}
    open_tools = sum(reading.is_open for reading in of_tools)
    return RouteReading(route, _in_order(names), _in_order(headers), open_tools, list(never_returned(route)))


def _in_order(names: Iterable[str]) -> list[str]:
    return sorted(names, key=lambda name: (name.casefold(), name))
