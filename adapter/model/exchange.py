"""What goes to a business API, and what can come of it."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class NotSent:
    """Certainly nothing reached the API."""

    reason: str
    """A clause that is safe to show a model: no URL and no secret."""


@dataclass(frozen=True, slots=True)
class NoAnswer:
    """The request may have reached the API."""

    reason: str
