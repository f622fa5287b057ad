"""Plain values: JSON, rates and risk classes."""

import hashlib
import json
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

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
    return isinstance(left, bool) == isinstance(right, bool) and bool(left == right)


def compact_json(value: Json) -> str:
    """As a model is sent it."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def json_size(value: Json) -> int:
    """In bytes, as a model is sent it."""
    return len(compact_json(value).encode(errors="replace"))


def digest(value: Json) -> str:
    """A SHA-256 of a JSON value that does not depend on key order."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, separators=(",", ":")).encode()).hexdigest()
