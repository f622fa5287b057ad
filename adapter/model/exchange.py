"""What goes to a business API, and what can come of it."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class HttpRequest:
    """Complete but for the base URL and the credential. The same arguments always give the same bytes."""

    method: str
    target: str
    """The path and query, already percent-encoded."""
    headers: tuple[tuple[str, str], ...] = ()
    body: bytes | None = None


@dataclass(frozen=True, slots=True)
class HttpResponse:
    status: int
    headers: Mapping[str, str]
    """Looked up by lower-case name."""
    body: bytes
    too_large: bool = False
    """The body went past the source's `max_response_size`, and `body` is empty."""


@dataclass(frozen=True, slots=True)
class NotSent:
    """Certainly nothing reached the API."""

    reason: str
    """A clause that is safe to show a model: no URL and no secret."""


@dataclass(frozen=True, slots=True)
class NoAnswer:
    """The request may have reached the API."""

    reason: str
