"""Encrypted cookies, which every replica can read because the key comes from a secret that they share."""

import hmac
import json
import time
from urllib.parse import urlsplit

from joserfc import jwe
from joserfc.errors import JoseError
from joserfc.jwk import OctKey
from starlette.requests import Request
from starlette.responses import Response

from adapter.model.values import JsonObject

_HEADER = {"alg": "dir", "enc": "A256GCM"}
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

    def put(self, response: Response, name: str, value: JsonObject, lifetime: int) -> None:
        text = json.dumps({"value": value, "expires": time.time() + lifetime}, separators=(",", ":"))
        sealed = jwe.encrypt_compact(dict(_HEADER), text, self._key(name), algorithms=list(_HEADER.values()))
        if len(sealed) > _LONGEST:
            raise CookieTooLarge
        self._set(response, name, sealed, lifetime)

    def get(self, request: Request, name: str) -> JsonObject | None:
        if not (sealed := request.cookies.get(self._full_name(name))):
            return None
        try:
            opened = jwe.decrypt_compact(sealed, self._key(name), algorithms=list(_HEADER.values()))
        except (JoseError, ValueError, TypeError):
            return None
        content = json.loads(opened.plaintext or b"")
        return dict(content["value"]) if time.time() < content["expires"] else None

    def remove(self, response: Response, name: str) -> None:
        self._set(response, name, "", 0)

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
