"""What every outbound connection has in common. Trust, proxies and client certificates are decided here alone."""

import aiohttp

from adapter.net.once import WatchedConnector, WatchedRequest

CONNECT_TIMEOUT = 5.0
MAX_HEADER_SIZE = 64 << 10


def open_session(max_connections: int, idle: float) -> aiohttp.ClientSession:
    """It keeps no cookies and reads no proxy variables or .netrc.

    It trusts what OpenSSL trusts by default, which is how `SSL_CERT_FILE` names a private CA.
    """
    return aiohttp.ClientSession(
        connector=WatchedConnector(limit=max_connections, keepalive_timeout=idle),
        request_class=WatchedRequest,
        cookie_jar=aiohttp.DummyCookieJar(),
        trust_env=False,
        timeout=aiohttp.ClientTimeout(total=None, sock_connect=CONNECT_TIMEOUT),
        headers={"User-Agent": "openapi-mcp-adapter"},
        skip_auto_headers=("Content-Type",),
        max_line_size=MAX_HEADER_SIZE,
        max_field_size=MAX_HEADER_SIZE,
    )
