"""Recognises one person across the clients of an issuer, whose `sub` may differ from client to client."""

from collections.abc import Mapping

from adapter.model.principal import Principal
from adapter.model.values import Json

PROFILE_CLAIM = "adapter_profile"
"""Holds the names of a person where they must not become claims that a rule could test."""

# Entra gives each application its own `sub` and keeps `oid` fixed. Okta's `uid` is the `sub` of its ID tokens.
_IDENTIFIERS = ("oid", "uid", "upn", "email", "preferred_username")
_LONGEST = 256


def profile_of(principal: Principal) -> dict[str, str]:
    """The claims that say who a person is."""
    beside = principal.claims.get(PROFILE_CLAIM)
    return names_in(beside if isinstance(beside, dict) else {}) | names_in(principal.claims)


def names_in(fields: Mapping[str, Json]) -> dict[str, str]:
    values = ((name, fields.get(name)) for name in ("name", *_IDENTIFIERS))
    return {name: value[:_LONGEST] for name, value in values if value and isinstance(value, str)}


def name_of(profile: Mapping[str, str]) -> str:
    """What to call a person, if anything. It may be of their own choosing, so show their subject beside it."""
    names = (profile.get(claim, "") for claim in ("name", "email", "preferred_username", "upn"))
    return next((name for name in names if name.strip()), "")


def aliases(subject: str, profile: Mapping[str, str]) -> frozenset[str]:
    """Every identifier of a person. Some are the user's to choose, so use a match only to refuse."""
    names = {subject, *(profile[name] for name in _IDENTIFIERS if name in profile)}
    return frozenset(names | {name.casefold() for name in names if "@" in name})
