"""uvicorn's HTTP protocol, with the limits that it lacks: on the size and time of a head, and on a client's reading."""

import asyncio
from typing import Any, cast

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol, RequestResponseCycle

from adapter.server.http import ARRIVED

MAX_HEAD = 64 * 1024
HEAD_WITHIN = 30
"""In seconds from its first byte. A new connection may also stay idle for the keep-alive time."""
READ_WITHIN = 60
"""In seconds: how long a client may leave an answer that fills its connection."""

_TOO_LARGE = b"HTTP/1.1 431 Request Header Fields Too Large\r\ncontent-length: 0\r\nconnection: close\r\n\r\n"


class _HeadWithBody:
    """uvicorn writes a head and its body apart, which costs two packets and wakes the client twice."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport, self._head, self._begun = transport, b"", False
        self.is_closing = transport.is_closing

    def write(self, data: bytes) -> None:
        # Only a body of known length is sure to follow at once. A stream's head must not wait for it.
        if not self._begun and b"\r\ncontent-length: " in data:
            self._head = data
        else:
            self._transport.write(self._head + data)
            self._head = b""
        self._begun = True

    def close(self) -> None:
        """A client that gets no byte may take the connection for a stale one, and send its request again."""
        if self._head and not self.is_closing():
            self.write(b"")
        self._transport.close()


class BoundedProtocol(HttpToolsProtocol):
    _unfinished = 0
    """The bytes of the reads in which no head ended and no body arrived. So trailers count too."""
    _in_head = False
    _head_timer: asyncio.TimerHandle | None = None
    _read_timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._head_timer = self.loop.call_later(self.timeout_keep_alive + HEAD_WITHIN, transport.abort)

    def connection_lost(self, exc: Exception | None) -> None:
        for timer in filter(None, (self._head_timer, self._read_timer)):
            timer.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._unfinished += len(data)
        super().data_received(data)
        if self._unfinished > MAX_HEAD and not self.transport.is_closing():
            self.transport.write(_TOO_LARGE)
            self.transport.close()
        elif self._in_head and not self._head_timer:  # Nearly every head comes in one read, and needs no timer.
            self._head_timer = self.loop.call_later(HEAD_WITHIN, self.transport.abort)

    def on_message_begin(self) -> None:
        self._in_head = True
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._unfinished, self._in_head = 0, False
        if self._head_timer:
            self._head_timer.cancel()
            self._head_timer = None
        super().on_headers_complete()

    def _start_asgi_task(self, cycle: RequestResponseCycle, app: Any) -> None:
        if cycle.scope["method"] == "POST":
            cycle.transport = cast(asyncio.Transport, _HeadWithBody(self.transport))
        super()._start_asgi_task(cycle, app)

    def on_body(self, body: bytes) -> None:
        self._unfinished = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        cast("dict[str, Any]", self.scope)[ARRIVED] = True
        super().on_message_complete()

    def pause_writing(self) -> None:
        super().pause_writing()
        self._read_timer = self.loop.call_later(READ_WITHIN, self.transport.abort)

    def resume_writing(self) -> None:
        if self._read_timer:
            self._read_timer.cancel()
        super().resume_writing()
