"""`adapter connect`: the configuration that points an MCP client at a route."""

import json
import os
import shlex
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from adapter.cli.shared.claims import Repeated, claims_from
from adapter.cli.shared.output import UsageError, note, open_project, route_named, say
from adapter.config.environment import expand
from adapter.config.variables import VARIABLE
from adapter.identity.dev import DevIssuer
from adapter.model.values import JsonObject
from adapter.policy.surface import oauth_scopes
from adapter.project.state import state_dir

DEV_TOKEN_SECONDS = 7 * 86400


@dataclass(frozen=True, slots=True)
class Connection:
    name: str
    url: str
    root: Path
    token: str | None
    """None when the client signs in by itself."""
    variables: tuple[str, ...]
    """Those that adapter.yaml needs, for a client that starts the adapter."""

    @property
    def remote(self) -> JsonObject:
        return {"url": self.url} | ({"headers": {"Authorization": f"Bearer {self.token}"}} if self.token else {})


def connect(
    route: str,
    /,
    *,
    client: Literal["claude-code", "claude-desktop", "cursor", "vscode"] | None = None,
    sub: str | None = None,
    scope: Repeated = None,
    claim: Repeated = None,
) -> None:
    """Print the configuration for Claude Code, Claude Desktop, Cursor and VS Code.

    Under `identity: dev` it holds a token that works for a week. With a real issuer, the client signs in.

    Parameters
    ----------
    route
        The route to connect to.
    client
        Print only this client's, ready to redirect to a file.
    sub
        The user of the dev token.
    scope
        A scope of the dev token. By default, every scope that the route's grants name.
    claim
        A claim of the dev token, as NAME=TEXT or NAME:=JSON.
    """
    project = open_project()
    compiled = route_named(project.routes, route)
    settings = expand(project.settings, os.environ, only=["public_url"]).settings
    token = None
    if settings.identity == "dev":
        claims = claims_from(sub or "dev", scope or sorted(oauth_scopes(compiled)), claim)
        issuer = DevIssuer(state_dir(project.root), settings.public_url)
        token = issuer.mint(settings.audience(route), claims, DEV_TOKEN_SECONDS)
        for name in compiled.caller_claims:
            if name not in claims:
                note(f"this route uses the claim {name}, so some calls need --claim {name}=VALUE")
    elif sub or scope or claim:
        raise UsageError("--sub, --scope and --claim need `identity: dev`; a real issuer signs the user in")
    used = VARIABLE.findall(project.settings.value.model_dump_json())
    variables = sorted({name for name, default in used if name in os.environ or not default})
    target = Connection(route, settings.route_url(route), project.root, token, tuple(variables))
    if client:
        return say(CLIENTS[client][1](target))
    say("\n\n".join(f"# {where}\n{render(target)}" for where, render in CLIENTS.values()))


def _claude_code(target: Connection) -> str:
    header = ["--header", f"Authorization: Bearer {target.token}"] if target.token else []
    return shlex.join(["claude", "mcp", "add", "--transport", "http", target.name, target.url, *header])


def _claude_desktop(target: Connection) -> str:
    # Only the names of variables are printed, because their values are secrets.
    env = {name: f"<{name}>" for name in target.variables} | {
        "ADAPTER_TOKEN": target.token or "<a token for the route>"
    }
    arguments = ["-m", "adapter", "-C", str(target.root), "serve", "--stdio", target.name]
    return _json("mcpServers", target, {"command": sys.executable, "args": arguments, "env": env})


def _json(key: str, target: Connection, server: JsonObject) -> str:
    return json.dumps({key: {target.name: server}}, indent=2, ensure_ascii=False)


CLIENTS: dict[str, tuple[str, Callable[[Connection], str]]] = {
    "claude-code": ("Claude Code: run this", _claude_code),
    "claude-desktop": ("Claude Desktop: claude_desktop_config.json, with each <...> filled in", _claude_desktop),
    "cursor": ("Cursor: .cursor/mcp.json", lambda target: _json("mcpServers", target, target.remote)),
    "vscode": ("VS Code: .vscode/mcp.json", lambda target: _json("servers", target, {"type": "http"} | target.remote)),
}
