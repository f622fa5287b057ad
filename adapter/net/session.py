"""What every outgoing HTTP connection has in common, to an issuer or to a business API."""

from typing import Any

import aiohttp

CONNECT_TIMEOUT = 5.0
MAX_HEADER_SIZE = 64 << 10


def open_session(connector: aiohttp.TCPConnector, **options: Any) -> aiohttp.ClientSession:
    """It keeps no cookies and reads no proxy variables or .netrc. Each caller sets its own deadline."""
    return aiohttp.ClientSession(
        connector=connector,
        cookie_jar=aiohttp.DummyCookieJar(),
        trust_env=False,
        timeout=aiohttp.ClientTimeout(total=None, sock_connect=CONNECT_TIMEOUT),
        headers={"User-Agent": "openapi-mcp-adapter"},
        max_line_size=MAX_HEADER_SIZE,
        max_field_size=MAX_HEADER_SIZE,
        **options,
    )


async def read_body(response: aiohttp.ClientResponse, limit: int) -> bytes | None:
    """None past the limit. aiohttp inflates a piece at a time as it is read, so the limit bounds that work too."""
    if response.method != "HEAD" and (response.content_length or 0) > limit:
        return None
    pieces, size = [], 0
    while piece := await response.content.readany():
        size += len(piece)
        if size > limit:
            return None
        pieces.append(piece)
    return b"".join(pieces)


def describe_failure(error: Exception) -> str:
    """Follows the name of the other side. aiohttp's own messages hold the URL, which may hold a key."""
    return next((words for kind, words in _FAILURES if isinstance(error, kind)), "broke the connection")


_FAILURES: tuple[tuple[type[Exception], str], ...] = (
    (aiohttp.ClientConnectorCertificateError, "has a TLS certificate that is not trusted"),
    (aiohttp.ClientSSLError, "failed the TLS handshake"),
    (aiohttp.ClientConnectorDNSError, "has a host name that does not resolve"),
    (aiohttp.ClientConnectorError, "could not be reached"),
    (aiohttp.ConnectionTimeoutError, "could not be reached in time"),
    (TimeoutError, "did not answer in time"),
    (aiohttp.ClientPayloadError, "sent a body that is cut short or cannot be decompressed"),
    (aiohttp.ClientResponseError, "sent an answer that is not valid HTTP"),
)
