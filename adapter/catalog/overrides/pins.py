"""What a policy does to an operation's arguments: pins and omissions."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from adapter.model.capability import Pin
from adapter.model.diagnostic import Diagnostic, Location, did_you_mean
from adapter.model.operation import Operation
from adapter.model.values import JsonObject
from adapter.schema import lookup as schemas

MAX_PATH_DEPTH = 32


@dataclass(frozen=True, slots=True)
class Hidden:
    """The arguments that one level of a policy file takes from the caller."""

    pins: Mapping[str, Pin] = field(default_factory=dict)
    omitted: Mapping[str, Location] = field(default_factory=dict)

    def named(self) -> list[tuple[str, Location]]:
        return [*((name, pin.location) for name, pin in self.pins.items()), *self.omitted.items()]


def arguments_of(operation: Operation) -> JsonObject:
    properties: JsonObject = operation.schema.get("properties", {})
    return properties


def path_arguments(operation: Operation) -> list[str]:
    return [parameter.argument for parameter in operation.binding.parameters if parameter.place == "path"]


def field_at(schema: JsonObject, path: str) -> JsonObject | None:
    """The schema at a dotted argument path, which passes through arrays as conditions and masks do."""
    if path.count(".") >= MAX_PATH_DEPTH:
        return None
    found, end = schemas.at(schema, path), len(path)
    while found is None and (end := path.rfind(".", 0, end)) > 0:
        if isinstance(items := (schemas.at(schema, path[:end]) or {}).get("items"), dict):
            return field_at({"$defs": schema.get("$defs", {})} | items, path[end + 1 :])
    return found


def unknown_argument(path: str, schema: JsonObject, key: str, location: Location) -> Diagnostic:
    parent, _, name = path.rpartition(".")
    outer = field_at(schema, parent) or {}
    inside = [f"{parent}.{inner}" for inner in outer.get("items", outer).get("properties", {})]
    known = inside or list(schema.get("properties", {}))
    # The commonest slip: a field of a body that is one argument, named as if it were top-level.
    if field_at(schema, f"body.{path}") is not None:
        known = [f"body.{path}"]
    otherwise = f"its arguments are {', '.join(known[:20])}" if known else "it takes no arguments"
    fix = did_you_mean(path, known) or did_you_mean(name, known, otherwise)
    return Diagnostic(location, "unknown-argument", f'{key} has no argument "{path}"', fix)


def check_source_level(hidden: Hidden, operations: Sequence[Operation]) -> Iterator[Diagnostic]:
    yield from _pinned_and_omitted(hidden.pins, hidden.omitted)
    named = hidden.named()
    known = {name for operation in operations for name in arguments_of(operation)} if named else set()
    for name, location in named:
        if name not in known:
            fix = did_you_mean(name, known, "remove it; `adapter catalog --json` shows each tool's arguments")
            yield Diagnostic(location, "unknown-argument", f'no operation has an argument "{name}"', fix)


def check_operation_level(own: Hidden, shared: Hidden, operation: Operation) -> Iterator[Diagnostic]:
    yield from _pinned_and_omitted({**shared.pins, **own.pins}, own.omitted)
    for name, location in own.named():
        if name in arguments_of(operation):
            continue
        if field_at(operation.schema, name) is None:
            yield unknown_argument(name, operation.schema, operation.key, location)
        else:
            message = f'"{name}" is a field inside an argument, and only whole arguments can be pinned or omitted'
            yield Diagnostic(location, "unknown-argument", message, "use an approval condition on the field instead")


def combine(own: Hidden, shared: Hidden, operation: Operation) -> Hidden:
    """What applies to this operation. Its own entry beats the source's."""
    known = arguments_of(operation)
    pins = {name: pin for name, pin in {**shared.pins, **own.pins}.items() if name in known}
    omitted = {name: at for name, at in {**shared.omitted, **own.omitted}.items() if name in known}
    for name, twin in _twins(operation):
        if name in pins and twin not in own.omitted:
            pins.setdefault(twin, Pin(twin, pins[name].location, pins[name].claim, pins[name].value))
        elif name in omitted:
            omitted.setdefault(twin, omitted[name])
    return Hidden(pins, {name: at for name, at in omitted.items() if name not in pins})


def check_combined(hidden: Hidden, operation: Operation) -> Iterator[Diagnostic]:
    for name in path_arguments(operation):
        if name in hidden.omitted:
            message = f'"{name}" cannot be omitted from {operation.key}, because it is part of the path'
            fix = 'pin it or set "enabled: false" on that operation, or omit it only where it is not in the path'
            yield Diagnostic(hidden.omitted[name], "bad-omit", message, fix)
    for name, pin in hidden.pins.items():
        if pin.claim is None and not schemas.fits(operation.schema, name, pin.value):
            shown = json.dumps(pin.value, ensure_ascii=False)
            wanted = json.dumps(_constraints(operation, name), ensure_ascii=False)
            message = f'{shown:.80} does not fit "{name}" of {operation.key}'
            yield Diagnostic(pin.location, "bad-pin", message, f"give a value that fits {wanted:.200}")


def namesakes(path: str, operation: Operation) -> list[str]:
    """The other argument paths that are sent under the same name: `id_query` and `body.id`, beside `id`."""
    others = [twin + path.removeprefix(name) for name, twin in _twins(operation) if f"{path}.".startswith(f"{name}.")]
    if operation.binding.body and not operation.binding.body.flattened:
        others += [f"{whole}.{path}" for whole in operation.binding.body.arguments]
    return [other for other in others if field_at(operation.schema, other) is not None]


def _twins(operation: Operation) -> Iterator[tuple[str, str]]:
    """A name that is sent in two places is two arguments; left open, the second would defeat a pin on the first."""
    for parameter in operation.binding.parameters:
        name = parameter.argument.removesuffix(f"_{parameter.place}")
        if name != parameter.argument and not parameter.name.endswith(parameter.place):
            yield name, parameter.argument


def _pinned_and_omitted(pins: Mapping[str, Pin], omitted: Mapping[str, Location]) -> Iterator[Diagnostic]:
    for name in pins.keys() & omitted.keys():
        message = f'"{name}" is omitted here and pinned on line {pins[name].location.line}'
        yield Diagnostic(omitted[name], "bad-omit", message, "keep one: a pin is sent, an omitted argument is not")


def _constraints(operation: Operation, name: str) -> JsonObject:
    target = schemas.at(operation.schema, name) or {}
    return {key: value for key, value in target.items() if key not in ("description", "title", "examples", "default")}
