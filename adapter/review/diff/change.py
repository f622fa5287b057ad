"""What a diff is made of: the kinds of change, worst first, and the words that their sentences share."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from typing import AnyStr, Literal, NamedTuple, TypeAlias

from adapter.model.values import Json
from adapter.review.lock.yaml_writer import inline, visible

Direction: TypeAlias = Literal["widens", "review", "narrows"]

TWINS = {
    "risk-lowered": "risk-raised",
    "approval-loosened": "approval-tightened",
    "pin-removed": "pin-added",
    "approvers-widened": "approvers-narrowed",
    "route-added": "route-removed",
    "callers-widened": "callers-narrowed",
    "tool-added": "tool-removed",
    "field-added": "field-removed",
    "argument-added": "argument-removed",
    "constraint-loosened": "constraint-tightened",
    "guard-loosened": "guard-tightened",
    "limit-raised": "limit-lowered",
    "rule-widened": "rule-narrowed",
}
"""Each kind that widens, and the kind that undoes it."""

TO_REVIEW = (
    "issuer-changed",
    "upstream-changed",
    "credential-changed",
    "pin-changed",
    "request-changed",
    "constraint-changed",
    "instructions-changed",
    "description-changed",
    "tool-renamed",
    "scope-changed",
    "other-change",
)

KINDS: dict[str, Direction] = {
    **dict.fromkeys(TWINS, "widens"),
    **dict.fromkeys(TO_REVIEW, "review"),
    **dict.fromkeys(TWINS.values(), "narrows"),
}

MAX_QUOTED = 400
MAX_LISTED = 12
_CONTEXT = 30


class Graded(NamedTuple):
    """A change that does not know its route yet, so that routes can share the work of finding it."""

    kind: str
    predicate: str
    """The sentence after the route's name."""
    tool: str | None = None
    weight: int = 0
    """Within a kind, the heavier comes first."""


@dataclass(frozen=True, slots=True)
class Change:
    route: str
    tool: str | None
    kind: str
    direction: Direction
    message: str
    """One line of Markdown. Whatever it takes from a project or a spec is inside a code span."""


def twin(kind: str, *, widens: bool) -> str:
    return kind if widens else TWINS[kind]


def code(value: Json) -> str:
    """A value as a code span that nothing in the value can close."""
    text = value if isinstance(value, str) and value.strip() else inline(value)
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
