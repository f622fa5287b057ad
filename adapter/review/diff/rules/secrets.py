"""The response fields that look like secrets, among those that a model may read."""

from functools import lru_cache

from adapter.catalog.language.words import split
from adapter.catalog.lint.signs import SECRET_FIELDS
from adapter.review.lock.definitions import field_name, fields_of
from adapter.review.lock.file import Lock
from adapter.review.lock.types import LockedTool, WrittenShape

MAX_DEPTH = 4
MAX_FOUND = 50
_FORMS = ("hash", "digest", "salt", "value", "pem")
"""A secret is still one in these forms, as in `password_hash`."""


class SecretFields:
    """For compiled locks, where a name means one tool or one definition in every route."""

    def __init__(self) -> None:
        self._of_tools: dict[str, list[str]] = {}
        self._of_definitions: dict[tuple[str, int], list[str]] = {}

    def of(self, name: str, tool: LockedTool, lock: Lock) -> list[str]:
        """Dotted paths, the shallowest first."""
        if name not in self._of_tools:
            self._of_tools[name] = self._inside(tool.response or (), lock, MAX_DEPTH)
        return self._of_tools[name]

    def _inside(self, shape: WrittenShape, lock: Lock, depth: int) -> list[str]:
        if isinstance(shape, str) and (shape, depth) in self._of_definitions:
            return self._of_definitions[shape, depth]
        found = []
        for key, inner in fields_of(shape, lock).items():
            if _looks_secret(name := field_name(key)):
                found.append(name)
            elif inner and depth > 1:
                found += [f"{name}.{path}" for path in self._inside(inner, lock, depth - 1)]
        found = sorted(found, key=lambda path: path.count("."))[:MAX_FOUND]
        if isinstance(shape, str):
            self._of_definitions[shape, depth] = found
        return found


@lru_cache(maxsize=16_384)
def _looks_secret(name: str) -> bool:
    words = [word for word in split(name) if word not in _FORMS]
    is_flag = "has" in words or "is" in words
    return not is_flag and (words == ["token"] or bool(SECRET_FIELDS.search("_".join(words))))
