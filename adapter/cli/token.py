"""`adapter token`: prints a token from the dev issuer."""

import os
from pathlib import Path

from adapter.cli.shared.claims import Repeated, claims_from
from adapter.cli.shared.output import UsageError, say
from adapter.config.environment import expand
from adapter.config.fields import parse_period
from adapter.config.settings import Settings
from adapter.identity.dev import DevIssuer
from adapter.model.diagnostic import CommandError, did_you_mean
from adapter.project.files import yaml_files
from adapter.project.load import load_settings
from adapter.project.state import state_dir

SET_BY_ISSUER = ("iss", "aud", "iat", "exp")


def token(
    route: str,
    /,
    *,
    sub: str = "dev",
    scope: Repeated = None,
    claim: Repeated = None,
    client: str = "dev",
    ttl: str = "8h",
) -> None:
    """Print a token from the dev issuer.

    Parameters
    ----------
    route
        The route that the token is for, or `approvals` for an approver's token.
    sub
        The user.
    scope
        An OAuth scope. Repeat it for more.
    claim
        NAME=TEXT, or NAME:=JSON for a number, a boolean or an object. Repeat a name for a list.
    client
        The client application.
    ttl
        How long the token works, such as 15m or 7d.
    """
    claims = {"client_id": client} | claims_from(sub, scope, claim)
    if fixed := [name for name in SET_BY_ISSUER if name in claims]:
        raise UsageError(f"the issuer sets {fixed[0]} itself: ROUTE gives the audience, and --ttl the expiry")
    lifetime, root = _lifetime(ttl), Path.cwd()
    parsed = load_settings(root)
    if parsed.value.identity != "dev":
        raise CommandError(
            "this project has a real issuer, so get a token from it; `adapter token` needs `identity: dev`"
        )
    settings = expand(parsed, os.environ, only=["public_url"]).settings
    audience = _audience(settings, root, route)
    say(DevIssuer(state_dir(root), settings.public_url).mint(audience, claims, lifetime))


def _lifetime(ttl: str) -> float:
    try:
        return parse_period(ttl)
    except ValueError:
        raise UsageError(f'--ttl takes a duration such as 15m, 8h or 7d, not "{ttl}"') from None


def _audience(settings: Settings, root: Path, route: str) -> str:
    routes, _ = yaml_files(root, "routes", "route")
    if route in routes:
        return settings.audience(route)
    if route in ("approvals", "/approvals"):  # The second is for a project that has a route of that name.
        return settings.approvals_url
    names = [*routes, "approvals"]
    raise CommandError(f'no route is named "{route}"; {did_you_mean(route, names, "choose from " + ", ".join(names))}')
