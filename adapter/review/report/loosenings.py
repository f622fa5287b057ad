"""Where a project allows more than the defaults or its own requirements would, and the reasons that it gives."""

from collections.abc import Collection, Iterable, Iterator

from adapter.catalog.overrides.acc import asks_for_approval, switched_off
from adapter.config.settings import Settings
from adapter.config.strict import Parsed
from adapter.model.capability import Capability
from adapter.model.values import RISKS
from adapter.policy.route import Route
from adapter.policy.rules.requirements import exception_keys
from adapter.review.report.entries import ReportEntry, ToolRemark
from adapter.review.report.exposure import ToolExposure, when_it_waits

_USUALLY_NOT_APPLIED = {401, 429}


def exceptions(settings: Parsed[Settings], tools: Iterable[ToolExposure]) -> list[ReportEntry]:
    """To `require`."""
    reasons = settings.value.require.exceptions if settings.value.require else {}
    named = {key: (one.tool.name,) for one in tools for key in exception_keys(one.tool) if key in reasons}
    return [
        ReportEntry(f"Except {key}: {reason}", settings.locate("require", "except", key), named.get(key, ()))
        for key, reason in sorted(reasons.items())
    ]


def loosened_tools(tools: Iterable[ToolExposure], routes: Collection[Route]) -> list[ToolRemark]:
    """Also those that run only as an owner's lookup, which needs no grant."""
    found = []
    for one in tools:
        tool = one.tool
        running = [route for route in routes if tool.name in route.tools or tool.name in route.lookups]
        lines = list(_loosenings(tool, one.routes))
        # A policy may also loosen what a spec declares, and then only its reason is left to show that.
        if running and (lines or tool.reason):
            lines = lines or ["Its policy gives a reason for its settings"]
            found.append(ToolRemark(tool, [route.name for route in running], lines, tool.reason))
    return found


def loosened_settings(settings: Parsed[Settings], routes: Iterable[Route]) -> Iterator[ReportEntry]:
    for route in routes:
        if route.approvers and route.approvers.allow_requester:
            asking = tuple(name for name, tool in route.tools.items() if tool.can_ask)
            yield ReportEntry("An approver may approve their own call", route.approvers.location, asking, route.name)
    for name, source in settings.value.sources.items():
        if statuses := [str(status) for status in source.not_applied if status not in _USUALLY_NOT_APPLIED]:
            text = f"A write to {name} may also be sent again after {', '.join(statuses)}"
            yield ReportEntry(text, settings.locate("sources", name, "not_applied"))


def _loosenings(tool: Capability, routes: Iterable[Route]) -> Iterator[str]:
    operation = tool.operation
    if RISKS.index(tool.risk) < RISKS.index(tool.derived_risk):
        yield f"Its risk is lowered from {tool.derived_risk} to {tool.risk}"
    asks = f"approval only {waits}" if (waits := when_it_waits(tool)) else "no approval"
    if tool.risk == "dangerous" and not tool.approval.always:
        yield f"It is dangerous, and needs {asks}"
    elif not tool.approval.always and tool.approval.location.file != operation.location.file:
        yield from [f"It needs {asks}, in place of what its spec asks"] * asks_for_approval(operation)
    if switched_off(operation):
        yield "It is enabled against its x-agent-capability"
    elif operation.deprecated or operation.internal:
        yield f"It is enabled, though its spec calls it {'deprecated' if operation.deprecated else 'internal'}"
    if tool.free:
        yield f"No pin or omission binds {', '.join(tool.free)}"
    if tool.unpinned_accepted:
        yield "Its policy accepts that it is unpinned"
    if tool.idempotent and tool.risk != "read":
        yield "It is idempotent, so a call may be sent more than once"
    if tool.open:
        yield "Its body is open to undeclared fields"
    if tool.allow_slash:
        yield f"A slash is allowed in {', '.join(tool.allow_slash)}"
    if tool.any_format and any(route.screen(route.tools[tool.name]) for route in routes):
        yield "An answer that is not JSON gets past never_return"
