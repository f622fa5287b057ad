"""`type: assertion`: the adapter signs, for each request, who asked for exactly what."""

import hashlib
import json
import secrets
import time
import warnings

from cryptography.exceptions import UnsupportedAlgorithm
from joserfc import jwk, jwt
from joserfc.errors import JoseError, SecurityWarning

from adapter.config.credentials import Assertion
from adapter.identity.signed import MIN_RSA_BITS
from adapter.model.diagnostic import CommandError
from adapter.model.values import JsonObject
from adapter.policy.decision import Call
from adapter.upstream.proof import Proof

LIFETIME = 60
MEDIA_TYPE = "adapter-assertion+jwt"
CURVE_ALGORITHMS = {"P-256": "ES256", "P-384": "ES384", "P-521": "ES512", "Ed25519": "Ed25519"}


class Assertions:
    def __init__(self, source: str, settings: Assertion, public_url: str, base_path: str) -> None:
        self._source, self._copied, self._issuer, self._base_path = source, settings.claims, public_url, base_path
        try:
            self._key = _read_key(settings.key)
            self._algorithm = _algorithm_for(self._key)
            self._header = {"alg": self._algorithm, "typ": MEDIA_TYPE, "kid": self._key.kid or self._key.thumbprint()}
            self._sign({})  # A public key, or one marked for another use, fails now and not on the first call.
        except (JoseError, UnsupportedAlgorithm, ValueError, TypeError, KeyError):
            raise CommandError(
                f'the assertion key of source "{source}" must be an unencrypted private key, as PEM or a JWK: '
                f"EC, Ed25519, or RSA of {MIN_RSA_BITS} bits or more\n"
                "  make one with: openssl genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256"
            ) from None

    def public_key(self) -> JsonObject:
        public = self._key.as_dict(private=False, kid=self._header["kid"], alg=self._algorithm, use="sig")
        return {name: value for name, value in public.items() if name != "key_ops"}

    async def for_call(self, call: Call, call_id: str | None, deadline: float) -> Proof:
        now, principal = int(time.time()), call.principal
        claims = {name: principal.claim(name) for name in self._copied} | {
            "iss": self._issuer,
            "aud": self._source,
            "sub": principal.subject,
            "sub_iss": principal.issuer,
            "client_id": principal.client or None,
            "route": call.route.name,
            "tool": call.tool.name,
            "method": call.request.method,
            "target": self._base_path + call.request.target,
            "body_sha256": hashlib.sha256(call.request.body or b"").hexdigest(),
            "call_id": call_id,
            "jti": secrets.token_urlsafe(16),
            "iat": now,
            "exp": now + LIFETIME,
        }
        token = self._sign({name: value for name, value in claims.items() if value is not None})
        return Proof(header=("Authorization", f"Bearer {token}"), spellings=(token,))

    async def for_probe(self) -> Proof:
        return Proof()

    def discard(self, call: Call, proof: Proof) -> bool:
        return True

    async def close(self) -> None:
        """It holds no connection."""

    def _sign(self, claims: JsonObject) -> str:
        return jwt.encode(self._header, claims, self._key, [self._algorithm])


def _read_key(text: str) -> jwk.Key:
    with warnings.catch_warnings(action="ignore", category=SecurityWarning):
        # Where a variable must be one line, as in an env file, PEM is written with \n for its line breaks.
        return jwk.import_key(json.loads(text) if text.startswith("{") else text.replace("\\n", "\n"))


def _algorithm_for(key: jwk.Key) -> str:
    if isinstance(key, jwk.ECKey | jwk.OKPKey):
        return key.alg or CURVE_ALGORITHMS[key.curve_name]
    if isinstance(key, jwk.RSAKey) and key.public_key.key_size >= MIN_RSA_BITS:
        return key.alg or "RS256"
    raise ValueError("not a signing key")
