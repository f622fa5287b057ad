"""The conditions of a grant or of `approvers`: whether a token meets them, and which of two admits more."""

import hashlib
import json

from adapter.model.principal import Principal
from adapter.model.route import Audience
from adapter.model.values import Json, Scalar, same_value


def holds(audience: Audience, principal: Principal) -> bool:
    return audience.scopes <= principal.scopes and holds_but_for_scopes(audience, principal)


def holds_but_for_scopes(audience: Audience, principal: Principal) -> bool:
    claims_hold = all(_among(principal.claim(name), values) for name, values in audience.claims.items())
    return claims_hold and _in_rollout(audience, principal)


def within(inner: Audience, outer: Audience) -> bool:
    """Whether every token that meets the first audience meets the second."""
    return (
        inner.scopes >= outer.scopes
        and _percentage(inner) <= _percentage(outer)
        and all(
            name in inner.claims and all(_among(value, values) for value in inner.claims[name])
            for name, values in outer.claims.items()
        )
    )


def unmet(audience: Audience, principal: Principal) -> list[str]:
    """The conditions that fail, in words."""
    reasons = [f"the token lacks scope {scope}" for scope in sorted(audience.scopes - principal.scopes)]
    for name, values in audience.claims.items():
        if not _among(principal.claim(name), values):
            reasons.append(f"claim {name} is not {_either(values)}")
    if not _in_rollout(audience, principal):
        reasons.append(f"the subject is outside the {audience.rollout:g}% rollout")
    return reasons


def describe(audience: Audience) -> str:
    conditions = [f"{name} = {_either(values)}" for name, values in sorted(audience.claims.items())]
    if audience.scopes:
        conditions.insert(0, f"scope{'s' * (len(audience.scopes) > 1)} {', '.join(sorted(audience.scopes))}")
    who = f"callers with {' and '.join(conditions)}" if conditions else "anyone"
    if audience.rollout is None:
        return who
    return f"{audience.rollout:g}% of {who if conditions else 'all callers'}"


def _among(claim: Json, values: tuple[Scalar, ...]) -> bool:
    items = claim if isinstance(claim, list) else [claim]
    return any(same_value(item, value) for item in items for value in values)


def _in_rollout(audience: Audience, principal: Principal) -> bool:
    if audience.rollout is None:
        return True
    # Only the subject is hashed, so raising a percentage never takes a tool from someone who had it.
    hashed = hashlib.sha256(principal.subject.encode(errors="surrogatepass")).digest()
    return int.from_bytes(hashed[:8]) % 10_000 < round(audience.rollout * 100)


def _percentage(audience: Audience) -> float:
    return 100 if audience.rollout is None else audience.rollout


def _either(values: tuple[Scalar, ...]) -> str:
    return " or ".join(value if isinstance(value, str) else json.dumps(value) for value in values)
