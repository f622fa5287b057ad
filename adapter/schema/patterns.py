"""Regular expressions from specs, which are written for many engines and run here on one with bounded backtracking."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING

from adapter.model.values import JsonObject
from adapter.schema import merge

if TYPE_CHECKING:
    from jsonschema_rs import FancyRegexOptions

MAX_BACKTRACKING = 100_000

_TOKEN = re.compile(r"\\.|\[\^?(?:\\.|[^\]\\])*\]", re.S)
_CLASS_TOKEN = re.compile(r"(\\[wdsWDS])-|-(\\[wdsWDS])|\\.", re.S)
_RESPELT = {r"\A": "^", r"\Z": "$", r"\z": "$", "[^]": r"[\s\S]"}


def engine_options() -> "FancyRegexOptions":
    from jsonschema_rs import FancyRegexOptions

    return FancyRegexOptions(backtrack_limit=MAX_BACKTRACKING)


@lru_cache(maxsize=4096)
def usable_pattern(pattern: str) -> str | None:
    """The pattern, respelt if it is in the dialect of Java, Python or Ruby. None if it cannot be run."""
    from jsonschema_rs import Draft202012Validator

    for candidate in (pattern, _TOKEN.sub(_respelt, pattern[:10_000]) + pattern[10_000:]):
        try:
            Draft202012Validator({"pattern": candidate}, pattern_options=engine_options())
        except ValueError:
            continue
        return candidate
    return None


def unenforced_patterns(schema: JsonObject) -> dict[str, str]:
    """For each argument that has one, a pattern that cannot be run. Too slow to ask of every tool when compiling."""
    defs = schema.get("$defs", {})
    if not any(map(_unusable, [schema, *defs.values()])):
        return {}
    found = {}
    for name, argument in schema["properties"].items():
        reached, seen = [argument], set[str]()
        for inner in reached:
            new = set(merge.references(inner)) - seen
            seen |= new
            reached += [defs[each] for each in new]
        if unusable := [pattern for inner in reached for pattern in _unusable(inner)]:
            found[name] = min(unusable)
    return found


def _unusable(schema: JsonObject) -> list[str]:
    written = (
        each for inner in merge.nested(schema) for each in (inner.get("pattern"), *inner.get("patternProperties", ()))
    )
    return [pattern for pattern in written if pattern and usable_pattern(pattern) is None]


def _respelt(token: re.Match[str]) -> str:
    if token[0] in _RESPELT or token[0].startswith("\\"):
        return _RESPELT.get(token[0], token[0])
    return _CLASS_TOKEN.sub(_with_literal_hyphen, token[0])


def _with_literal_hyphen(token: re.Match[str]) -> str:
    r"""Most engines read the hyphen of `[\w-.]` as itself, not as a range."""
    return rf"{token[1]}\-" if token[1] else rf"\-{token[2]}" if token[2] else token[0]
