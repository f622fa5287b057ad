"""The `--sub`, `--scope` and `--claim` options, which describe a caller on the command line."""

import json
from collections.abc import Iterable
from typing import Annotated, TypeAlias

from cyclopts import Parameter

from adapter.cli.shared.output import UsageError
from adapter.model.values import Json, JsonObject

Repeated: TypeAlias = Annotated[list[str] | None, Parameter(json_list=False)]


def claims_from(sub: str, scopes: Iterable[str] | None, pairs: Iterable[str] | None) -> JsonObject:
    if not sub.strip():
        raise UsageError("--sub cannot be empty")
    words = " ".join(scopes or ()).split()
    claims = parse_claims(pairs or ())
    if words and "scope" in claims:
        raise UsageError("give scopes with --scope or with --claim scope=..., not both")
    claims = {"sub": sub} | ({"scope": " ".join(words)} if words else {}) | claims
    try:
        json.dumps(claims, ensure_ascii=False, allow_nan=False).encode()
    except ValueError:
        raise UsageError("claims must be valid Unicode text and finite numbers") from None
    return claims


def parse_claims(pairs: Iterable[str]) -> JsonObject:
    """NAME=TEXT stays text, so that `tenant=007` keeps its zeros. A name given twice makes a list."""
    values: dict[str, list[Json]] = {}
    for pair in pairs:
        name, equals, text = pair.partition("=")
        if not equals or not name.removesuffix(":"):
            raise UsageError(f'--claim takes NAME=TEXT or NAME:=JSON, such as tenant=acme, not "{pair}"')
        is_json = name.endswith(":") or text.startswith(("[", "{"))
        values.setdefault(name.removesuffix(":"), []).append(_json(pair, text) if is_json else text)
    return {name: given[0] if len(given) == 1 else given for name, given in values.items()}


def _json(pair: str, text: str) -> Json:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise UsageError(f"the value in --claim {pair} is not JSON; for a list, you can repeat the claim") from None
