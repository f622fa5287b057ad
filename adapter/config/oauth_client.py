"""How the adapter proves itself to an authorisation server, wherever it is that server's client."""

from typing import Literal, Self, TypeAlias

from pydantic import model_validator

from adapter.config.fields import Text
from adapter.config.strict import Strict, mistake
from adapter.config.variables import Secret

AuthMethod: TypeAlias = Literal["basic", "post", "private_key_jwt"]


class RegisteredClient(Strict):
    client_id: Text
    """The adapter's client at that server."""
    client_secret: Secret | None = None
    """For `basic` and `post`."""
    auth_method: AuthMethod | None = None
    """`basic` sends the secret as HTTP Basic, and `post` in the form. `private_key_jwt` signs an assertion for each
    request (RFC 7523), which lasts 60 s. Without it, `basic`."""
    key: Secret | None = None
    """For `private_key_jwt`: a private key, as PEM or a JWK. After a PEM key may come its certificate."""
    key_id: Text | None = None
    """For `private_key_jwt`: the `kid` under which the server knows the key. By default a JWK's own."""
    assertion_audience: Text | None = None
    """For `private_key_jwt`: the assertion's `aud`. By default the URL that it is sent to."""

    @model_validator(mode="after")
    def _has_its_proof(self) -> Self:
        check_proof(self.auth_method, self.client_secret, self.key, "key")
        check_assertion_keys(self.auth_method, key_id=self.key_id, assertion_audience=self.assertion_audience)
        return self

    @property
    def secret(self) -> str:
        """The one that its method uses."""
        return self.client_secret or self.key or ""


def check_assertion_keys(method: AuthMethod | None, **given: str | None) -> None:
    if method != "private_key_jwt" and (unused := [name for name, value in given.items() if value is not None]):
        raise mistake("bad-value", f'does not use "{unused[0]}"', "remove it, or set auth_method to private_key_jwt")


def check_proof(method: AuthMethod | None, secret: str | None, key: str | None, key_name: str) -> None:
    """A client has the one secret that its method sends."""
    given = {"client_secret": secret, key_name: key}
    needed, unused = (key_name, "client_secret") if method == "private_key_jwt" else ("client_secret", key_name)
    if given[unused] is not None:
        other = "basic or post" if method == "private_key_jwt" else "private_key_jwt"
        raise mistake("bad-value", f'does not use "{unused}"', f"remove it, or set auth_method to {other}")
    if given[needed] is None:
        raise mistake("missing-key", f'needs the key "{needed}"', f'add "{needed}:"')
