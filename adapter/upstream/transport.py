"""One request to one API: sent as it was built, at most once, and answered truthfully about whether it left."""

import asyncio

import aiohttp
from aiohttp.connector import Connection
from aiohttp.http import HttpProcessingError
from yarl import URL

from adapter.model.binding import HttpRequest, HttpResponse
from adapter.net.session import describe_failure, open_session, read_body
from adapter.upstream.replies import NoAnswer, NotSent

IDLE_FOR_REPEATABLE = 15.0
IDLE_FOR_WRITES = 1.0
"""A write that meets a connection as the API closes it has an unknown outcome. Servers wait 2 s or more to close."""


class _WatchedRequest(aiohttp.ClientRequest):
    may_have_left = False

    async def send(self, conn: Connection) -> aiohttp.ClientResponse:
        self.may_have_left = True
        try:
            return await super().send(conn)
        except ValueError:  # The head could not be serialised, which comes before any write.
            self.may_have_left = False
            raise


class _Dropped(aiohttp.ClientError):
    """Stands in for the errors after which aiohttp would, unasked, send a GET, PUT or DELETE again."""


class _Once:
    """The middleware of one request."""

    def __init__(self) -> None:
        self._request: aiohttp.ClientRequest | None = None

    @property
    def may_have_left(self) -> bool:
        return isinstance(self._request, _WatchedRequest) and self._request.may_have_left

    async def __call__(
        self, request: aiohttp.ClientRequest, handler: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        if self._request is not None:
            raise _Dropped
        self._request = request
        return await handler(request)


class Transport:
    """Each source has its own connections, so a slow one takes none from another."""

    def __init__(self, base_url: str, max_response_size: int) -> None:
        base = URL(base_url)
        self._scheme, self._authority = base.scheme, base.host_port_subcomponent or ""
        self.base_path = base.raw_path.rstrip("/")
        self._max_response_size = max_response_size
        self._sessions: dict[float, aiohttp.ClientSession] = {}

    async def send(
        self, request: HttpRequest, deadline: float, *, repeatable: bool
    ) -> HttpResponse | NotSent | NoAnswer:
        once = _Once()
        try:
            async with (
                asyncio.timeout_at(deadline),
                self._session(IDLE_FOR_REPEATABLE if repeatable else IDLE_FOR_WRITES).request(
                    request.method,
                    self._url(request.target),
                    headers=request.headers,
                    data=request.body,
                    allow_redirects=False,
                    middlewares=(once,),
                ) as response,
            ):
                body = await read_body(response, self._max_response_size)
        except (aiohttp.ClientError, HttpProcessingError, OSError, ValueError) as error:
            return _failure(error, once.may_have_left)
        # aiohttp keeps bytes that are not UTF-8 as lone surrogates, which neither JSON nor a database takes.
        headers = {name.lower(): value.encode(errors="replace").decode() for name, value in response.headers.items()}
        headers.pop("set-cookie", None)
        return HttpResponse(response.status, headers, body or b"", too_large=body is None)

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()

    def _url(self, target: str) -> URL:
        """Built from parts, so that no target can name another host, and not quoted or normalised again."""
        path, _, query = target.partition("?")
        return URL.build(
            scheme=self._scheme, authority=self._authority, path=self.base_path + path, query_string=query, encoded=True
        )

    def _session(self, idle: float) -> aiohttp.ClientSession:
        if idle not in self._sessions:
            connector = aiohttp.TCPConnector(limit=0, keepalive_timeout=idle)
            options = {"request_class": _WatchedRequest, "skip_auto_headers": ("Content-Type",)}
            self._sessions[idle] = open_session(connector, **options)
        return self._sessions[idle]


def _failure(error: Exception, may_have_left: bool) -> NotSent | NoAnswer:
    if may_have_left:
        return NoAnswer(f"the API {describe_failure(error)}")
    if isinstance(error, TimeoutError):
        return NotSent("the API could not be reached in time")
    if isinstance(error, aiohttp.ClientError | OSError):
        return NotSent(f"the API {describe_failure(error)}")
    return NotSent("the request has a character that HTTP cannot carry")
