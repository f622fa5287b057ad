"""`adapter explain`: a decision and the lines that made it, or who can reach a tool."""

import time
from collections.abc import Iterable, Iterator
from typing import Annotated

from cyclopts import Parameter

from adapter.cli.shared.claims import Repeated, claims_from
from adapter.cli.shared.output import UsageError, open_project, print_json, route_named, say
from adapter.config.dates import parse_start
from adapter.model.binding import in_writing
from adapter.model.diagnostic import CommandError, did_you_mean
from adapter.model.principal import Principal
from adapter.model.values import JsonObject, from_json
from adapter.policy.checks.requirements import requirement_rules
from adapter.policy.decision import Deny, Rule
from adapter.policy.explain import Explanation, Reach, explain_call, explain_reach, verdict
from adapter.policy.explain_sign_in import sign_in_rules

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
    at: str | None = None,
    as_json: Annotated[bool, Parameter(name="--json")] = False,
) -> None:
    """Show the decision for a caller and the lines that made it. With no caller, show who can reach the tool.

    It works offline, so blocks, health and rate limits are left out.

    Parameters
    ----------
    route
        The route. To ask about every route, give the tool alone.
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
    at
        The day or time at which to decide, such as 2027-01-31. By default, now.
    as_json
        Print JSON.
    """
    now, project = _moment(at), open_project()
    routes = list(project.routes.values()) if tool is None else [route_named(project.routes, route)]
    name, catalog = tool or route, project.catalog.capabilities
    if name not in catalog:
        fix = "name a tool after the route" if name in project.routes else "run `adapter catalog` to see the names"
        raise CommandError(f'no tool is named "{name}"; {did_you_mean(name, catalog, fix)}')
    capability = catalog[name]
    if sub is None and not scope and not claim and arguments is None:
        # A reviewer who asks who can reach a tool needs the other routes too.
        routes += [other for other in project.routes.values() if other not in routes]
        principal = None
        found: list[Explanation | Reach] = [explain_reach(each, capability, now) for each in routes]
    else:
        principal = Principal.imagined(claims_from(sub or "anyone", scope, claim))
        principal = principal.with_bare_scopes(project.settings.value.scope_prefix)
        given = None if arguments is None else _arguments(arguments)
        found = [explain_call(each, principal, name, given, now) for each in routes]
    settings = project.settings
    answers = [
        _as_json(
            each.name,
            answer,
            (*sign_in_rules(settings, each, capability, principal), *requirement_rules(settings, each, capability)),
        )
        for each, answer in zip(routes, found, strict=True)
    ]
    if principal:
        answers = [answer | {"hint": _GIVE_ARGUMENTS} if "reachable" in answer else answer for answer in answers]
    if as_json:
        return print_json({"tool": name, "routes": answers})
    say(f"{name}: {capability.operation.key} of {capability.source}, {capability.risk}, scope {capability.scope}")
    for answer in answers:
        say("\n".join(_lines(answer)))


def _moment(text: str | None) -> float:
    try:
        return time.time() if text is None else parse_start(text)
    except ValueError:
        raise UsageError("--at takes a day such as 2027-01-31, or a time such as 2027-01-31T17:00:00Z") from None


def _arguments(text: str) -> JsonObject:
    try:
        value = from_json(text)
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, dict):
        raise UsageError("""--arguments takes a JSON object, such as '{"order_id": "7"}'""")
    return value


def _as_json(route: str, answer: Explanation | Reach, of_settings: Iterable[Rule]) -> JsonObject:
    lines = (*answer.rules, *of_settings)
    rules = [{"file": rule.location.file, "line": rule.location.line, "text": rule.text} for rule in lines]
    if isinstance(answer, Reach):
        return {"route": route, "reachable": answer.reachable, "rules": rules}
    decision = answer.decision
    head = {"route": route, "decision": verdict(decision)}
    if isinstance(decision, Deny):
        return head | {"error": decision.failure.as_json(), "rules": rules}
    request = in_writing(decision.call.request)
    return head | {"request": f"{request.method} {request.target}", "rules": rules}


def _lines(answer: JsonObject) -> Iterator[str]:
    head = answer.get("decision") or ("reachable" if answer["reachable"] else "nobody can reach it")
    if error := answer.get("error"):
        head += f" ({error['code']})"
    yield f"\n{answer['route']}: {head}"
    yield from (f"  {rule['file']}:{rule['line']}: {rule['text']}" for rule in answer["rules"])
    if error:
        yield f"  the caller is told: {error['message']}"
    yield from (f"  {key}: {answer[key]}" for key in ("request", "hint") if key in answer)
