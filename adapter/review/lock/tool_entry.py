"""A tool's entry in a lock. A key that would say "as usual" is left out."""

import dataclasses
from collections.abc import Iterable
from itertools import takewhile

from adapter.config.fields import format_duration
from adapter.model.binding import Body, Parameter
from adapter.model.capability import Approval, Capability, Pin
from adapter.model.operation import Operation, Shape
from adapter.model.values import Json, JsonObject
from adapter.openapi.paths import parse_path, segment_fits
from adapter.review.lock.definitions import Definitions
from adapter.review.lock.file import LockEntry
from adapter.review.lock.kept_names import holding
from adapter.review.lock.yaml_writer import BlockMapping, inline

PLAIN_JSON = "application/json"
"""As an Accept header it goes unwritten: it comes and goes with the response's fields, which are written."""
USUAL_STYLES = {
    "path": ("simple", False),
    "header": ("simple", False),
    "query": ("form", True),
    "cookie": ("form", True),
}


def tool_entry(tool: Capability, definitions: Definitions) -> LockEntry:
    uses: set[str] = set()
    defs = tool.operation.schema.get("$defs", {})

    def written(schema: Json) -> Json:
        return definitions.schema(schema, tool.source, defs, uses)

    schema = written({key: value for key, value in tool.schema.items() if key not in ("$defs", "type")})
    declared = tool.operation.schema.get("properties", {})
    pins = sorted(tool.pins, key=lambda pin: pin.argument)
    response = _visible(tool)
    data = {
        **holding(tool),
        **_policy(tool),
        "pins": {pin.argument: _pin(pin, written(declared.get(pin.argument))) for pin in pins},
        "unpinned": sorted(tool.unpinned),
        "description": tool.description,
        "keywords": list(tool.keywords),
        "examples": list(tool.examples),
        "priority": tool.priority,
        "arguments": BlockMapping(sorted(schema.pop("properties", {}).items())),
        "required": schema.pop("required", []),
        "constraints": schema,
        **_request(tool),
        "returns": tool.returns if isinstance(tool.returns, str) else sorted(set(tool.returns)) or "nothing",
    }
    entry = BlockMapping(_set(data), **_reserved(tool, data["arguments"]))
    if response and (
        (fields := definitions.shape(response, tool.source, tool.name, uses)) or tool.returns == "declared"
    ):
        entry["response"] = fields
    definitions.finish()
    return LockEntry.of(tool.name, entry, uses)


def usual_parameter(argument: str, place: Json) -> Parameter:
    return Parameter(argument, argument, place, *USUAL_STYLES[place])


def _policy(tool: Capability) -> JsonObject:
    return {
        "scope": tool.scope,
        "risk": tool.risk,
        "derived_risk": tool.derived_risk != tool.risk and tool.derived_risk,
        "approval": (tool.approval.can_ask or tool.risk == "dangerous") and _approval(tool.approval),
        "reason": tool.reason,
        "exposure": tool.exposure != "model" and tool.exposure,
        "rate_limit": tool.rate_limit and str(tool.rate_limit),
        "timeout": tool.timeout and format_duration(tool.timeout),
        "idempotent": tool.idempotent,
        "open": tool.open,
        "allow_slash": sorted(set(tool.allow_slash)),
        "sensitive": sorted(set(tool.sensitive)),
    }


def _approval(approval: Approval) -> Json:
    if approval.always or not approval.when:
        return "always" if approval.always else "never"
    written = (
        {"param": c.param, "op": c.op, "value": _sorted(c.value), **_set({"label": c.label})} for c in approval.when
    )
    return {"when": sorted(written, key=inline)}


def _pin(pin: Pin, schema: Json) -> JsonObject:
    return {**({"claim": pin.claim} if pin.claim else {"value": _sorted(pin.value)}), **_set({"fits": schema})}


