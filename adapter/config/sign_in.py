"""`identity.sign_in`: the adapter issues tokens itself, in front of the product's own login."""

import re
from typing import Annotated, Literal, Self, TypeAlias

from pydantic import AfterValidator, AnyUrl, Discriminator, Field, Tag, model_validator

from adapter.config.credentials import HeaderName
from adapter.config.fields import Text
from adapter.config.oauth_client import AuthMethod, check_assertion_keys, check_proof
from adapter.config.route_file import ClaimValues, OAuthScope
from adapter.config.strict import Strict, mistake, word_or_mapping
from adapter.config.variables import VARIABLE, DurationText, Secret, SecureUrl, is_loopback, unless_variable
from adapter.model.principal import CLIENT_CLAIMS, SCOPE_CLAIMS
from adapter.model.route import Audience
from adapter.model.values import Json

CALLBACK_PATH = "/oauth/callback"
LOOPBACK = "loopback"
MIN_KEY_SIZE = 32
TOKEN_CLAIMS = frozenset({*SCOPE_CLAIMS, *CLIENT_CLAIMS, "iss", "aud", "exp", "nbf", "iat"})
"""They say what a token may do, so no field of a profile ever becomes one."""

_OWN_PARAMETERS = frozenset(
    "client_id redirect_uri response_type response_mode scope state code_challenge code_challenge_method".split()
)
_OAUTH_KEYS = "client_id client_secret client_key auth_method scopes authorize_url authorize_params token_url".split()
_BROWSER_SCHEMES = frozenset({"javascript", "data", "file", "vbscript", "blob", "about"})


def _long_enough(key: str) -> str:
    if len(key) < MIN_KEY_SIZE and not VARIABLE.search(key):
        fix = "make one with: openssl rand -hex 32"
        raise mistake("short-secret", f"must have at least {MIN_KEY_SIZE} characters", fix)
    return key


def _redirect(text: Json) -> None:
    if text == LOOPBACK:
        return
    try:
        url = None if re.search(r"[*#@\\\s]", text) else AnyUrl(text)
    except (ValueError, TypeError):
        url = None
    if url is None or url.scheme in _BROWSER_SCHEMES or not (url.host or (url.path or "").startswith("/")):
        fix = "write the host's callback URL exactly, with no wildcard, user or fragment"
        raise mistake("bad-url", f'must be "{LOOPBACK}" or a whole URL', fix)
    if url.scheme == "http" and not is_loopback(url.host or ""):
        raise mistake("insecure-url", "must use https, except on loopback", "write https://")


def _literal(value: Json) -> Json:
    if "${" in str(value):
        raise mistake("bad-variable", "cannot hold a variable, because it decides who is who", "write the value itself")
    return value


def _claim(name: str) -> str:
    if name in TOKEN_CLAIMS:
        raise mistake("bad-name", "is a claim that the adapter sets itself", "give the claim another name")
    return name


def _parameter(name: str) -> str:
    if name in _OWN_PARAMETERS:
        raise mistake("bad-name", "is a parameter that the adapter sets itself", "remove it")
    return name


_Key: TypeAlias = Annotated[Secret, AfterValidator(_long_enough)]


class Holders(Strict):
    claims: Annotated[dict[Text, ClaimValues], Field(min_length=1), AfterValidator(_literal)]
    """Each claim, or one of its items, must be among the listed values."""


_Who: TypeAlias = Annotated[
    Annotated[Literal["anyone"], Tag("(word)")] | Annotated[Holders, Tag("(mapping)")], word_or_mapping()
]


class TokenHeader(Strict):
    header: HeaderName
    """The header that takes the token."""


