"""Plain values: JSON, rates and risk classes."""

import hashlib
import json
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from typing import Any, Literal, TypeAlias

from adapter.model.numbers import digits_of, exact, is_number, number_of

Json: TypeAlias = Any
JsonObject: TypeAlias = dict[str, Any]
Scalar: TypeAlias = str | int | float | bool

Risk: TypeAlias = Literal["read", "write", "dangerous"]
RISKS: tuple[Risk, ...] = ("read", "write", "dangerous")
"""From the least to the most strict."""

PERIODS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400}


@dataclass(frozen=True, slots=True)
class Rate:
    count: int
    seconds: int

    def __str__(self) -> str:
        period = next((name for name, length in PERIODS.items() if length == self.seconds), f"{self.seconds}s")
        return f"{self.count}/{period}"


def same_value(left: Json, right: Json) -> bool:
    """JSON equality: 1 equals 1.0, but unlike in Python, `true` does not equal 1."""
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(same_value(item, right[key]) for key, item in left.items())
    if isinstance(left, list | tuple) and isinstance(right, list | tuple):
        return len(left) == len(right) and all(map(same_value, left, right))
    if is_number(left) and is_number(right):
        return exact(left) == exact(right)
    return isinstance(left, bool) == isinstance(right, bool) and bool(left == right)


def json_text(value: Json, **options: Any) -> str:
    """`json.dumps`, which also writes a Decimal."""
    try:
        return _encoder(**options)(value)
    except TypeError:
        mark = secrets.token_hex(16)  # `default` cannot give a bare number, so it gives text that no value can hold.

    def marked(number: object) -> str:
        if not isinstance(number, Decimal):
            raise TypeError(f"{type(number).__name__} is not JSON")
        return mark + digits_of(number)

    first, *rest = json.dumps(value, default=marked, **options).split(f'"{mark}')
    return first + "".join(piece.replace('"', "", 1) for piece in rest)


@cache
def _encoder(**options: Any) -> Callable[[Json], str]:
    """With any option, `json.dumps` would make a new one for each value."""
    return json.JSONEncoder(**options).encode


def from_json(text: str | bytes, **options: Any) -> Json:
    """`json.loads`, which keeps the digits of a decimal."""
    return json.loads(text, parse_float=number_of, **options)


def compact_json(value: Json) -> str:
    """As a model is sent it."""
    return json_text(value, ensure_ascii=False, separators=(",", ":"))


def json_size(value: Json) -> int:
    """In bytes, as a model is sent it."""
    return len(compact_json(value).encode(errors="replace"))


def digest(value: Json) -> str:
    """A SHA-256 of a JSON value that does not depend on key order."""
    return hashlib.sha256(json_text(value, sort_keys=True, separators=(",", ":")).encode()).hexdigest()
