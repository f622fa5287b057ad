"""Arguments as the audit trail and logs may hold them."""

import math
import re
from dataclasses import replace
from itertools import islice

from adapter.model.values import Json, JsonObject, digest
from adapter.policy.arguments.json_patch import patch_step, pointer_keys
from adapter.policy.tool import Tool
from adapter.schema.name_search import NameMatch, NameSearch

MASK = "***"
MAX_TEXT = 500
MAX_KEY = 100
MAX_VALUES = 200
"""For each argument, so that a large one takes no room from another."""
MAX_REFUSED_NAMES = 50

_CREDENTIAL = re.compile(
    r"passw(or)?d|secret|(api|private|access)[_.-]?key|authorization|(?<!page)(?<!page_)token$", re.I
)


def masked(tool: Tool, arguments: JsonObject) -> JsonObject:
    """For arguments that passed validation. Masks what the policy calls sensitive and what is named as a credential.

    Every argument is kept, and what is cut inside one is marked.
    """
    if "*" in tool.sensitive:
        return {_key(name): MASK for name in arguments}
    search = tool.sensitive_names
    return {_key(name): _Masker(search).field(name, value, search.argument(name)) for name, value in arguments.items()}


def withheld(arguments: JsonObject) -> JsonObject:
    """For a refused call. A sensitive value may be under a misspelt name or tool, so only the names are kept."""
    return _marked({_key(name): MASK for name in islice(arguments, MAX_REFUSED_NAMES)}, len(arguments))


class _Masker:
    def __init__(self, sensitive: NameSearch) -> None:
        self.sensitive, self.room = sensitive, MAX_VALUES

    def value(self, value: Json, match: NameMatch) -> Json:
        self.room -= 1
        if isinstance(value, dict):
            targets = self._patch_targets(value)
            members = {
                _key(key): self.field(key, item, self._member(match, key, targets))
                for key, item in value.items()
                if self.room > 0
            }
            return _marked(members, len(value))
        if isinstance(value, list):
            items = [self.value(item, match) for item in value if self.room > 0]
            return items if len(items) == len(value) else [*items, f"… {len(value) - len(items)} more"]
        if isinstance(value, str) and len(value) > MAX_TEXT:
            return f"{value[:MAX_TEXT]}… {len(value) - MAX_TEXT} more"
        return str(value) if isinstance(value, float) and not math.isfinite(value) else value

    def field(self, key: str, value: Json, match: NameMatch) -> Json:
        if match.names or match.inside or _CREDENTIAL.search(key):
            self.room -= 1
            return MASK
        return self.value(value, match)

    def _member(self, outer: NameMatch, key: str, targets: dict[str, NameMatch]) -> NameMatch:
        match = self.sensitive.member(outer, key)
        if (target := targets.get(key)) is None:
            return match
        return replace(match, names=match.names | target.names, begun=match.begun | target.begun)

    def _patch_targets(self, record: JsonObject) -> dict[str, NameMatch]:
        """In a step of a JSON Patch, `value` holds the field that `path` names."""
        if (step := patch_step(record, declared=False)) is None:
            return {}
        names, begun = set[str](), set[str]()
        for pointer in step.paths:
            match = self.sensitive.top
            for key in pointer_keys(record[pointer]):
                match = self.sensitive.member(match, key)
                names.update(match.names, match.inside, [key] if _CREDENTIAL.search(key) else ())
            begun |= match.begun
        return dict.fromkeys(step.values, NameMatch(frozenset(names), begun=frozenset(begun)))


def _key(key: str) -> str:
    """The digest keeps two long keys with one start apart."""
    return key if len(key) <= MAX_KEY else f"{key[:MAX_KEY]}… {len(key) - MAX_KEY} more, {digest(key)[:8]}"


def _marked(members: JsonObject, count: int) -> JsonObject:
    if len(members) == count:
        return members
    mark = "…"
    while mark in members:
        mark += "…"
    return members | {mark: f"{count - len(members)} more"}
