"""Questions that other packages ask of an operation's schema."""

from adapter.model.values import Json, JsonObject
from adapter.schema import merge
from adapter.schema.normalise import Cleaner, Fields
from adapter.schema.validator import validator_for


def at(schema: JsonObject, path: str) -> JsonObject | None:
    """The schema of the argument or field at a dotted path, or None if none is declared. Arrays are not entered."""
    defs = schema.get("$defs", {})
    found = _declared([schema], path, defs)
    return _resolved(found, defs) if found else None


def types_of(subschema: JsonObject) -> frozenset[str]:
    """The JSON types that can fit a schema that `at` gave. Empty when any can."""
    return merge.types(subschema, subschema.get("$defs", {}))


def fields_at(schema: JsonObject, path: str) -> tuple[tuple[str, ...], Fields] | None:
    """The keys that a dotted path stands for, through arrays, and what is declared there. A key may hold dots."""
    return _follow(Fields([schema], schema.get("$defs", {}), {}), path)


def fits(schema: JsonObject, argument: str, value: Json) -> bool:
    """Whether a caller could give this value for this argument, or for the field at this dotted path."""
    if (found := fields_at(schema, argument)) is None:
        return False
    cleaner, fields = Cleaner(), found[1]
    cleaner.clean(value, fields, ())
    return not cleaner.problems and validator_for({"anyOf": fields.schemas}, fields.defs).is_valid(value)


def through_arrays(fields: Fields) -> list[Fields]:
    """A value's own schemas, those of its items, and so on."""
    found = [fields]
    while (items := found[-1].items).schemas and items not in found:
        found.append(items)
    return found


def _follow(outer: Fields, path: str) -> tuple[tuple[str, ...], Fields] | None:
    for fields in through_arrays(outer):
        keys = [key for key, schemas in fields.declared.items() if schemas and f"{path}.".startswith(f"{key}.")]
        for key in sorted(keys, key=len, reverse=True):
            if key == path:
                return (key,), fields.field(key)
            if inner := _follow(fields.field(key), path[len(key) + 1 :]):
                return (key, *inner[0]), inner[1]
    return None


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
