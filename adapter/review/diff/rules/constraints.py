"""What the keywords of JSON Schema that constrain one value permit."""

from collections.abc import Callable
from fractions import Fraction
from math import inf
from typing import NamedTuple

from adapter.model.values import Json, JsonObject
from adapter.review.lock.yaml_writer import inline


class Constraint(NamedTuple):
    keywords: tuple[str, ...]
    covers: Callable[[JsonObject, JsonObject], bool]
    """Whether the first schema certainly accepts all that the second does, as far as these keywords go."""


def _types(wide: JsonObject, narrow: JsonObject) -> bool:
    if "type" not in wide or "type" not in narrow:
        return "type" not in wide
    outer, inner = ({s["type"]} if isinstance(s["type"], str) else set(s["type"]) for s in (wide, narrow))
    return inner <= (outer | {"integer"} if "number" in outer else outer)


def options(schema: JsonObject) -> dict[str, Json] | None:
    """The only values that it accepts, by their text."""
    listed = {inline(value): value for value in schema["enum"]} if "enum" in schema else None
    if "const" not in schema:
        return listed
    text = inline(schema["const"])
    return {text: schema["const"]} if listed is None or text in listed else {}


def _options(wide: JsonObject, narrow: JsonObject) -> bool:
    outer, inner = options(wide), options(narrow)
    return outer is None or (inner is not None and inner.keys() <= outer.keys())


def _bound(inclusive: str, exclusive: str = "", sign: int = 1, unset: float = inf) -> Constraint:
    def reach(schema: JsonObject) -> tuple[float, bool]:
        given = [(sign * schema[key], key == inclusive) for key in (inclusive, exclusive) if key in schema]
        return min(given, default=(unset, True))

    return Constraint(tuple(filter(None, (inclusive, exclusive))), lambda wide, narrow: reach(wide) >= reach(narrow))


def _step(wide: JsonObject, narrow: JsonObject) -> bool:
    if not wide.get("multipleOf") or not narrow.get("multipleOf"):
        return not wide.get("multipleOf")
    return Fraction(str(narrow["multipleOf"])) % Fraction(str(wide["multipleOf"])) == 0


def _opaque(keyword: str) -> Constraint:
    return Constraint((keyword,), lambda wide, narrow: not wide.get(keyword) or wide[keyword] == narrow.get(keyword))


CONSTRAINTS = (
    Constraint(("type",), _types),
    Constraint(("enum", "const"), _options),
    _bound("maximum", "exclusiveMaximum"),
    _bound("minimum", "exclusiveMinimum", sign=-1),
    *(_bound(f"max{what}") for what in ("Length", "Items", "Properties")),
    *(_bound(f"min{what}", sign=-1, unset=0) for what in ("Length", "Items", "Properties")),
    Constraint(("multipleOf",), _step),
    _opaque("pattern"),
    _opaque("uniqueItems"),
)
