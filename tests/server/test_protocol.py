"""An answer's head waits for its body, and a client cannot tell."""

import asyncio
import socket
import threading

import pytest
import uvicorn

from adapter.server.protocol import BoundedProtocol
from tests.support.loopback import wait_until

CONTINUE = b"HTTP/1.1 100 Continue\r\n\r\n"
STREAM = b"HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n"


async def echo(scope, receive, send):
    """A stream begins before it reads its request, and `/broken` fails between its head and its body."""
    start = {"type": "http.response.start", "status": 200}
    if scope["path"] == "/stream":
        await send(start)
    body = (await receive())["body"]
    if scope["path"] != "/stream":
        await send(start | {"headers": [(b"content-length", b"%d" % len(body))]})
    if scope["path"] == "/broken":
        raise RuntimeError("after the head")
    await asyncio.sleep(0)
    await send({"type": "http.response.body", "body": body})


@pytest.fixture(scope="module")
def address():
    quiet = {"log_config": None, "server_header": False, "date_header": False}
    server = uvicorn.Server(uvicorn.Config(echo, http=BoundedProtocol, lifespan="off", ws="none", **quiet))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        wait_until(lambda: server.started)
        yield listener.getsockname()
        server.should_exit = True
        thread.join()


@pytest.fixture
def line(address):
    with socket.create_connection(address, timeout=30) as connection, connection.makefile("rwb") as line:
        yield line


def send(line, data):
    line.write(data)
    line.flush()


def post(path, body, more=b""):
    return b"POST %s HTTP/1.1\r\nhost: localhost\r\ncontent-length: %d\r\n%s\r\n%s" % (path, len(body), more, body)


def answer(body, more=b""):
    return b"HTTP/1.1 200 OK\r\ncontent-length: %d\r\n%s\r\n%s" % (len(body), more, body)


def test_pipelined_answers_come_whole_and_in_order_before_the_close(line):
    bodies, last = [b"one", b"", b"\r\ncontent-length: 1"], (b"last", b"connection: close\r\n")
    send(line, b"".join(post(b"/", body) for body in bodies) + post(b"/", *last))
    assert line.read() == b"".join(map(answer, bodies)) + answer(*last)


@pytest.mark.parametrize(
    ("path", "more", "first", "rest"),
    [(b"/", b"expect: 100-continue\r\n", CONTINUE, answer(b"x")), (b"/stream", b"", STREAM, b"1\r\nx\r\n0\r\n\r\n")],
    ids=["continue", "stream"],
)
def test_what_a_client_waits_for_is_not_held_back(line, path, more, first, rest):
    send(line, post(path, b"x", more)[:-1])
    assert line.read(len(first)) == first
    send(line, b"x")
    assert line.read(len(rest)) == rest


def test_a_failure_after_the_head_does_not_look_like_an_unread_request(line):
    send(line, post(b"/broken", b"x"))
    assert line.read() == answer(b"x")[:-1]
