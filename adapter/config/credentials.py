"""A source's `credential`: what its API receives in place of the caller's token."""

import re
from typing import Annotated, Literal, Self, TypeAlias

from pydantic import AfterValidator, Discriminator, Field, Tag, model_validator

from adapter.config.fields import Text
from adapter.config.network import Proxy
from adapter.config.oauth_client import RegisteredClient
from adapter.config.strict import Strict, mistake
from adapter.config.variables import Secret, SecureUrl, unless_variable
from adapter.model.values import Json

ASSERTION_CLAIMS = frozenset(
    {"iss", "aud", "sub", "sub_iss", "client_id", "jti", "iat", "nbf", "exp"}
    | {"route", "tool", "method", "target", "body_sha256", "call_id"}
)
"""The adapter vouches for these itself, so none is ever copied from a caller's token."""


def check_header_name(name: Json) -> None:
    if not (isinstance(name, str) and re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII)):
        raise mistake("bad-name", "must be the name of an HTTP header", "write the name alone, such as X-API-Key")


def _username(name: Json) -> None:
    if isinstance(name, str) and ":" in name:
        raise mistake("bad-value", "cannot hold a colon in Basic authentication", 'put the password under "password"')


def _copied_claim(name: str) -> str:
    if name in ASSERTION_CLAIMS:
        raise mistake("bad-value", f'cannot be "{name}", which the adapter sets itself', "remove it from the list")
    return name


HeaderName: TypeAlias = Annotated[Text, unless_variable(check_header_name)]


class NoCredential(Strict):
    type: Literal["none"]


class Bearer(Strict):
    type: Literal["bearer"]
    token: Secret
    """Sent as `Authorization: Bearer ...`."""


class Basic(Strict):
    type: Literal["basic"]
    username: Annotated[Text, unless_variable(_username)]
    """Sent in `Authorization: Basic ...`, as UTF-8."""
    password: Secret
    """Sent with it."""


class ApiKey(Strict):
    type: Literal["api_key"]
    header: HeaderName | None = None
    """The header that takes the key."""
    query: Text | None = None
    """The query parameter that takes it, in place of a header."""
    value: Secret
    """The key, with any prefix."""

    @model_validator(mode="after")
    def _has_one_place(self) -> Self:
        if (self.header is None) == (self.query is None):
            raise mistake("bad-value", 'needs exactly one of "header" and "query"', "name where the API reads its key")
        return self


class _TokenEndpoint(Strict):
    """A base of its own, so that `token_url` is the first key in a lock."""

    token_url: SecureUrl
    """The token endpoint."""


class _OAuthClient(RegisteredClient, _TokenEndpoint):
    scopes: list[Text] = Field(default_factory=list)
    """The scopes to ask for."""
    proxy: Proxy | None = None
    """For the token endpoint, in place of the source's."""


class ClientCredentials(_OAuthClient):
    type: Literal["client_credentials"]
    audience: Text | None = None
    """The API that the token is for, if the provider wants it."""


class TokenExchange(_OAuthClient):
    type: Literal["token_exchange"]
    audience: Text
    """The API that the token is for."""


class Assertion(Strict):
    type: Literal["assertion"]
    key: Secret
    """A private key, as PEM or a JWK."""
    claims: list[Annotated[Text, AfterValidator(_copied_claim)]] = Field(default_factory=list)
    """The claims of the caller's token to copy into the assertion."""


class UserCredential(Strict):
    type: Literal["user"]
    """The token that the caller signed in with, under `identity.sign_in`."""


Credential: TypeAlias = Annotated[
    NoCredential | Bearer | Basic | ApiKey | ClientCredentials | TokenExchange | Assertion | UserCredential,
    Field(discriminator="type"),
]
OneOrMoreCredentials: TypeAlias = Annotated[
    Annotated[Credential, Tag("(mapping)")] | Annotated[list[Credential], Field(min_length=1), Tag("(list)")],
    Discriminator(lambda value: "(list)" if isinstance(value, list) else "(mapping)"),
]
