"""Puts pins inside a call's arguments: at a dotted path, and where the spec requires a field of a pinned name."""

import re
from collections.abc import Callable, Collection, Sequence

from adapter.model.values import Json, JsonObject
from adapter.policy.arguments.bound_names import BoundNames, PinValues, Spot
from adapter.policy.arguments.errors import InvalidArguments
from adapter.schema.lenient import listed
from adapter.schema.normalise import MAX_DEPTH, Fields, Where
from adapter.schema.violations import sentence

_DIGITS = re.compile(r"0|[1-9][0-9]{0,18}")


def with_pin(node: Json, keys: Sequence[str], value: Json, where: Where = ()) -> Json:
    """In every item of a list. An absent parent is made, so that leaving it out does not leave the pin out."""
    if type(node) is list and node:
        return [with_pin(item, keys, value, (*where, index)) for index, item in enumerate(node)]
    if type(node) is not dict:
        problem = "must have an item" if node == [] else "must be an object"
        raise InvalidArguments(sentence([(where, f"{problem}, because the gateway sets a field in it")]))
    key = keys[0]
    return node | {key: with_pin(node.get(key, {}), keys[1:], value, (*where, key)) if keys[1:] else value}


class RequiredPins:
    """Fills what the spec requires under a pinned name, since the caller cannot know it."""

    def __init__(self, names: BoundNames, fields: Fields) -> None:
        self._names, self._fields = names, fields

    def filled(self, arguments: JsonObject, pins: PinValues) -> JsonObject:
        return self._object(arguments, self._fields, self._names.argument, pins)

    def _value(self, value: Json, spot: Spot, pins: PinValues) -> Json:
        if not spot.fields.schemas or spot.fields.read_only or len(spot.where) > MAX_DEPTH:
            return value
        if type(value) is list:
            return [
                self._value(item, self._names.item(spot, index), pins) if type(item) in (dict, list) else item
                for index, item in enumerate(value)
            ]
        return self._object(value, spot.fields, lambda key: self._names.member(spot, key), pins)

    def _object(
        self, record: JsonObject, fields: Fields, spot_of: Callable[[str], Spot], pins: PinValues
    ) -> JsonObject:
        result = {
            key: self._value(value, spot_of(key), pins) if type(value) in (dict, list) else value
            for key, value in record.items()
        }
        absent = {
            key: spot_of(key) for each in fields.branches for key in each.get("required", ()) if key not in record
        }
        absent = {key: spot for key, spot in absent.items() if not spot.fields.read_only}
        pinned = {key: pin for key, spot in absent.items() if (pin := self._names.pin_at(spot))}
        if pinned:
            for key in sorted(pinned.keys() & _surely_required(fields, record, absent.keys() - pinned.keys())):
                field = absent[key].fields
                result[key] = _as_declared(pins.at(pinned[key], field), field.types)
        return result


def _as_declared(pin: Json, types: Collection[str]) -> Json:
    """One place may declare as text the id that another declares as a number."""
    takes_number = "integer" in types or "number" in types
    if type(pin) is int and "string" in types and not takes_number:
        return str(pin)
    if type(pin) is str and takes_number and "string" not in types and _DIGITS.fullmatch(pin):
        return int(pin)
    return pin


def _surely_required(fields: Fields, record: JsonObject, lacking: set[str]) -> set[str]:
    """Of a choice, what every branch requires that the object could be meant as."""
    objects = [
        each for each in fields.branches if "anyOf" not in each and "object" in listed(each.get("type", "object"))
    ]
    possible = [each for each in objects if lacking.isdisjoint(each.get("required", ()))]
    meant = [each for each in possible if record.keys() <= each.get("properties", {}).keys()] or possible
    common = set.intersection(*(set(each.get("required", ())) for each in meant)) if meant else set()
    return common.union(fields.branches[0].get("required", ()))
