"""Requests to an authorisation server's JSON endpoints, bounded in time and size."""

import asyncio
import json
import re
from collections.abc import Mapping
from urllib.parse import quote

import aiohttp
import orjson
from aiohttp.http import HttpProcessingError

from adapter.model.values import JsonObject
from adapter.net.session import describe_failure, open_session, read_body

TIMEOUT = 5.0
MAX_ANSWER_SIZE = 1 << 20
MAX_CONNECTIONS = 100


class EndpointError(Exception):
    """The message follows the endpoint's name in a sentence, and holds no URL and no secret."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class OAuthClient:
    def __init__(self) -> None:
        self._session: aiohttp.ClientSession | None = None

    async def get(self, url: str) -> JsonObject:
        return await self._ask("GET", url, {}, None)

    async def post(self, url: str, form: Mapping[str, str], client_id: str, client_secret: str) -> JsonObject:
        # RFC 6749, 2.3.1: every server supports Basic, with both parts percent-encoded first.
        login = aiohttp.encode_basic_auth(quote(client_id, safe=""), quote(client_secret, safe=""))
        return await self._ask("POST", url, {"Authorization": login}, form)

    async def close(self) -> None:
        if self._session:
            await self._session.close()

    async def _ask(self, method: str, url: str, headers: dict[str, str], form: Mapping[str, str] | None) -> JsonObject:
        try:
            async with asyncio.timeout(TIMEOUT):
                try:
                    status, body = await self._exchange(method, url, headers, form)
                except (aiohttp.ServerDisconnectedError, aiohttp.ClientOSError):
                    # A kept-alive connection may have just been closed, and asking twice does no harm here.
                    status, body = await self._exchange(method, url, headers, form)
        except (aiohttp.ClientError, HttpProcessingError, OSError, ValueError) as error:
            raise EndpointError(describe_failure(error)) from None
        if body is None:
            raise EndpointError("sent an answer of more than 1 MB", status)
        answer = parse_object(body)
        if status != 200:
            raise EndpointError(f"answered {status}{_error_code(answer)}", status)
        if answer is None:
            raise EndpointError("sent an answer that is not a JSON object", status)
        return answer

    async def _exchange(
        self, method: str, url: str, headers: dict[str, str], form: Mapping[str, str] | None
    ) -> tuple[int, bytes | None]:
        self._session = self._session or open_session(aiohttp.TCPConnector(limit=MAX_CONNECTIONS))
        headers = {"Accept": "application/json", **headers}
        async with self._session.request(method, url, headers=headers, data=form, allow_redirects=False) as response:
            return response.status, await read_body(response, MAX_ANSWER_SIZE)


def parse_object(data: bytes) -> JsonObject | None:
    try:
        # orjson refuses NaN and lone surrogates, but rounds integers past 64 bits, which a pinned claim must not be.
        return json.loads(data) if isinstance(orjson.loads(data), dict) else None
    except (ValueError, RecursionError):
        return None


def _error_code(answer: JsonObject | None) -> str:
    """The code alone: a description may repeat what was sent."""
    code = (answer or {}).get("error")
    return (
        f" ({code})"
        if isinstance(code, str) and re.fullmatch(r"(invalid|unauthorized|unsupported|access)_[a-z_]{1,24}", code)
        else ""
    )