class SignIn(Strict):
    client_id: Text | None = None
    """The adapter's client at your login. It redirects to `PUBLIC_URL/oauth/callback`."""
    client_secret: Secret | None = None
    """That client's secret."""
    auth_method: AuthMethod | None = None
    """How the client authenticates: `basic`, `post` or `private_key_jwt`. Without it, `basic`."""
    client_key: Secret | None = None
    """For `private_key_jwt`: a private key, as PEM or a JWK."""
    key_id: Text | None = None
    """For `private_key_jwt`: the `kid` under which the provider knows `client_key`."""
    assertion_audience: Text | None = None
    """For `private_key_jwt`: the assertion's `aud`. By default the URL that it is sent to."""
    api_token: (
        Annotated[
            Annotated[Literal["bearer"], Tag("(word)")] | Annotated[TokenHeader, Tag("(mapping)")], word_or_mapping()
        ]
        | None
    ) = None
    """For a product with no OAuth. The consent page asks for the user's API token, which is sent as `bearer` or in a
    header."""
    key: Annotated[
        Annotated[_Key, Tag("(word)")] | Annotated[list[_Key], Field(min_length=1), Tag("(list)")],
        Discriminator(lambda value: "(list)" if isinstance(value, list) else "(word)"),
    ]
    """Encrypts the stored tokens. It has at least 32 characters. Of a list, the first encrypts and all decrypt."""
    scopes: list[OAuthScope] | None = None
    """Asked of your login, which never gets a host's scopes. By default `openid profile email` of an issuer, and none
    of a plain OAuth login. With `openid` and `offline_access`, `prompt=consent` is sent too."""
    authorize_url: SecureUrl | None = None
    """Your login page. With an `issuer`, its metadata names this URL and the next two."""
    authorize_params: dict[Annotated[Text, AfterValidator(_parameter)], Text] | None = None
    """More parameters for the login page, such as `access_type: offline`."""
    token_url: SecureUrl | None = None
    """Gives a user's token for a code, and refreshes it."""
    userinfo_url: SecureUrl | None = None
    """Answers with the profile of the user whose token it is given."""
    claims: Annotated[dict[Annotated[Text, AfterValidator(_claim)], Text], AfterValidator(_literal)] | None = None
    """Each claim, and its dotted path in the profile. Only these claims then exist. A path through a list, such as
    `teams.name`, gives a list, and `sub` may be text or a whole number. Without it, the profile's fields are the
    claims."""
    grant: dict[OAuthScope, _Who] = Field(default_factory=dict)
    """Who may hold each scope that routes and `approvers` name: `anyone`, or those with certain claims. Nobody holds a
    scope that is not here."""
    redirects: Annotated[list[Annotated[str, unless_variable(_redirect)]], Field(min_length=1)] = Field(
        default_factory=lambda: [LOOPBACK]
    )
    """Where a sign-in may end: exact URLs, and `loopback` for `http` on the user's own machine. `adapter connect`
    prints those that your hosts need."""
    recheck: DurationText = "0s"
    """How long a profile is reused, and so how long a removed user may still call. With `0s`, `userinfo_url` is asked
    on every request."""

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        check_assertion_keys(self.auth_method, key_id=self.key_id, assertion_audience=self.assertion_audience)
        if self.api_token is None:
            if self.client_id is None:
                raise mistake("missing-key", 'needs "client_id" or "api_token"', 'add "client_id:" for an OAuth login')
            check_proof(self.auth_method, self.client_secret, self.client_key, "client_key")
        elif extra := [name for name in _OAUTH_KEYS if getattr(self, name) is not None]:
            raise mistake("bad-value", f'does not use "{extra[0]}" beside "api_token"', "remove one of the two")
        return self

    @property
    def keys(self) -> list[str]:
        return [self.key] if isinstance(self.key, str) else self.key

    def token_header(self, token: str) -> tuple[str, str]:
        """How the product takes a user's token."""
        if isinstance(self.api_token, TokenHeader):
            return self.api_token.header, token
        return "Authorization", f"Bearer {token}"

    @property
    def missing_urls(self) -> list[str]:
        """Those that only an issuer's metadata can supply."""
        needed = ["userinfo_url"] if self.api_token else ["authorize_url", "token_url", "userinfo_url"]
        return [name for name in needed if getattr(self, name) is None]

    @property
    def holders(self) -> dict[str, Audience]:
        """By scope."""
        return {
            scope: Audience() if who == "anyone" else Audience(claims={k: tuple(v) for k, v in who.claims.items()})
            for scope, who in self.grant.items()
        }
