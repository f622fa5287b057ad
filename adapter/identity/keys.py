"""The issuer's signing keys, kept current through rotation and outages."""

import logging
from collections.abc import Awaitable, Callable
from math import inf

from adapter.identity.errors import InvalidToken, IssuerUnavailable
from adapter.identity.signed import Keys, SignedToken, read_keys
from adapter.model.values import JsonObject
from adapter.net.flights import Flights

REFRESH_AGE = 240.0
"""From this age keys are fetched in the background, so that on a busy server no call waits for them."""
MAX_AGE = 300.0
"""A withdrawn key stops working within this time, while the issuer answers."""
OUTAGE_AGE = 3600.0
"""Keys work up to this age while it does not."""
COOLDOWN = 2.0
"""The least time between fetches that unknown keys cause, and between a failed fetch and the next."""

log = logging.getLogger(__name__)


class KeyRing:
    def __init__(self, fetch: Callable[[], Awaitable[JsonObject]], clock: Callable[[], float]) -> None:
        self._fetch, self._clock = fetch, clock
        self._published: object = None
        self._keys: Keys = ()
        self._fetched_at = self._failed_at = self._forced_at = -inf
        self._failure = ""
        self._flights: Flights[None] = Flights()

    async def current(self) -> Keys:
        """The same object until the issuer publishes other keys."""
        now = self._clock()
        age = now - self._fetched_at
        if age < REFRESH_AGE:
            return self._keys
        if now - self._failed_at >= COOLDOWN:
            in_outage = now - self._failed_at < MAX_AGE
            if age < (OUTAGE_AGE if in_outage else MAX_AGE):
                self._flights.start(None, self._refresh)
            else:
                await self._flights.join(None, self._refresh)
        if self._clock() - self._fetched_at >= OUTAGE_AGE:
            raise IssuerUnavailable(self._failure)
        return self._keys

    async def check(self, token: SignedToken) -> Keys:
        """Returns the keys under which the signature holds."""
        asked_at = self._clock()
        keys = await self.current()
        if token.is_signed_by(keys):
            return keys
        if self._fetched_at <= asked_at:
            await self._look_for_new_keys()
        if self._keys is not keys and token.is_signed_by(self._keys):
            return self._keys
        if token.candidates(self._keys):
            raise InvalidToken("the signature of the token is wrong")
        if self._failure:
            raise IssuerUnavailable(self._failure)
        raise InvalidToken("the token is signed with a key that the issuer does not publish")

    async def close(self) -> None:
        await self._flights.close()

    async def _look_for_new_keys(self) -> None:
        if None not in self._flights:
            if self._clock() - max(self._forced_at, self._failed_at) < COOLDOWN:
                return
            self._forced_at = self._clock()
        await self._flights.join(None, self._refresh)

    async def _refresh(self) -> None:
        try:
            published = (await self._fetch()).get("keys")
            if not isinstance(published, list):
                raise IssuerUnavailable("the key endpoint of the issuer sent no key set")
        except IssuerUnavailable as error:
            if error.reason != self._failure:
                log.warning("The signing keys could not be fetched: %s", error.reason)
            self._failure, self._failed_at = error.reason, self._clock()
            return
        if published != self._published:
            self._published, self._keys = published, read_keys(published)
            if not self._keys:
                log.warning("The issuer publishes no usable signing key, so every JWT is refused")
        self._failure, self._failed_at, self._fetched_at = "", -inf, self._clock()
