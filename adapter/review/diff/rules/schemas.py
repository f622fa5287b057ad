"""Reads an argument schema of a lock as the validator does, so that two can be compared keyword by keyword."""

from collections.abc import Iterator
from contextlib import contextmanager

from adapter.model.values import Json, JsonObject
from adapter.review.lock.definitions import PROSE
from adapter.review.lock.file import Lock
from adapter.review.lock.from_text import DamagedLock, misfit
from adapter.review.lock.types import LockedTool
from adapter.schema import merge
from adapter.schema.lenient import listed

BRANCHES = ("allOf", "anyOf")
"""A tighter branch of these is a tighter whole, which is not so for `not`, `if` or `oneOf`."""
_CONDITIONAL = ("then", "else", "dependentSchemas")
_SAY_MORE = ("properties", "$ref", "allOf", "anyOf", "enum", "const", "readOnly")
_SCALARS = ("string", "number", "integer", "boolean", "null")


@contextmanager
def reading_schemas(tool: str) -> Iterator[None]:
    """A schema is JSON of no fixed form, so a keyword's value shows to be wrong only where it is used."""
    try:
        yield
    except DamagedLock:
        raise
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise misfit(tool, "has a schema that is not valid") from error


def callers_schema(tool: LockedTool, lock: Lock) -> JsonObject:
    """The arguments that a caller may supply, in the form that `adapter.schema` reads."""
    root = {**tool.constraints, "type": "object", "properties": tool.arguments, "required": list(tool.required)}
    return root | {"$defs": definitions_of(root, lock)}


def definitions_of(schema: JsonObject, lock: Lock) -> JsonObject:
    """All that it leads to, by name."""
    found: JsonObject = {}
    waiting = list(merge.references(schema))
    while waiting:
        if (name := waiting.pop()) not in found:
            found[name] = lock.definition(name)
            waiting += merge.references(found[name])
    return found


def resolved(schema: Json, lock: Lock) -> JsonObject:
    followed = set()
    while isinstance(schema, dict) and isinstance(name := schema.get("$ref"), str) and name not in followed:
        followed.add(name)
        beside = {key: value for key, value in schema.items() if key != "$ref"}
        target = lock.definition(name)
        if not isinstance(target, dict) or not beside.keys() <= PROSE:
            return {**beside, "allOf": [target, *beside.get("allOf", [])]}
        schema = {**target, **beside}
    return schema if isinstance(schema, dict) else {}


def unwrapped(schema: JsonObject, lock: Lock) -> JsonObject:
    """As one schema, where `allOf` or `anyOf` only wraps a scalar, lets it be null or lists bare types."""
    keywords = schema.keys() - PROSE
    if keywords != {"anyOf"} and (keywords != {"allOf"} or len(schema["allOf"]) != 1):
        return schema
    branches = [resolved(branch, lock) for branch in schema[keywords.pop()]]
    if not branches or not all(branch.get("type") in _SCALARS for branch in branches):
        return schema
    first, *others = sorted(branches, key=len, reverse=True)
    binds_null = not first.keys().isdisjoint(("enum", "const", "not", "if", *BRANCHES))
    if len(first) > 1 and others and (binds_null or others != [{"type": "null"}]):
        return schema
    types = sorted({branch["type"] for branch in branches})
    return {**first, **{key: schema[key] for key in schema.keys() & PROSE}, "type": types if others else types[0]}


def typed(schema: JsonObject) -> JsonObject:
    """With the type that the validator infers."""
    implied = "object" if "properties" in schema else "array" if "items" in schema else None
    return {"type": implied, **schema} if implied and "anyOf" not in schema else schema


def writable(schema: JsonObject) -> JsonObject:
    """Read-only fields are dropped from a call."""
    return {name: field for name, field in schema.get("properties", {}).items() if field != {"readOnly": True}}


def read_only(schema: JsonObject) -> set[str]:
    return set(schema.get("properties", {})) - set(writable(schema))


def needed(schema: JsonObject) -> set[str]:
    return set(schema.get("required", [])) - read_only(schema)


def is_composed(schema: JsonObject) -> bool:
    branches = [branch for keyword in BRANCHES for branch in schema.get(keyword, []) if branch != {"type": "null"}]
    branches += [schema[keyword] for keyword in _CONDITIONAL if keyword in schema]
    return len(branches) + ("properties" in schema or "items" in schema) > 1


def inner_schemas(tool: LockedTool, lock: Lock) -> list[JsonObject]:
    """The schema of a call, and each one inside it."""
    root: JsonObject = {"additionalProperties": False} | callers_schema(tool, lock)
    return [inner for outer in (root, *root["$defs"].values()) for inner in merge.nested(outer)]


def takes_any_key(schema: JsonObject) -> bool:
    if schema.get("additionalProperties", False) is not False or "patternProperties" in schema:
        return True
    types = listed(schema.get("type", ["object"]))
    if "array" in types and "items" not in schema:
        return True
    is_closed = "additionalProperties" in schema or any(schema.get(keyword) for keyword in _SAY_MORE)
    return "object" in types and not is_closed


def is_free_form(schema: JsonObject) -> bool:
    return not schema.get("properties") and schema.get("type") not in _SCALARS
