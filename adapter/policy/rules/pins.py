"""Pins: the values that they give a call, and how two of them compare. `policy/arguments` holds a call to them."""

from collections.abc import Iterable
from typing import Protocol

from adapter.model.capability import Pin
from adapter.model.principal import Principal
from adapter.model.values import Json, JsonObject, same_value


class Filling(Protocol):
    """A pin, of a policy or of a lock."""

    @property
    def claim(self) -> str | None: ...

    @property
    def value(self) -> Json: ...


def pinned_values(pins: Iterable[Pin], principal: Principal) -> JsonObject:
    """By argument."""
    return {pin.argument: pin.value if pin.claim is None else principal.claim(pin.claim) for pin in pins}


def first_unfilled(pins: Iterable[Pin], values: JsonObject) -> Pin | None:
    """A pin whose claim is missing or empty. It allows no call."""
    return next((pin for pin in pins if pin.claim and _is_empty(values[pin.argument])), None)


def fill_alike(one: Filling, other: Filling) -> bool:
    """Pins that do not cannot be ordered: each sends a value that the other does not."""
    return one.claim == other.claim and same_value(one.value, other.value)


def _is_empty(claim: Json) -> bool:
    return claim in (None, [], {}) or (isinstance(claim, str) and not claim.strip())
