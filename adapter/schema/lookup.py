"""Questions that other packages ask of an operation's schema."""

from collections.abc import Collection

from adapter.model.values import Json, JsonObject
from adapter.schema import merge
from adapter.schema.normalise import Cleaner, Fields
from adapter.schema.validator import validator_for


def without(schema: JsonObject, arguments: Collection[str]) -> JsonObject:
    """Less these arguments, and the definitions that only they use."""
    properties = schema.get("properties", {})
    if not any(name in properties for name in arguments):
        return schema
    result = schema | {"properties": {name: field for name, field in properties.items() if name not in arguments}}
    if required := [name for name in result.pop("required", ()) if name not in arguments]:
        result["required"] = required
    defs, used = result.pop("$defs", {}), set()
    pending = list(merge.references(result))
    while pending:
        if (name := pending.pop()) not in used:
            used.add(name)
            pending += merge.references(defs[name])
    return result | {"$defs": {name: defs[name] for name in sorted(used)}} if used else result


def at(schema: JsonObject, path: str) -> JsonObject | None:
    """The schema of the argument or field at a dotted path, or None if none is declared. Arrays are not entered."""
    defs = schema.get("$defs", {})
    found = _declared([schema], path, defs)
    return _resolved(found, defs) if found else None


def types_of(subschema: JsonObject) -> frozenset[str]:
    """The JSON types that can fit a schema that `at` gave. Empty when any can."""
    return merge.types(subschema, subschema.get("$defs", {}))


def fits(schema: JsonObject, argument: str, value: Json) -> bool:
    """Whether a caller could give this value for this argument, or for the field at this dotted path."""
    defs = schema.get("$defs", {})
    found = _declared([schema], argument, defs)
    cleaner = Cleaner()
    cleaner.clean(value, Fields(found, defs, {}), ())
    return bool(found) and not cleaner.problems and validator_for({"anyOf": found}, defs).is_valid(value)


def _declared(schemas: list[JsonObject], path: str, defs: JsonObject, *, top: bool = True) -> list[JsonObject]:
    fields: dict[str, list[JsonObject]] = {}
    for flat in merge.alternatives(schemas, defs):
        for name, field in (flat if top else merge.writable(flat, defs)).get("properties", {}).items():
            fields.setdefault(name, []).append(field)
    # A name may itself hold dots, so the longest one that the path starts with is tried first.
    for name in sorted((name for name in fields if f"{path}.".startswith(f"{name}.")), key=len, reverse=True):
        if found := fields[name] if name == path else _declared(fields[name], path[len(name) + 1 :], defs, top=False):
            return found
    return []


def _resolved(schemas: list[JsonObject], defs: JsonObject) -> JsonObject:
    flat: JsonObject = merge.merged(schemas[0], defs) if len(schemas) == 1 else {"anyOf": schemas}
    if len(arrays := [each for each in merge.alternatives(schemas, defs) if "items" in each]) == 1:
        flat = flat | {"items": merge.merged(arrays[0]["items"], defs)}
        if any(merge.references(flat["items"])):
            flat["items"] = flat["items"] | {"$defs": defs}
    return flat | {"$defs": defs} if any(merge.references(flat)) else flat
