"""The response fields that look like secrets, among those that a model may read."""

from adapter.catalog.secret_fields import SecretFinder, subject_of
from adapter.model.operation import Shape
from adapter.results.never_return import not_among
from adapter.review.lock.file import Lock
from adapter.review.lock.restore import locked_response
from adapter.review.lock.types import LockedTool


class SecretFields:
    """For compiled locks, where a name means one tool or one definition in every route."""

    def __init__(self) -> None:
        self._finder = SecretFinder()
        self._of_tools: dict[str, list[str]] = {}
        self._shapes: dict[str, Shape] = {}

    def of(self, name: str, tool: LockedTool, lock: Lock) -> list[str]:
        """Dotted paths, the shallowest first."""
        if name not in self._of_tools:
            response = locked_response(tool, lock, self._shapes)
            self._of_tools[name] = self._finder.inside(response, subject_of(tool.operation))
        hidden = lock.head.never_return.get(tool.source, ())
        return [path for path in self._of_tools[name] if not_among(hidden, path.split(".")) == sorted(hidden)]
