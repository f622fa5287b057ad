"""The words that sentences share. Whatever comes from a project or a spec goes in a code span."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from functools import lru_cache
from typing import AnyStr

from adapter.model.values import Json
from adapter.review.lock.yaml_writer import inline, visible

MAX_QUOTED = 400
MAX_LISTED = 12
_CONTEXT = 30


def now_or_no_longer(holds: bool) -> str:
    return "now" if holds else "no longer"


def code(value: Json) -> str:
    """A value as a code span that nothing in the value can close."""
    return _span(value if isinstance(value, str) and value.strip() else inline(value))


@lru_cache(maxsize=16_384)
def _span(text: str) -> str:
    """Cached, because every route quotes the same names."""
    if len(text) > MAX_QUOTED:
        return f"{code(text[:MAX_QUOTED])} and {len(text) - MAX_QUOTED:,} more characters"
    # CI runners obey ##[command] and ##vso[command] anywhere in a line.
    text = re.sub(r"##(?=\w*\[)", r"#\\u0023", visible(text)) if "##" in text else visible(text)
    if "`" not in text:
        return f"`{text}`"
    fence = "`" * (max(map(len, re.findall("`+", text))) + 1)
    return f"{fence} {text} {fence}"


def codes(values: Iterable[Json]) -> str:
    values = list(values)
    more = f" and {len(values) - MAX_LISTED:,} more" if len(values) > MAX_LISTED else ""
    return ", ".join(map(code, values[:MAX_LISTED])) + more


def from_to(old: Json, new: Json) -> str:
    """None stands for a value that is not set. Of long text, only the part around the difference is quoted."""
    if isinstance(old, str) and isinstance(new, str) and max(len(old), len(new)) > 4 * _CONTEXT:
        start = shared_length(old, new)
        end = shared_length(old[start:][::-1], new[start:][::-1])
        start, end = max(start - _CONTEXT, 0), max(end - _CONTEXT, 0)
        old, new = (f"{'…' * bool(start)}{text[start : len(text) - end]}{'…' * bool(end)}" for text in (old, new))
    before, after = ("nothing" if value is None else code(value) for value in (old, new))
    return f"from {before} to {after}"


def shared_length(left: AnyStr, right: AnyStr) -> int:
    """Of the text that both start with."""
    return bisect_left(range(1, len(left) + 1), True, key=lambda end: not right.startswith(left[:end]))
