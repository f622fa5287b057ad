"""Type-checks approval conditions, so that none can silently fail to match."""

import json
import math
from collections.abc import Iterator

from adapter.catalog.overrides.pins import field_at, unknown_argument
from adapter.model.capability import Condition
from adapter.model.diagnostic import Diagnostic, did_you_mean
from adapter.model.values import Json, JsonObject, same_value
from adapter.schema import lookup as schemas

_ORDERING = (">", ">=", "<", "<=")
_TYPE_NAMES = {
    str: "string",
    bool: "boolean",
    int: "number",
    float: "number",
    list: "array",
    dict: "object",
    type(None): "null",
}


def check_condition(condition: Condition, has_value: bool, schema: JsonObject, key: str) -> Diagnostic | None:
    """What is wrong with a condition on the arguments of the operation `key`, if anything."""
    target = field_at(schema, condition.param)
    if target is None:
        return unknown_argument(condition.param, schema, key, condition.location)
    problem = next(_problems(condition, has_value, target), None)
    return Diagnostic(condition.location, "bad-condition", *problem) if problem else None


def _problems(condition: Condition, has_value: bool, target: JsonObject) -> Iterator[tuple[str, str]]:
    param, op, value = condition.param, condition.op, condition.value
    if op == "exists":
        if has_value and value is not True:
            yield '"exists" takes no value', 'remove "value"'
    elif not has_value:
        yield f'"{op}" needs a value to compare "{param}" with', 'add "value:"'
    elif op in _ORDERING:
        yield from _ordering_problems(condition, _types(target))
    elif op == "contains":
        yield from _containment_problems(condition, target)
    elif op != "in":
        yield from _equality_problems(f'"{param}"', value, target)
    elif isinstance(value, list) and value:
        for item in value:
            yield from _equality_problems(f'"{param}"', item, target)
    else:
        yield '"in" needs a list of one or more values', "write value: [a, b]"


def _ordering_problems(condition: Condition, types: set[str]) -> Iterator[tuple[str, str]]:
    if "number" not in types:
        message = f'"{condition.op}" compares numbers, and "{condition.param}" is {_spelt(types)}'
        yield message, "values are never converted: use ==, != or in, or approval: always"
    if _TYPE_NAMES[type(condition.value)] != "number" or not abs(condition.value) < math.inf:
        yield f'"{condition.op}" compares numbers, and {_shown(condition.value)} is not one', "write a number, unquoted"


def _containment_problems(condition: Condition, target: JsonObject) -> Iterator[tuple[str, str]]:
    types = _types(target)
    if "array" in types:
        yield from _equality_problems(f'an item of "{condition.param}"', condition.value, target.get("items", {}))
    elif "string" not in types:
        yield f'"contains" looks inside text or a list, and "{condition.param}" is {_spelt(types)}', "use == or in"
    elif not isinstance(condition.value, str):
        yield f'"{condition.param}" is text, and {_shown(condition.value)} is not', "put quotes around the value"


def _equality_problems(subject: str, value: Json, target: JsonObject) -> Iterator[tuple[str, str]]:
    types, choices = _types(target), target.get("enum")
    if value is None:
        return
    if types and _TYPE_NAMES[type(value)] not in types:
        fix = "put quotes around the value" if "string" in types else f"write {_spelt(types)}"
        fix = 'use "contains"' if types == {"array"} else fix
        yield f"{subject} is {_spelt(types)}, so it never equals {_shown(value)}", fix
    if isinstance(choices, list) and not any(same_value(value, choice) for choice in choices):
        otherwise = f"use one of {_shown(choices)}"
        yield f"{subject} is never {_shown(value)}", did_you_mean(str(value), map(str, choices), otherwise)


def _types(target: JsonObject | None) -> set[str]:
    return {"number" if name == "integer" else name for name in schemas.types_of(target or {})} - {"null"}


def _spelt(types: set[str]) -> str:
    names = [f"{'an' if name[0] in 'ao' else 'a'} {name}" for name in sorted(types)]
    return " or ".join(names) or "of no declared type"


def _shown(value: Json) -> str:
    return f"{json.dumps(value, ensure_ascii=False):.120}"
