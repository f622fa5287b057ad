"""A source in adapter.yaml: an API with an OpenAPI spec, or an MCP server."""

from typing import Annotated, Self, TypeAlias

from pydantic import AfterValidator, BaseModel, Discriminator, Field, Tag, model_validator

from adapter.config.credentials import Credential, NoCredential, OneOrMoreCredentials, UserCredential
from adapter.config.fields import Text, ToolName, matching
from adapter.config.headers import FixedHeaders
from adapter.config.mcp_server import McpServer
from adapter.config.network import Proxy, Tls
from adapter.config.strict import Strict, mistake, refuse_at
from adapter.config.variables import BaseUrl, PeriodText, RateText, SizeText
from adapter.model.urls import origin_and_path
from adapter.model.values import Json

_health_path = matching(r"/\S*", "a path", "start it with /")


def _spec(path: str) -> str:
    if "${" in path:
        raise mistake("bad-variable", "cannot hold a variable, because the lock is made from it", "name the file")
    return path


def _error_status(status: int) -> int:
    if not 400 <= status <= 599:
        raise mistake("bad-value", "must be an HTTP error status", "write a number from 400 to 599, such as 429")
    return status


_ErrorStatus = Annotated[int, AfterValidator(_error_status)]


def _distinct(statuses: list[int]) -> list[int]:
    return sorted(set(statuses))


class Health(Strict):
    path: Annotated[str, AfterValidator(_health_path)]
    """Under `base_url`. It must answer a GET with 2xx."""
    every: PeriodText = "10s"
    """How often it is asked."""


class Source(Strict):
    """What every kind of source has."""

    spec: Annotated[Text, AfterValidator(_spec)]
    """The spec's entry file, or an MCP server's snapshot, inside the project."""
    credential: OneOrMoreCredentials | None = None
    """What the source receives in place of the caller's token. Of a list, all are sent. Only a server that a `command`
    starts needs none."""
    headers: FixedHeaders | None = None
    """Sent with every request. No argument can replace one."""
    prefix: ToolName | None = None
    """Put before derived names, for names that collide between sources."""
    timeout: PeriodText = "30s"
    """For a whole call, retries included. A policy may give a tool its own."""
    max_result_size: SizeText = "64KB"
    """A longer result is cut before a model sees it."""
    max_response_size: SizeText = "16MB"
    """A longer response, once decompressed, is not read."""
    max_concurrency: Annotated[int, Field(ge=1, le=10_000)] = 100
    """The most calls in flight to this source, in each process."""
    rate_limit: RateText | None = None
    """For all callers together. Each retry counts."""
    not_applied: Annotated[list[_ErrorStatus], AfterValidator(_distinct)] = Field(default_factory=lambda: [429])
    """The statuses, from 400 to 599, after which a write certainly had no effect and may be sent again. 401 always
    counts. Add 503 only if nothing in front of the API can answer it after the API has acted."""
    proxy: Proxy | None = None
    """A proxy's URL in place of the project's, or `none` to go around it."""
    tls: Tls | None = None
    """A private CA and a client certificate."""

    @property
    def credentials(self) -> list[Credential]:
        return self.credential if isinstance(self.credential, list) else [self.credential or NoCredential(type="none")]

    @property
    def sends_own_tokens(self) -> bool:
        """Whether the API gets the token that each user signed in with."""
        return any(isinstance(each, UserCredential) for each in self.credentials)

    def credential_path(self, index: int) -> tuple[str | int, ...]:
        """Where one of `credentials` is written."""
        return ("credential", index) if isinstance(self.credential, list) else ("credential",)


class ApiSource(Source):
    overlay: Annotated[Text, AfterValidator(_spec)] | None = None
    """An OpenAPI Overlay, inside the project, that mends the spec."""
    base_url: BaseUrl
    """Replaces the spec's whole server URL, which is never used at run time."""
    servers: dict[Text, BaseUrl] | None = None
    """Where to reach the servers that operations name for themselves, by their URL in the spec."""
    credential: OneOrMoreCredentials
    """What the API receives in place of the caller's token. Of a list, all are sent."""
    health: Health | None = None
    """While this check fails, the source's tools are out of use."""

    @property
    def addresses(self) -> dict[tuple[str, ...], str]:
        """Each URL that gets its credential, by where it is written."""
        return {("base_url",): self.base_url} | {("servers", key): url for key, url in (self.servers or {}).items()}

    def url_of(self, server: str) -> str | None:
        """What stands before the path of an operation with this `HttpBinding.server`. None if nothing may be sent."""
        if not server:
            return self.base_url
        if self.servers and server in self.servers:
            return self.servers[server]
        (home, _), (origin, path) = origin_and_path(self.base_url), origin_and_path(server)
        on_its_host = origin == home if origin else server.startswith("/") and not server.startswith("//")
        return (home or self.base_url) + path if on_its_host and "{" not in path else None


class McpSource(Source):
    mcp: McpServer
    """How the MCP server is reached."""

    @property
    def addresses(self) -> dict[tuple[str, ...], str]:
        return {("mcp", "url"): self.mcp.url} if self.mcp.url else {}

    @model_validator(mode="after")
    def _fits_its_transport(self) -> Self:
        if self.mcp.url is not None and self.credential is None:
            raise mistake("missing-key", 'needs the key "credential"', 'add "credential:", which may be {type: none}')
        if self.mcp.command is not None:
            unused = [key for key in ("headers", "proxy", "tls") if getattr(self, key) is not None]
            unused += ["credential"] * any(each.type != "none" for each in self.credentials)
            fix = 'remove it; such a server gets its settings and secrets through "env"'
            refuse_at(
                ((key,), mistake("bad-value", "is not for a server that a command starts", fix)) for key in unused
            )
        return self


def _kind_of(source: Json) -> str:
    is_mcp = (
        isinstance(source, McpSource) if isinstance(source, BaseModel) else isinstance(source, dict) and "mcp" in source
    )
    return "(mcp)" if is_mcp else "(api)"


AnySource: TypeAlias = Annotated[
    Annotated[ApiSource, Tag("(api)")] | Annotated[McpSource, Tag("(mcp)")], Discriminator(_kind_of)
]