def _request(tool: Capability) -> JsonObject:
    operation = tool.operation
    parameters = sorted(operation.binding.parameters, key=lambda parameter: parameter.argument)
    return {
        "sent_as": operation.binding.template != operation.binding.path and operation.binding.template,
        "query": operation.binding.query,
        "accept": operation.binding.accept != PLAIN_JSON and operation.binding.accept,
        "parameters": {p.argument: _parameter(p) for p in parameters if p.argument not in tool.omitted},
        "body": operation.binding.body and _body(operation.binding.body, takes_any=_takes_any(tool)),
        "not_paths": {
            argument: sorted(paths) for argument, paths in sorted(operation.binding.literals.items()) if paths
        },
        "longer_paths": tool.allow_slash and _longer_paths(operation),
    }


def _takes_any(tool: Capability) -> bool:
    return bool(tool.open or tool.operation.schema.get("additionalProperties"))


def _reserved(tool: Capability, arguments: JsonObject) -> JsonObject:
    """Only where a caller chooses names. Elsewhere a spec's API keys and omitted arguments can change freely."""
    parameters = tool.operation.binding.parameters
    if not (_takes_any(tool) or any(_may_be_object(arguments.get(p.argument)) for p in parameters)):
        return {}
    omitted = [parameter.name for parameter in parameters if parameter.argument in tool.omitted]
    return {"reserved": sorted({*tool.operation.binding.reserved, *tool.omitted, *omitted})}


def _may_be_object(schema: JsonObject | None) -> bool:
    if schema is None:
        return False
    if branches := schema.get("anyOf"):
        return any(map(_may_be_object, branches))
    kinds = schema.get("type", "object")
    return "object" in kinds or ("array" in kinds and _may_be_object(schema.get("items", {})))


def _longer_paths(operation: Operation) -> list[str]:
    """The other paths that a value with a slash could form."""
    own = parse_path(operation.binding.path).segments()
    fixed = list(takewhile(lambda segment: "{}" not in segment, own))
    return sorted(
        path
        for path in operation.binding.peers
        if len(segments := parse_path(path).segments()) > len(own) and all(map(segment_fits, segments, fixed))
    )


def _parameter(parameter: Parameter) -> Json:
    usual = usual_parameter(parameter.argument, parameter.place)
    if parameter == usual:
        return parameter.place
    values = {field.name: getattr(parameter, field.name) for field in dataclasses.fields(parameter)}
    return {"place": parameter.place, **{key: value for key, value in values.items() if value != getattr(usual, key)}}


def _body(body: Body, *, takes_any: bool) -> JsonObject:
    """Its arguments are those that are not parameters."""
    written = {
        "media_type": body.media_type,
        "required": body.required,
        "whole": not body.flattened and body.arguments[0],
        "binary": body.binary,
        "encoding": _sorted(body.encoding),
        "rules": _sorted(body.rules),
        "xml": _sorted(body.xml),
        "read_only": takes_any and sorted(body.read_only),
    }
    return _set(written)


def _visible(tool: Capability) -> Shape | None:
    """The declared fields that a model may see."""
    if isinstance(tool.returns, str):
        return tool.operation.response
    return _narrowed(tool.operation.response or Shape(), tool.returns)


def _narrowed(shape: Shape, paths: Iterable[str]) -> Shape:
    """A listed path that the spec does not declare lets anything through. A dot may be part of a declared key."""
    rests: dict[str, set[str]] = {}
    for path in paths:
        keys = [path[:end] for end, character in enumerate(f"{path}.") if character == "."]
        for key in [key for key in keys if key in shape.fields] or keys[:1]:
            rests.setdefault(key, set()).add(path[len(key) + 1 :])
    narrowed = Shape()
    for key, below in rests.items():
        inner = shape.fields.get(key, shape.others) or Shape(anything=True)
        narrowed.fields[key] = inner if "" in below else _narrowed(inner, below)
    return narrowed


def _set(values: JsonObject) -> JsonObject:
    return {key: value for key, value in values.items() if value}


def _sorted(value: Json) -> Json:
    if isinstance(value, list | tuple):
        return [_sorted(item) for item in value]
    return {key: _sorted(value[key]) for key in sorted(value)} if hasattr(value, "keys") else value
