"""Keeps passwords out of a lock. adapter.yaml refuses the usual ways of writing one, but a driver accepts more."""

import re

MASK = "***"

_IN_USER = re.compile(r"(://(?:\$\{[^}]*\}|(?!\$\{)[^:/])*:)(.+)(?=@)", re.DOTALL)
_IN_QUERY = re.compile(r"([?&;][^?&;=]*(?:pass|pwd|secret|token)[^?&;=]*=)([^&]+)", re.IGNORECASE)
_ONLY_VARIABLES = re.compile(r"(?:\$\{\w+\})+")


def without_password(url: str) -> str:
    """A variable stays, since its name is no secret."""
    return _IN_QUERY.sub(_masked, _IN_USER.sub(_masked, url))


def _masked(match: re.Match[str]) -> str:
    return match[0] if _ONLY_VARIABLES.fullmatch(match[2]) else match[1] + MASK
