"""The steps of a JSON Patch, in which a field is named by a value.

They are known by their form, because many specs declare a patch as plain JSON, or inside another object as SCIM does.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from adapter.model.values import JsonObject
from adapter.schema.lookalike_names import plain

_WITH_VALUE = frozenset(("add", "replace", "test"))
_OPS = _WITH_VALUE | {"remove", "move", "copy"}
_OP_KEYS = frozenset(("op", "Op", "oP", "OP"))


@dataclass(frozen=True, slots=True)
class PatchStep:
    """Members are held by their keys. A server that ignores case may read any of several."""

    paths: list[str]
    origins: list[str]
    values: list[str]
    sets_value: bool
    """Whether what is at `path` afterwards is the step's own value."""


def patch_step(record: JsonObject, *, declared: bool) -> PatchStep | None:
    """`declared` says that the media type makes it one, whatever its `op`."""
    if not declared and _OP_KEYS.isdisjoint(record):
        return None
    ops = [str(record[key]).strip().lower() for key in _keys(record, "op")]
    paths, origins = ([key for key in _keys(record, name) if type(record[key]) is str] for name in ("path", "from"))
    if not paths or not (declared or _OPS.intersection(ops)):
        return None
    values = _keys(record, "value")
    return PatchStep(paths, origins, values, bool(ops and values) and _WITH_VALUE.issuperset(ops))


def pointer_keys(pointer: str) -> list[str]:
    """There are none for the whole document."""
    return [token.replace("~1", "/").replace("~0", "~") for token in pointer.split("/") if token]


def _keys(record: Iterable[str], name: str) -> list[str]:
    return [key for key in record if plain(key) == name]
