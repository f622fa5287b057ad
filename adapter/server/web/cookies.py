"""Encrypted cookies, which every replica can read because the key comes from a secret that they share."""

import hmac
import json
import re
import time
from urllib.parse import urlsplit

from joserfc import jwe
from joserfc.errors import JoseError
from joserfc.jwk import OctKey
from starlette.requests import Request
from starlette.responses import Response

from adapter.model.values import JsonObject

_HEADER = {"alg": "dir", "enc": "A256GCM"}
_COMPRESSED = {"zip": "DEF"}
_ALGORITHMS = [*_HEADER.values(), *_COMPRESSED.values()]
_FORMAT = 1
_LONGEST = 3900
"""Browsers drop a cookie of over 4,096 bytes without a word."""


class CookieTooLarge(Exception):
    pass


class SealedCookies:
    """A value opens only under the name, the URL and the secret that it was sealed with, and only until it expires."""

    def __init__(self, secret: bytes, url: str) -> None:
        self._secret = secret
        self._url = url
        self._path = urlsplit(url).path
        self._secure = urlsplit(url).scheme == "https"

    def put(self, response: Response, name: str, value: JsonObject, lifetime: int, parts: int = 1) -> None:
        """A value that may take several cookies is compressed, so it must mix no secret with a stranger's text."""
        content = {"value": value, "expires": time.time() + lifetime}
        text = json.dumps(content, separators=(",", ":"), ensure_ascii=False).encode(errors="surrogatepass")
        header = _HEADER | (_COMPRESSED if parts > 1 else {})
        sealed = jwe.encrypt_compact(header, text, self._key(name), algorithms=_ALGORITHMS)
        if len(sealed) > parts * _LONGEST:
            raise CookieTooLarge
        for at, part in enumerate(_names(name, parts)):
            piece = sealed[at * _LONGEST : (at + 1) * _LONGEST]
            self._set(response, part, piece, lifetime if piece else 0)

    def get(self, request: Request, name: str, parts: int = 1) -> JsonObject | None:
        if not (sealed := "".join(request.cookies.get(self._full_name(part), "") for part in _names(name, parts))):
            return None
        try:
            opened = jwe.decrypt_compact(sealed, self._key(name), algorithms=_ALGORITHMS)
        except (JoseError, ValueError, TypeError):
            return None
        content = json.loads(opened.plaintext or b"")
        return dict(content["value"]) if time.time() < content["expires"] else None

    def tag(self, name: str, text: str) -> str:
        """Stands for the text. Only a holder of the secret can make it."""
        return hmac.digest(self._key(name).raw_value, text.encode(), "sha256")[:16].hex()

    def has(self, request: Request, name: str) -> bool:
        """Also one that no longer opens, as after a change of the secret."""
        return self._full_name(name) in request.cookies

    def remove(self, response: Response, name: str, parts: int = 1) -> None:
        for part in _names(name, parts):
            self._set(response, part, "", 0)

    def remove_all(self, request: Request, response: Response) -> None:
        for full_name in request.cookies:
            if ours := re.fullmatch(self._full_name(r"([\w-]+)"), full_name, re.ASCII):
                self.remove(response, ours[1])

    def _set(self, response: Response, name: str, text: str, lifetime: int) -> None:
        # Lax, because approvers arrive by a link in a chat, and by a redirect from the issuer.
        response.set_cookie(
            self._full_name(name), text, lifetime, path=self._path, secure=self._secure, httponly=True, samesite="lax"
        )

    def _full_name(self, name: str) -> str:
        return f"__Secure-adapter_{name}" if self._secure else f"adapter_{name}"

    def _key(self, name: str) -> OctKey:
        purpose = f"approvals cookie {_FORMAT} {name} {self._url}"
        return OctKey.import_key(hmac.digest(self._secret, purpose.encode(), "sha256"))


def _names(name: str, parts: int) -> list[str]:
    return [name, *(f"{name}_{number}" for number in range(2, parts + 1))]
