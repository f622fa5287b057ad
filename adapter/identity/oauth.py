"""Requests to an authorisation server's JSON endpoints, bounded in time and size."""

import base64
import json
import re
from collections.abc import Mapping
from urllib.parse import quote, urlencode

import orjson

from adapter.model.binding import HttpResponse
from adapter.model.values import JsonObject
from adapter.net.client import HttpClient, deadline_in
from adapter.net.failures import RequestFailed

TIMEOUT = 5.0
MAX_ANSWER_SIZE = 1 << 20


class EndpointError(Exception):
    """The message follows the endpoint's name in a sentence, and holds no URL and no secret."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class OAuthClient:
    def __init__(self) -> None:
        self._http = HttpClient()

    async def get(self, url: str) -> JsonObject:
        return await self._ask("GET", url, {}, None)

    async def post(self, url: str, form: Mapping[str, str], client_id: str, client_secret: str) -> JsonObject:
        # RFC 6749, 2.3.1: every server supports Basic, with both parts percent-encoded first.
        login = f"{quote(client_id, safe='')}:{quote(client_secret, safe='')}"
        headers = {
            "Authorization": f"Basic {base64.b64encode(login.encode()).decode()}",
            "Content-Type": "application/x-www-form-urlencoded",
        }
        return await self._ask("POST", url, headers, urlencode(form, errors="surrogateescape").encode())

    async def close(self) -> None:
        await self._http.close()

    async def _ask(self, method: str, url: str, headers: dict[str, str], body: bytes | None) -> JsonObject:
        try:
            response = await self._fetch(method, url, {"Accept": "application/json", **headers}, body)
        except RequestFailed as failure:
            raise EndpointError(str(failure)) from None
        if response.too_large:
            raise EndpointError("sent an answer of more than 1 MB", response.status)
        answer = parse_object(response.body)
        if response.status != 200:
            raise EndpointError(f"answered {response.status}{_error_code(answer)}", response.status)
        if answer is None:
            raise EndpointError("sent an answer that is not a JSON object", response.status)
        return answer

    async def _fetch(self, method: str, url: str, headers: dict[str, str], body: bytes | None) -> HttpResponse:
        deadline = deadline_in(TIMEOUT)
        try:
            return await self._http.fetch(method, url, headers, body, deadline=deadline, max_size=MAX_ANSWER_SIZE)
        except RequestFailed as failure:
            if not failure.connection_failed:
                raise
        # A kept-alive connection may have just been closed, and asking twice does no harm here.
        return await self._http.fetch(method, url, headers, body, deadline=deadline, max_size=MAX_ANSWER_SIZE)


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
