"""Why a request has no whole answer, in words that are safe to show."""

import aiohttp
from aiohttp.http import HttpProcessingError

from adapter.model.binding import HttpResponse
from adapter.net.once import ResendRefused, Unserialisable

ERRORS = (aiohttp.ClientError, HttpProcessingError, OSError, ValueError)
"""All that aiohttp raises for a request that fails."""

_WORDS: tuple[tuple[type[Exception], str], ...] = (
    (aiohttp.ClientConnectorCertificateError, "has a TLS certificate that is not trusted"),
    (aiohttp.ClientSSLError, "failed the TLS handshake"),
    (aiohttp.ClientConnectorDNSError, "has a host name that does not resolve"),
    (aiohttp.ClientConnectorError, "could not be reached"),
    (aiohttp.ConnectionTimeoutError, "could not be reached in time"),
    (TimeoutError, "did not answer in time"),
    (aiohttp.ClientPayloadError, "sent a body that is cut short or cannot be decompressed"),
    (aiohttp.ClientResponseError, "sent an answer that is not valid HTTP"),
)


class RequestFailed(Exception):
    """The message follows the name of the other side. aiohttp's own messages hold the URL, which may hold a key."""

    def __init__(self, error: Exception, *, may_have_left: bool, head: HttpResponse | None) -> None:
        super().__init__(_describe(error, may_have_left))
        self._error = error
        self.may_have_left = may_have_left
        self.head = head
        """The status and headers, if they arrived before the body broke or was late."""

    @property
    def timed_out(self) -> bool:
        return isinstance(self._error, TimeoutError)

    @property
    def unserialisable(self) -> bool:
        return isinstance(self._error, Unserialisable)

    @property
    def connection_failed(self) -> bool:
        """It was refused or dropped, so a new one may well work."""
        return isinstance(self._error, aiohttp.ServerDisconnectedError | aiohttp.ClientOSError | ResendRefused)

    @property
    def error_name(self) -> str:
        return type(self._error).__name__

    @property
    def system_message(self) -> str | None:
        """What the system or OpenSSL said of a failure to connect. It may name the host, but no more of the URL."""
        cause = self._error.__cause__ if isinstance(self._error, aiohttp.ClientConnectorError) else None
        return str(cause) if cause else None


def _describe(error: Exception, may_have_left: bool) -> str:
    if isinstance(error, TimeoutError) and not may_have_left:
        return "could not be reached in time"
    return next((words for kind, words in _WORDS if isinstance(error, kind)), "broke the connection")
