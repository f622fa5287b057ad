"""/mcp/NAME: authenticates every request, then serves it as MCP."""

from collections.abc import Mapping
from dataclasses import dataclass

from starlette.requests import Request
from starlette.types import Message, Receive, Scope, Send

from adapter.gateway import telemetry
from adapter.gateway.presence import Presence
from adapter.gateway.tools import RouteTools
from adapter.model.principal import Principal
from adapter.model.result import Result
from adapter.model.values import Json, JsonObject
from adapter.server.http import (
    ARRIVED,
    METHOD_NOT_FOUND,
    BadMessage,
    Refusal,
    parse_json,
    read_body,
    send_bytes,
    send_json,
)
from adapter.server.mcp.on_demand import OnDemandFastMCP
from adapter.server.mcp.plain import PlainRequest, plain_request
from adapter.server.mcp.replies import call_tool_result
from adapter.server.resource import ProtectedResource
from adapter.server.tracing import traced_call

_EXCHANGE = "adapter.exchange"


class _HttpClient(Presence):
    def __init__(self, scope: Scope, receive: Receive) -> None:
        super().__init__()
        self._scope, self._receive = scope, receive

    async def has_left(self) -> bool:
        return self.cancelled or await Request(self._scope, self._receive).is_disconnected()


@dataclass(slots=True)
class _Exchange:
    """Passed through FastMCP in the ASGI scope."""

    principal: Principal
    traceparent: str | None
    request_id: str
    client: Presence
    message: Json
    step_up: Refusal | None = None


class Endpoint:
    def __init__(self, tools: RouteTools, resource: ProtectedResource) -> None:
        self._tools, self._resource = tools, resource
        self._mcp = OnDemandFastMCP(tools, lambda scope: scope[_EXCHANGE].principal, self._call_from_fastmcp)

    async def close(self) -> None:
        await self._mcp.close()

    async def serve(self, scope: Scope, headers: Mapping[str, str], receive: Receive, send: Send) -> None:
        principal = await self._resource.authenticate(headers.get("authorization"))
        if scope["method"] != "POST":
            raise Refusal(405, "method_not_allowed", "This server is stateless. Use POST.", {"allow": "POST"})
        body = await read_body(receive, headers, arrived=ARRIVED in scope)
        message = parse_json(body)
        exchange = _Exchange(
            principal, _traceparent(message, headers), telemetry.request_id.get(), _HttpClient(scope, receive), message
        )
        if request := plain_request(message, headers):
            await self._plain(exchange, request, send)
        elif isinstance(message, dict) and message.get("method") == "subscriptions/listen":
            # There is nothing to subscribe to, and an open stream would outlive its token and hold up a reload.
            raise BadMessage(404, METHOD_NOT_FOUND, "Method not found", message.get("id"))
        else:
            await self._fastmcp(exchange, body, scope, receive, send)
        if exchange.step_up:
            raise exchange.step_up

    async def _plain(self, exchange: _Exchange, request: PlainRequest, send: Send) -> None:
        if request.id is None:
            return await send_bytes(send, 202, b"", b"application/json", None)
        if request.method == "tools/call":
            params = request.params
            result = call_tool_result(await self._call(exchange, params["name"], params.get("arguments", {})))
        else:
            result = request.about(self._tools, exchange.principal)
        if exchange.step_up is None:
            await send_json(send, 200, request.reply(result, self._tools.route.name))

    async def _call(self, exchange: _Exchange, name: str, arguments: JsonObject) -> Result:
        result = await traced_call(
            self._tools, exchange.principal, name, arguments, exchange.traceparent, exchange.client
        )
        if result.failure and result.failure.scopes:
            exchange.step_up = self._resource.step_up(result.failure.scopes, result.failure.message)
        return result

    async def _call_from_fastmcp(self, scope: Scope, name: str, arguments: JsonObject) -> Result:
        exchange: _Exchange = scope[_EXCHANGE]
        telemetry.request_id.set(exchange.request_id)  # The SDK may run this in a task of its own.
        # The SDK has checked the same arguments, but has rounded their decimals.
        return await self._call(exchange, name, arguments and exchange.message["params"]["arguments"])

    async def _fastmcp(self, exchange: _Exchange, body: bytes, scope: Scope, receive: Receive, send: Send) -> None:
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        async def forward(message: Message) -> None:
            # To FastMCP a refusal is a result with status 200. A step-up takes its place, as a real 403.
            if exchange.step_up is None:
                if message["type"] == "http.response.start":
                    message["headers"] = [*message["headers"], (b"x-request-id", exchange.request_id.encode())]
                await send(message)

        await self._mcp({**scope, "path": "/", "root_path": "", _EXCHANGE: exchange}, replay, forward)


def _traceparent(message: Json, headers: Mapping[str, str]) -> str | None:
    try:
        parent = message["params"]["_meta"].get("traceparent", headers.get("traceparent"))
    except (KeyError, TypeError, AttributeError):
        parent = headers.get("traceparent")
    return parent if isinstance(parent, str) else None
