"""Finds the mistakes in a policy file's `pin`, `omit` and `free`."""

import json
from collections.abc import Iterator, Mapping, Sequence

from adapter.catalog.overrides.appearances import SchemaSurvey, takes_any_name
from adapter.catalog.overrides.pins import (
    MAX_PATH_DEPTH,
    Hidden,
    arguments_of,
    everywhere,
    field_at,
    parent_among,
    path_arguments,
    place_of,
    unknown_argument,
)
from adapter.model.capability import Capability, Pin
from adapter.model.diagnostic import Diagnostic, Location, did_you_mean
from adapter.model.operation import Operation
from adapter.model.values import JsonObject
from adapter.schema import lookup as schemas


def source_level(hidden: Hidden, operations: Sequence[Operation], survey: SchemaSurvey) -> Iterator[Diagnostic]:
    yield from _pinned_and_omitted(hidden.pins, hidden.omitted)
    named = hidden.named()
    known = {name for operation in operations for name in arguments_of(operation)} if named else set()
    for name, location in named:
        if name not in known and not any(_is_inside(name, operation, survey) for operation in operations):
            fix = did_you_mean(name, known, "remove it; `adapter catalog --json` shows each tool's arguments")
            yield Diagnostic(location, "unknown-argument", f'no operation has an argument "{name}"', fix)


def operation_level(own: Hidden, shared: Hidden, operation: Operation, survey: SchemaSurvey) -> Iterator[Diagnostic]:
    yield from _pinned_and_omitted({**shared.pins, **own.pins}, own.omitted)
    inherited = dict(shared.named())
    for name, location in own.named():
        if place_of(name, operation, is_path=True):
            continue
        # A bare name fills no nested field. It is enough to omit one, or to stand in for the source's rule.
        if not ((name not in own.pins or name in inherited) and _is_inside(name, operation, survey)):
            yield unknown_argument(name, operation.schema, operation.key, location)


def combined(hidden: Hidden, operation: Operation) -> Iterator[Diagnostic]:
    for name in path_arguments(operation):
        if name in hidden.omitted:
            message = f'"{name}" cannot be omitted from {operation.key}, because it is part of the path'
            fix = 'pin it or set "enabled: false" on that operation, or omit it only where it is not in the path'
            yield Diagnostic(hidden.omitted[name], "bad-omit", message, fix)
    for name, pin in hidden.pins.items():
        if parent := parent_among(name, [*hidden.pins, *hidden.omitted], operation):
            message = f'"{name}" of {operation.key} is inside "{parent}", which is pinned or omitted as a whole'
            yield Diagnostic(pin.location, "bad-pin", message, "keep one of the two")
        elif pin.claim is None and not schemas.fits(operation.schema, name, pin.value):
            shown = json.dumps(pin.value, ensure_ascii=False)
            wanted = json.dumps(_constraints(operation, name), ensure_ascii=False)
            message = f'{shown:.80} does not fit "{name}" of {operation.key}'
            yield Diagnostic(pin.location, "bad-pin", message, f"give a value that fits {wanted:.200}")


def free_path(path: str, location: Location, own: Hidden, shared: Hidden, tool: Capability) -> Iterator[Diagnostic]:
    operation, layout = tool.operation, tool.operation.binding.layout()
    if (keys := _keys_of(path, tool)) is None:
        yield unknown_argument(path, operation.schema, operation.key, location)
        return
    names = everywhere(own, shared)
    match = names.search(operation, layout).at(keys)
    taken = [*tool.omitted, *(pin.argument for pin in tool.pins)]
    if holder := path if path in taken else parent_among(path, taken, operation):
        message = f'"{path}" frees nothing, because "{holder}" is pinned or omitted as a whole'
        yield Diagnostic(location, "bad-free", message, "keep one of the two")
    elif not (match.names or match.inside):
        listed = ", ".join(sorted(name for name, _ in names.named()))
        fix = f"give the whole path of a field that is named like {listed}" if listed else "remove it"
        yield Diagnostic(location, "bad-free", f'"{path}" frees nothing, because no pin or omission binds it', fix)


def _keys_of(path: str, tool: Capability) -> tuple[str, ...] | None:
    """Of a field that is declared, or that lies where a caller chooses the keys."""
    schema, layout, steps = tool.operation.schema, tool.operation.binding.layout(), path.split(".")
    if len(steps) > MAX_PATH_DEPTH or not all(steps):
        return None
    for end in range(len(steps), 0, -1):
        if found := schemas.fields_at(schema, ".".join(steps[:end])):
            is_open = tool.open and found[0][0] not in layout.beside
            if end == len(steps) or is_open or any(map(takes_any_name, schemas.through_arrays(found[1]))):
                return (*found[0], *steps[end:])
            return None
    return tuple(steps) if layout.flattened and (tool.open or schema.get("additionalProperties")) else None


def _is_inside(name: str, operation: Operation, survey: SchemaSurvey) -> bool:
    """Whether the operation declares it inside an argument."""
    if place_of(name, operation, is_path=True):
        return True
    layout = operation.binding.layout()
    search = Hidden(omitted={name: operation.location}).search(operation, layout)
    return name in survey.appearances(operation.schema, layout, search).nested


def _pinned_and_omitted(pins: Mapping[str, Pin], omitted: Mapping[str, Location]) -> Iterator[Diagnostic]:
    for name in pins.keys() & omitted.keys():
        message = f'"{name}" is omitted here and pinned on line {pins[name].location.line}'
        yield Diagnostic(omitted[name], "bad-omit", message, "keep one: a pin is sent, an omitted argument is not")


def _constraints(operation: Operation, name: str) -> JsonObject:
    target = field_at(operation.schema, name) or {}
    return {key: value for key, value in target.items() if key not in ("description", "title", "examples", "default")}
