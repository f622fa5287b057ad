"""Plain ASGI requests and responses, with the limits on what a client may send."""

import asyncio
from collections.abc import Mapping
from contextlib import nullcontext

import pydantic_core
from starlette.types import Receive, Scope, Send

from adapter.gateway import telemetry
from adapter.model import jsontext
from adapter.model.given import survey
from adapter.model.values import Json, from_json, json_text

MAX_BODY = 4 * 1024 * 1024
BODY_SECONDS = 30.0
ARRIVED = "adapter.arrived"
"""In the scope of a request, once our own server has all of it."""

PARSE_ERROR, INVALID_REQUEST, METHOD_NOT_FOUND = -32700, -32600, -32601


class Refusal(Exception):
    """Ends a request before any tool is reached."""

    def __init__(self, status: int, error: str, description: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(description)
        self.status, self.headers = status, headers or {}
        self.body: Json = {"error": error, "error_description": description}


class BadMessage(Refusal):
    """A refusal that an MCP client reads as a JSON-RPC error."""

    def __init__(self, status: int, code: int, message: str, request_id: Json = None) -> None:
        super().__init__(status, "invalid_request", message)
        self.body = {"jsonrpc": "2.0", "id": request_id, "error": {"code": code, "message": message}}


def headers_of(scope: Scope) -> dict[str, str]:
    """A repeated header is joined with commas, which no token, origin or MCP header survives."""
    headers: dict[str, str] = {}
    for raw_name, raw_value in scope["headers"]:
        name, value = raw_name.decode("latin-1"), raw_value.decode("latin-1")
        headers[name] = f"{headers[name]}, {value}" if name in headers else value
    return headers


async def read_body(
    receive: Receive, headers: Mapping[str, str], limit: int = MAX_BODY, *, arrived: bool = False
) -> bytes:
    """A body that has `arrived` in full needs no timer."""
    declared = headers.get("content-length", "")
    size = limit + 1 if declared.isdecimal() and int(declared[:20]) > limit else 0
    chunks: list[bytes] = []
    try:
        async with nullcontext() if arrived else asyncio.timeout(BODY_SECONDS):
            while size <= limit:
                message = await receive()
                if message["type"] != "http.request":
                    raise BadMessage(400, INVALID_REQUEST, "The client left before the request was complete")
                chunks.append(message.get("body", b""))
                size += len(chunks[-1])
                if size <= limit and not message.get("more_body"):
                    return b"".join(chunks)
    except TimeoutError:
        raise BadMessage(408, INVALID_REQUEST, f"The request took more than {BODY_SECONDS:g} s to arrive") from None
    largest = f"{limit >> 20} MB" if limit >> 20 else f"{limit >> 10} KB"
    raise BadMessage(413, INVALID_REQUEST, f"The request is larger than {largest}")


def parse_json(body: bytes) -> Json:
    """With the MCP SDK's own parser, so that the two read a request alike, but for the digits that it drops."""
    try:
        value = pydantic_core.from_json(body)
    except ValueError as error:
        raise BadMessage(400, PARSE_ERROR, f"Parse error: {error}") from None
    excess, has_float = survey(value)
    if excess:
        raise BadMessage(400, INVALID_REQUEST, f"The request {excess}")
    return from_json(body) if has_float else value


def dump_json(value: Json) -> bytes:
    try:
        return jsontext.dumps(value)
    except (UnicodeEncodeError, RecursionError):  # A lone surrogate, or very deep nesting.
        return json_text(value, separators=(",", ":")).encode()


async def send_json(send: Send, status: int, value: Json, headers: Mapping[str, str] | None = None) -> None:
    await send_bytes(send, status, dump_json(value), b"application/json", headers)


async def send_bytes(
    send: Send, status: int, body: bytes, media_type: bytes, headers: Mapping[str, str] | None
) -> None:
    fields = [
        (b"content-type", media_type),
        (b"content-length", b"%d" % len(body)),
        (b"x-request-id", telemetry.request_id.get().encode()),
    ]
    fields += [(name.encode(), value.encode("latin-1", "replace")) for name, value in (headers or {}).items()]
    await send({"type": "http.response.start", "status": status, "headers": fields})
    await send({"type": "http.response.body", "body": body})
