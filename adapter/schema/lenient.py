"""Values of a spec, read as what their author meant when a generator gave them the wrong type."""

import math

from adapter.model.values import Json, JsonObject

TYPES = {
    **{name: name for name in ("string", "integer", "number", "boolean", "array", "object", "null")},
    **dict.fromkeys(("file", "str", "text", "date", "datetime", "date-time", "uuid", "binary", "byte"), "string"),
    **dict.fromkeys(("int", "long", "short", "int32", "int64", "uint", "uint32", "uint64", "bigint"), "integer"),
    **dict.fromkeys(("float", "double", "decimal", "float32", "float64"), "number"),
    **dict.fromkeys(("dict", "map"), "object"),
    "bool": "boolean",
    "list": "array",
}


def mapping(value: Json) -> JsonObject:
    return value if type(value) is dict else {}


def listed(value: Json) -> list[Json]:
    return value if type(value) is list else [] if value is None else [value]


def text(value: Json) -> str:
    if type(value) is str:
        return value.strip()
    return str(value) if type(value) in (int, float) else ""


def flag(value: Json) -> bool:
    return value is True or (type(value) is str and value.lower() in ("true", "yes"))


def number(value: Json) -> int | float | None:
    if type(value) is str:
        try:
            value = int(value) if value.lstrip("-").isdigit() else float(value)
        except ValueError:
            return None
    return value if type(value) is int or (type(value) is float and math.isfinite(value)) else None


def types(value: Json) -> list[str]:
    """The JSON types that a `type` keyword names, sorted. With a name that is unknown, any value fits."""
    if type(value) is str:
        return [name] if (name := TYPES.get(value.lower())) else []
    if type(value) is not list:
        return []
    names = {TYPES.get(str("null" if item is None else item).lower(), "") for item in value}
    return [] if "" in names else sorted(names)
