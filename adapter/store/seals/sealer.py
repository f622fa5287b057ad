"""The keyed hash, and what one process remembers of the chains that it has written to."""

import hashlib
import hmac
import json
import threading
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from adapter.store.seals.chains import ChainHead

VERSION = 1
"""Of what is hashed. A release that changes it must still verify this one."""

# SQLite lets a column hold bytes. No sealed value is an object, so those match nothing.
_canonical = json.JSONEncoder(separators=(",", ":"), default=lambda _: {}).encode


class TrailSealer:
    """The first key seals, and all of them verify."""

    def __init__(self, keys: Sequence[str]) -> None:
        self._keys = [hmac.new(key.encode(errors="surrogateescape"), digestmod=hashlib.sha256) for key in keys]
        self.key_ids = [_digest(key, _message(["key"]))[:16] for key in self._keys]
        """They tell a wrong key from a changed trail, and give no more away than a seal does."""
        self.accepted = False
        """Whether the trail is known to be under one of these keys."""
        self.chain = 1
        """The chain that was free last time, and so most likely is now."""
        self.ends: Mapping[int, int] = {}
        """The last link that was seen committed in each chain. A database that is set back cannot lower it."""
        self.written: tuple[tuple[object, ...], ChainHead] | None = None
        """The head that was sealed last, as its row and as read. Finding that very row again needs no second check."""
        self._remembering = threading.Lock()

    def seal(self, *values: object) -> str:
        return _digest(self._keys[0], _message(values))

    def matches(self, seal: object, *values: object) -> bool:
        if not (isinstance(seal, str) and seal.isascii()):
            return False
        message = _message(values)
        return any(hmac.compare_digest(seal, _digest(key, message)) for key in self._keys)

    def remember(self, chain: int, ends: Mapping[int, int]) -> None:
        with self._remembering:
            self.chain, self.ends = chain, furthest(self.ends, ends)


def furthest(*views: Mapping[int, int]) -> dict[int, int]:
    """The highest link that any of them has for each chain."""
    ends: dict[int, int] = {}
    for view in views:
        for chain, link in view.items():
            ends[chain] = max(link, ends.get(chain, 0))
    return ends


def _message(values: Sequence[object]) -> bytes:
    return _canonical([VERSION, *values]).encode()


def _digest(key: hmac.HMAC, message: bytes) -> str:
    keyed = key.copy()
    keyed.update(message)
    return keyed.hexdigest()
