"""What a model is told about a tool."""

import re

from adapter.catalog.naming.derive import Name
from adapter.model.operation import Operation

MAX_LENGTH = 4000

# Characters that a model reads and a reviewer cannot see: controls, zero-width and direction marks, and tags.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff\U000e0000-\U000e01ef]"
)


def describe(operation: Operation, name: Name) -> str:
    summary, text = visible(operation.summary), visible(operation.description)
    if text.lower().startswith(summary.lower().rstrip(".。")):
        summary = ""
    whole = f"{summary}\n\n{text}".strip()
    if len(whole) > MAX_LENGTH:
        return whole[: MAX_LENGTH - 1].rstrip() + "…"
    return whole or _made_up(operation, name)


def _made_up(operation: Operation, name: Name) -> str:
    words = " ".join([*name.verb, *name.domain, *name.nouns, *name.tail]).replace("_", " ")
    return f"{words.capitalize()} ({operation.key})."


def visible(text: str) -> str:
    return _INVISIBLE.sub("", text).strip()
