"""adapter.yaml: sources, identity provider and database."""

import ipaddress
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Discriminator, Field, Tag, ValidationInfo, model_validator

from adapter.config.clashes import clashes
from adapter.config.fields import Text, matching
from adapter.config.identity import Identity
from adapter.config.network import Proxy
from adapter.config.origins import Origin
from adapter.config.require import Require
from adapter.config.search import Search
from adapter.config.sign_in import MIN_KEY_SIZE, SignIn
from adapter.config.source import AnySource
from adapter.config.strict import Strict, mistake, refuse_at, word_or_mapping
from adapter.config.variables import (
    EXPANDED,
    MOVE_IT,
    VARIABLE,
    Address,
    BaseUrl,
    PeriodText,
    Secret,
    SecureUrl,
    unless_variable,
)
from adapter.model.values import Json

SETTINGS_FILE = "adapter.yaml"
NAME = r"[a-z0-9][a-z0-9_-]{0,63}"
"""Of a source or a route. It is also a file name and a URL segment."""

_source_name = matching(NAME, "a name like shop", "use at most 64 of a-z, 0-9, _ and -")


def _database(url: Json) -> None:
    if not (isinstance(url, str) and url.startswith(("sqlite:///", "postgresql://", "postgres://", "postgresql+"))):
        raise mistake("bad-url", "must be a database URL", "write sqlite:///FILE or postgresql://HOST/NAME")


def _redis(url: Json) -> None:
    if url and not (isinstance(url, str) and url.startswith(("redis://", "rediss://"))):
        raise mistake("bad-url", "must be a Redis URL", "write redis://HOST:PORT or rediss://HOST:PORT")


def _network(text: Json) -> None:
    try:
        if text != "":
            ipaddress.ip_network(text if isinstance(text, str) else "", strict=False)
    except ValueError:
        raise mistake("bad-value", "must be an address or a network", "write 10.0.0.7 or 10.0.0.0/8") from None


def _claim_name(name: str) -> str:
    if "${" in name:
        raise mistake("bad-variable", "cannot hold a variable, because the lock is made from it", "name the claim")
    return name


def _audit_key(key: str, info: ValidationInfo) -> str:
    if VARIABLE.fullmatch(key):
        return key
    if info.context != EXPANDED:  # The lock holds this text, so no part of it may be the key.
        raise mistake("literal-secret", "must be one variable and nothing else", MOVE_IT)
    if len(key) < MIN_KEY_SIZE:
        fix = "make one with: openssl rand -hex 32"
        raise mistake("short-secret", f"must have at least {MIN_KEY_SIZE} characters", fix)
    return key


_AuditKey = Annotated[Secret, AfterValidator(_audit_key)]


class Audit(Strict):
    retention: PeriodText | None = None
    """Older audit rows and finished calls are deleted. Without it, they are kept."""
    key: (
        Annotated[
            Annotated[_AuditKey, Tag("(word)")] | Annotated[list[_AuditKey], Field(min_length=1), Tag("(list)")],
            Discriminator(lambda value: "(list)" if isinstance(value, list) else "(word)"),
        ]
        | None
    ) = None
    """Seals each row, for `adapter audit verify`. Of a list, the first seals and all verify."""
    export: bool = False
    """Also prints each row as a JSON line: to stdout when serving over HTTP, and otherwise to stderr."""

    @property
    def keys(self) -> list[str]:
        return [self.key] if isinstance(self.key, str) else self.key or []


class Webhook(Strict):
    url: SecureUrl
    """Where the message is posted."""
    secret: Secret
    """Signs each message."""


class Approvals(Strict):
    webhook: Webhook | None = None
    """Told of each call that starts to wait for approval."""


class Metrics(Strict):
    token: Secret
    """The bearer token that a scraper of `/metrics` sends."""


class Settings(Strict):
    version: Literal[1]
    """The format of this file."""
    public_url: BaseUrl = "${ADAPTER_URL:-http://127.0.0.1:8000}"
    """Where clients reach the adapter. It may have a path prefix."""
    database: Annotated[Address, unless_variable(_database)] = "${ADAPTER_DATABASE:-sqlite:///.adapter/state.db}"
    """Holds the journal and the audit trail: `sqlite:///FILE` or `postgresql://HOST/NAME`."""
    redis: Annotated[Address, unless_variable(_redis)] = ""
    """A `redis://` or `rediss://` URL. Without it, each process counts rate limits by itself."""
    identity: Annotated[
        Annotated[Literal["dev"], Tag("(word)")] | Annotated[Identity, Tag("(mapping)")], word_or_mapping()
    ]
    """Whose tokens are accepted: `dev` for the local issuer, or a mapping."""
    tenant_claims: list[Annotated[Text, AfterValidator(_claim_name)]] | None = None
    """The claims that say which tenant a user is in, or `[]` if there is one tenant. Without it, they come from each
    route's pins and assertions."""
    require: Require | None = None
    """What every exposed tool must meet, or the project does not compile."""
    allowed_origins: list[Origin] | None = None
    """The web pages, such as `https://claude.ai`, whose scripts may call the routes."""
    proxy: Proxy | None = None
    """The URL of a proxy for outbound requests."""
    trusted_proxies: list[Annotated[str, unless_variable(_network)]] | None = None
    """The addresses or networks of your reverse proxies. Their `X-Forwarded-For` is used only for the rate limits of
    signing in."""
    search: Search = Field(default_factory=Search)
    """How tools are found."""
    audit: Audit = Field(default_factory=Audit)
    """How the audit trail is kept."""
    approvals: Approvals = Field(default_factory=Approvals)
    """Who is told of calls that wait."""
    metrics: Metrics | None = None
    """Turns `/metrics` on."""
    sources: Annotated[dict[Annotated[str, AfterValidator(_source_name)], AnySource], Field(min_length=1)]
    """The APIs and MCP servers, by name. A name has at most 64 of `a-z`, `0-9`, `_` and `-`."""

    @model_validator(mode="after")
    def _nothing_is_set_twice(self) -> Self:
        user_header = self.sign_in.token_header("")[0] if self.sign_in else "Authorization"
        refuse_at(
            (("sources", name, *path), error)
            for name, source in self.sources.items()
            for path, error in clashes(source.credentials, source.headers or {}, user_header)
        )
        return self

    def url(self, path: str = "") -> str:
        return self.public_url.rstrip("/") + path

    def route_url(self, route: str) -> str:
        return self.url(f"/mcp/{route}")

    @property
    def approvals_url(self) -> str:
        """Also the audience of an approver's token."""
        return self.url("/approvals")

    @property
    def sign_in(self) -> SignIn | None:
        return None if self.identity == "dev" else self.identity.sign_in

    @property
    def scope_prefix(self) -> str:
        return "" if self.identity == "dev" else self.identity.scope_prefix or ""

    def audience(self, route: str) -> str:
        template = self.identity.audience if isinstance(self.identity, Identity) else "{url}"
        return template.replace("{url}", self.route_url(route)).replace("{route}", route)
