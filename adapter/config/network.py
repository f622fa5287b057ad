"""How outbound requests travel: through a proxy, under a private CA, with a client certificate."""

import re
from typing import Annotated, Self, TypeAlias
from urllib.parse import urlsplit

from pydantic import AfterValidator, ValidationInfo, model_validator

from adapter.config.fields import Text
from adapter.config.strict import Strict, mistake
from adapter.config.variables import EXPANDED, Address, unless_variable
from adapter.model.values import Json

NO_PROXY = ("none", "")
"""The second is what `${PROXY:-}` gives."""


def _proxy(text: Json) -> None:
    if text not in NO_PROXY and not (isinstance(text, str) and _is_proxy_url(text)):
        fix = "write http://HOST:PORT, with any user and password percent-encoded"
        raise mistake("bad-url", 'must be "none", or the http or https URL of a proxy with no path', fix)


def _is_proxy_url(text: str) -> bool:
    if not re.fullmatch(r"https?://([^\s/?#@\\]*@)?[\w.:\[\]-]+/?", text):
        return False
    try:
        parts = urlsplit(text)
        return bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def _no_literal_key(text: str, info: ValidationInfo) -> str:
    if info.context != EXPANDED and "PRIVATE KEY-----" in text:
        raise mistake("literal-secret", "is a private key written literally", 'name its file, or write "${NAME}"')
    return text


Proxy: TypeAlias = Annotated[Address, unless_variable(_proxy)]
_Pem: TypeAlias = Annotated[Text, unless_variable(str), AfterValidator(_no_literal_key)]


class Tls(Strict):
    """Each is a file's path, from the project's folder, or PEM text."""

    ca: _Pem | None = None
    """Certificates to trust for this source, beside the system's."""
    certificate: _Pem | None = None
    """The client certificate, followed by any intermediate ones. It may hold the key too."""
    key: _Pem | None = None
    """The certificate's private key, unencrypted."""

    @model_validator(mode="after")
    def _key_has_its_certificate(self) -> Self:
        if self.key and not self.certificate:
            raise mistake("missing-key", 'needs "certificate" beside "key"', 'add "certificate:"')
        return self
