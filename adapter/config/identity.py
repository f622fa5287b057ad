"""The `identity` of adapter.yaml: whose tokens are accepted."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from adapter.config.fields import Text, matching
from adapter.config.oauth_client import RegisteredClient
from adapter.config.sign_in import SignIn
from adapter.config.strict import Strict, mistake
from adapter.config.variables import DurationText, SecureUrl, unless_variable
from adapter.model.values import Json

_audience = matching(
    r"(?:\{url\}|\{route\}|\$\{|[^{])*+", "text whose only placeholders are {url} and {route}", "correct or remove it"
)


def _scope_prefix(text: Json) -> None:
    if not (isinstance(text, str) and re.fullmatch(r"[!#-\[\]-~]+", text)):
        raise mistake("bad-name", "must be the start of an OAuth scope", "write it with no space or quote: api://APP/")


class Introspection(RegisteredClient):
    cache: DurationText = "0s"
    """How long an answer is reused, and so how long a revoked token may still work."""


class Login(RegisteredClient):
    scopes: Annotated[list[Text], Field(min_length=1)] = Field(default_factory=lambda: ["openid", "profile", "email"])
    """What the approvals page asks for. Add the scope that releases the claims that `approvers` tests."""


class Identity(Strict):
    issuer: SecureUrl | None = None
    """Exactly the `issuer` of the provider's metadata, with any final slash. It must be https, except on loopback. Only
    `sign_in` can do without it."""
    audience: Annotated[Text, AfterValidator(_audience)] = "{url}"
    """What a token's `aud` must be or hold. `{url}` is the route's URL and `{route}` its name. With neither, a token
    works on every route, and only the grants tell routes apart."""
    introspection: Introspection | None = None
    """The client that asks the issuer about the token, on every request."""
    login: Login | None = None
    """The OpenID Connect client of the approvals page."""
    scope_prefix: Annotated[str, unless_variable(_scope_prefix)] | None = None
    """Such as `api://APP/`. It is put before the scopes that a host is told to ask for, except OpenID's own. Routes
    write scopes without it, and a token may have either spelling."""
    sign_in: SignIn | None = None
    """Makes the adapter the issuer that hosts see, in front of the product's own login."""

    @model_validator(mode="after")
    def _has_the_issuer_it_needs(self) -> Self:
        if self.issuer is not None:
            return self
        if self.sign_in is None:
            raise mistake("missing-key", 'needs the key "issuer"', 'add "issuer:", or "sign_in:"')
        if missing := self.sign_in.missing_urls:
            raise mistake("missing-key", f'needs "issuer" or "sign_in.{missing[0]}"', f'add "{missing[0]}:" to sign_in')
        if needy := [name for name in ("introspection", "login") if getattr(self, name)]:
            raise mistake("missing-key", f'needs the key "issuer" for "{needy[0]}"', f'add it, or remove "{needy[0]}"')
        return self
