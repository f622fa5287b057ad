"""`adapter explain`: a decision and the lines that made it, or who can reach a tool."""

import json
from collections.abc import Iterable, Iterator
from typing import Annotated

from cyclopts import Parameter

from adapter.cli.shared.claims import Repeated, claims_from
from adapter.cli.shared.output import UsageError, open_project, print_json, route_named, say
from adapter.model.capability import Capability
from adapter.model.diagnostic import CommandError, did_you_mean
from adapter.model.principal import Principal
from adapter.model.route import Restrictions
from adapter.model.values import JsonObject
from adapter.policy.decide import decide, encoded, grant_rules
from adapter.policy.decision import Attempt, Deny, Rule
from adapter.policy.route import Route
from adapter.policy.route_tests import verdict
from adapter.policy.rules import audience, conditions

_GIVE_ARGUMENTS = "give --arguments to see the decision on a call"


def explain(
    route: str,
    tool: str | None = None,
    /,
    *,
    sub: str | None = None,
    scope: Repeated = None,
    claim: Repeated = None,
    arguments: Annotated[str | None, Parameter(alias="--args")] = None,
    as_json: Annotated[bool, Parameter(name="--json")] = False,
) -> None:
    """Show the decision for a caller and the lines that made it. With no caller, show who can reach the tool.

    It works offline, so blocks, health and rate limits are left out.

    Parameters
    ----------
    route
        The route. Leave it out to ask about every route.
    tool
        The tool's name.
    sub
        The caller's subject.
    scope
        An OAuth scope of the caller. Repeat it for more.
    claim
        A claim of the caller, as NAME=TEXT or NAME:=JSON. Repeat a name for a list.
    arguments
        The call's arguments, as a JSON object.
    as_json
        Print JSON.
    """
    project = open_project()
    routes = list(project.routes.values()) if tool is None else [route_named(project.routes, route)]
    name, catalog = tool or route, project.catalog.capabilities
    if name not in catalog:
        fix = "name a tool after the route" if name in project.routes else "run `adapter catalog` to see the names"
        raise CommandError(f'no tool is named "{name}"; {did_you_mean(name, catalog, fix)}')
    if sub is None and not scope and not claim and arguments is None:
        # A reviewer who asks who can reach a tool needs the other routes too.
        routes += [other for other in project.routes.values() if other not in routes]
        answers = [_reach(each, catalog[name]) for each in routes]
    else:
        claims = claims_from(sub or "anyone", scope, claim)
        principal = Principal.from_claims({key: value for key, value in claims.items() if key != "exp"})
        given = None if arguments is None else _arguments(arguments)
        answers = [_decision(each, principal, name, given) for each in routes]
    if as_json:
        return print_json({"tool": name, "routes": answers})
    capability = catalog[name]
    say(f"{name}: {capability.operation.key} of {capability.source}, {capability.risk}, scope {capability.scope}")
    for answer in answers:
        say("\n".join(_lines(answer)))


def _arguments(text: str) -> JsonObject:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, dict):
        raise UsageError("""--arguments takes a JSON object, such as '{"order_id": "7"}'""")
    return value


def _decision(route: Route, principal: Principal, name: str, arguments: JsonObject | None) -> JsonObject:
    decision = encoded(decide(route, principal, Attempt(name, arguments or {}), Restrictions(), now=0))
    if isinstance(decision, Deny) and arguments is None and decision.failure.code == "invalid_arguments":
        tool = route.tools[name]
        rules = [*grant_rules(route, principal, name), *_pins(tool), *_approval(route, tool)]
        return {"route": route.name, "reachable": True, "rules": _rules(rules), "hint": _GIVE_ARGUMENTS}
    answer: JsonObject = {"route": route.name, "decision": verdict(decision)}
    if isinstance(decision, Deny):
        return answer | {"error": decision.failure.as_json(), "rules": _rules(decision.rules)}
    request, rules = decision.call.request, [*decision.rules, *_pins(decision.call.tool)]
    if answer["decision"] == "approval":
        rules += _approvers(route)
    return answer | {"request": f"{request.method} {request.target}", "rules": _rules(rules)}


def _reach(route: Route, tool: Capability) -> JsonObject:
    if tool.name in route.denied:
        rules = [Rule(route.denied[tool.name][1], "denied, which beats every grant")]
    elif tool.name not in route.tools:
        rules = [] if tool.enabled else [Rule(tool.location, "disabled")]
    else:
        grants = [grant for grant in route.grants if tool.name in grant.tools]
        rules = [Rule(grant.location, f"granted to {audience.describe(grant.to)}") for grant in grants]
        if route.require_catalog_scope:
            rules.append(Rule(route.location, f"the token must also have scope {tool.scope}"))
        rules += [*_pins(tool), *_approval(route, tool)]
    return {"route": route.name, "reachable": tool.name in route.tools, "rules": _rules(rules)}


def _pins(tool: Capability) -> Iterator[Rule]:
    for pin in tool.pins:
        origin = f"the claim {pin.claim}" if pin.claim else json.dumps(pin.value, ensure_ascii=False)
        yield Rule(pin.location, f"{pin.argument} is pinned to {origin}")


def _approval(route: Route, tool: Capability) -> Iterator[Rule]:
    if tool.approval.always:
        yield Rule(tool.approval.location, "every call needs approval")
    for condition in tool.approval.when:
        yield Rule(condition.location, f"needs approval when {conditions.describe(condition)}")
    if tool.approval.can_ask:
        yield from _approvers(route)


def _approvers(route: Route) -> Iterator[Rule]:
    if approvers := route.approvers:
        own = "the requester included" if approvers.allow_requester else "never the requester"
        yield Rule(approvers.location, f"decided by {audience.describe(approvers.audience)}, {own}")


def _rules(rules: Iterable[Rule]) -> list[JsonObject]:
    return [{"file": rule.location.file, "line": rule.location.line, "text": rule.text} for rule in rules]


def _lines(answer: JsonObject) -> Iterator[str]:
    head = answer.get("decision") or ("reachable" if answer["reachable"] else "nobody can reach it")
    if error := answer.get("error"):
        head += f" ({error['code']})"
    yield f"\n{answer['route']}: {head}"
    yield from (f"  {rule['file']}:{rule['line']}: {rule['text']}" for rule in answer["rules"])
    if error:
        yield f"  the caller is told: {error['message']}"
    yield from (f"  {key}: {answer[key]}" for key in ("request", "hint") if key in answer)
