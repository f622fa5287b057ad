"""An operation's schema without what a policy takes from the caller. The schema given is never changed."""

from collections.abc import Callable, Collection, Sequence

from adapter.model.values import JsonObject
from adapter.schema import merge
from adapter.schema.validator import validator_for

_SAME_PATH = ("items", "prefixItems", "anyOf", "allOf", "then", "else", "dependentSchemas")
_TESTS = ("if", "not")


def without(schema: JsonObject, arguments: Collection[str]) -> JsonObject:
    """Less these arguments, and the definitions that only they use."""
    if not any(name in schema.get("properties", {}) for name in arguments):
        return schema
    return _with_used_definitions(_less(schema, arguments))


def without_field(schema: JsonObject, keys: Sequence[str], *, filled: bool) -> JsonObject:
    """Less the field that these keys lead to, through arrays. Other uses of a shared definition keep it.

    A field that is `filled` must have somewhere to go, so a parent that cannot be made empty becomes required.
    """
    defs = schema.get("$defs", {})

    def pruned(node: JsonObject, keys: Sequence[str], above: tuple[int, ...]) -> JsonObject:
        if id(node) in above:  # A choice or a list that holds itself.
            return node
        flat = merge.merged(node, defs)
        inner = {key: flat[key] for key in _SAME_PATH if key in flat}
        flat = flat | merge.with_subschemas(inner, lambda each: pruned(each, keys, (*above, id(node))))
        if filled and "items" in flat:
            flat["minItems"] = max(flat.get("minItems", 0), 1)
        name, properties = keys[0], flat.get("properties", {})
        if len(keys) == 1:
            # An object with no fields left would otherwise read as one that takes any.
            is_emptied = properties.keys() == {name} and "patternProperties" not in flat
            return ({"additionalProperties": False} if is_emptied else {}) | _less(flat, keys)
        if name not in properties:
            return flat
        flat["properties"] = properties | {name: (field := pruned(properties[name], keys[1:], ()))}
        if not filled:
            return flat
        needed = [] if validator_for({"allOf": [field]}, defs).is_valid({}) else [name]
        return _requiring(flat, sorted({*flat.get("required", ())} - {name} | {*needed}))

    return _with_used_definitions(pruned(schema, keys, ()))


def with_field(schema: JsonObject, path: str, field: JsonObject) -> JsonObject:
    """Puts back a field that was taken from inside an argument. Taking it out left no reference on the way to it."""
    result = schema | merge.with_subschemas(
        {key: schema[key] for key in _SAME_PATH if key in schema}, lambda inner: with_field(inner, path, field)
    )
    if (properties := schema.get("properties")) is None:
        return result
    if (parent := parent_in(properties, path)) is None:
        return result | {"properties": properties | {path: field}}
    return result | {
        "properties": properties | {parent: with_field(properties[parent], path[len(parent) + 1 :], field)}
    }


def parent_in(names: Collection[str], path: str) -> str | None:
    """The name that a dotted path leads into. A name may hold dots itself, so it is the longest."""
    return max((name for name in names if path.startswith(f"{name}.")), key=len, default=None)


def not_requiring(schema: JsonObject, is_excused: Callable[[str], bool]) -> JsonObject:
    """With such fields optional at every depth."""

    def relaxed(node: JsonObject) -> JsonObject:
        result = merge.with_subschemas(node, relaxed) | {key: node[key] for key in _TESTS if key in node}
        return _requiring(result, [name for name in node.get("required", ()) if not is_excused(name)])

    return relaxed(schema) | {"$defs": {name: relaxed(each) for name, each in schema.get("$defs", {}).items()}}


def _less(flat: JsonObject, names: Collection[str]) -> JsonObject:
    result = _requiring(flat, [name for name in flat.get("required", ()) if name not in names])
    if properties := flat.get("properties"):
        result["properties"] = {name: field for name, field in properties.items() if name not in names}
    return result


def _requiring(flat: JsonObject, required: list[str]) -> JsonObject:
    rest = {key: value for key, value in flat.items() if key != "required"}
    return rest | {"required": required} if required else rest


def _with_used_definitions(schema: JsonObject) -> JsonObject:
    result = dict(schema)
    defs, used = result.pop("$defs", {}), set()
    pending = list(merge.references(result))
    while pending:
        if (name := pending.pop()) not in used:
            used.add(name)
            pending += merge.references(defs[name])
    return result | {"$defs": {name: defs[name] for name in sorted(used)}} if used else result
