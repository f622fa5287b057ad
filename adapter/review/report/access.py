"""What the report says of who gets a token, where it may go and how requests leave. Variables stay unexpanded."""

import shlex
from collections.abc import Iterator
from typing import NamedTuple

from adapter.config.credentials import Assertion
from adapter.config.identity import Identity
from adapter.config.network import NO_PROXY
from adapter.config.oauth_client import RegisteredClient
from adapter.config.settings import Settings
from adapter.config.sign_in import LOOPBACK, SignIn, TokenHeader
from adapter.config.source import ApiSource, McpSource
from adapter.policy.rules.audience import describe
from adapter.review.lock.passwords import without_password


class AccessRow(NamedTuple):
    subject: str
    lines: list[str]


def access_rows(settings: Settings) -> list[AccessRow]:
    """Only those that have something to say."""
    rows = [] if settings.identity == "dev" else list(_of_identity(settings.identity))
    rows.append(AccessRow("Web origins that may call", sorted(settings.allowed_origins or ())))
    rows.append(AccessRow("Outbound requests go", [_through(settings.proxy)] if settings.proxy else []))
    return [row for row in rows if row.lines]


def address_of(source: ApiSource | McpSource) -> str:
    return source.base_url if isinstance(source, ApiSource) else source.mcp.url or shlex.join(source.mcp.command or ())


def connection_of(source: ApiSource | McpSource) -> Iterator[str]:
    if isinstance(source, McpSource):
        way = "stdio" if source.mcp.command else "SSE" if source.mcp.transport == "sse" else "HTTP"
        yield f"An MCP server over {way}, compared with {source.spec} every {source.mcp.recheck}"
        yield from (f"Gets {name}={value}" for name, value in sorted((source.mcp.env or {}).items()))
    else:
        yield from [f"Its spec is mended by {source.overlay}"] if source.overlay else ()
        for server, url in sorted((source.servers or {}).items()):
            yield f"Operations of the server {server} go to {url}"
    if source.addresses:
        yield f"A write may be sent again after {', '.join(map(str, dict.fromkeys([401, *source.not_applied])))}"
    if source.rate_limit:
        yield f"At most {source.rate_limit} for all callers together"
    if source.proxy is not None:
        yield f"Requests go {_through(source.proxy)}"
    for credential in source.credentials:
        if (proxy := getattr(credential, "proxy", None)) is not None:
            yield f"Token requests go {_through(proxy)}"
        if isinstance(credential, Assertion) and credential.claims:
            yield f"Its assertion copies the claim{'s' * (len(credential.claims) > 1)} {', '.join(credential.claims)}"
        if isinstance(credential, RegisteredClient):
            yield f"Gets tokens as {_client(credential)}"
    for name, value in sorted((source.headers or {}).items()):
        yield f"Always sends {name}: {value}"
    if source.tls and source.tls.ca:
        yield f"Also trusts the CA {source.tls.ca}"
    if source.tls and source.tls.certificate:
        yield f"Shows the certificate {source.tls.certificate}"


def _of_identity(identity: Identity) -> Iterator[AccessRow]:
    if identity.sign_in:
        yield from _of_sign_in(identity.sign_in)
    if identity.scope_prefix:
        yield AccessRow("A token's scopes may start with", [identity.scope_prefix])
    if identity.introspection:
        yield AccessRow("Tokens are introspected as", [_client(identity.introspection)])
    if identity.login:
        yield AccessRow("Approvers sign in through", [_client(identity.login)])


def _of_sign_in(sign_in: SignIn) -> Iterator[AccessRow]:
    named = "the endpoint that the issuer names"
    if token := sign_in.api_token:
        how = f"in the header {token.header}" if isinstance(token, TokenHeader) else "as a bearer token"
        yield AccessRow("Users sign in", [f"by pasting an API token, which is sent {how}"])
    else:
        parameters = [f"with {name}={value}" for name, value in sorted((sign_in.authorize_params or {}).items())]
        yield AccessRow("Users sign in", [f"at {sign_in.authorize_url or named}", *parameters])
        yield AccessRow("Their tokens come from", [sign_in.token_url or named, f"as {_client(sign_in)}"])
        yield AccessRow("Scopes asked of the provider", sorted(sign_in.scopes or ()))
    yield AccessRow("Their profiles come from", [sign_in.userinfo_url or named, f"reused for {sign_in.recheck}"])
    mapped = [f"{name} from {path}" for name, path in sorted(({"sub": "sub"} | (sign_in.claims or {})).items())]
    yield AccessRow("Their claims", ["every field of the profile"] if sign_in.claims is None else mapped)
    holders = [f"{scope}: {describe(who)}" for scope, who in sorted(sign_in.holders.items())]
    yield AccessRow("Who may hold each scope", holders or ["nobody holds any"])
    places = ["any program on the user's own machine" if url == LOOPBACK else url for url in sign_in.redirects]
    yield AccessRow("A sign-in may end at", sorted(places))
    yield AccessRow("Stored tokens are encrypted with", sign_in.keys)


def _client(client: RegisteredClient | SignIn) -> str:
    return f"the client {client.client_id} ({client.auth_method or 'basic'})"


def _through(proxy: str) -> str:
    return "through no proxy" if proxy in NO_PROXY else f"through the proxy {without_password(proxy)}"
