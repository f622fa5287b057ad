"""The JSON API, for a bearer token whose audience is PUBLIC_URL/approvals."""

import json
import logging
from collections.abc import Awaitable, Callable, Mapping

from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import Response

from adapter.config.settings import Settings
from adapter.gateway.approvals.desk import ApprovalDesk, ApprovalRefused, RefusalCode, Verdict
from adapter.gateway.approvals.listing import CallFilter
from adapter.identity.claims import is_for
from adapter.identity.errors import InvalidToken, IssuerUnavailable
from adapter.identity.verifier import Verifier
from adapter.model.principal import Principal
from adapter.model.values import JsonObject, json_text
from adapter.server.http import Refusal
from adapter.server.oauth.rates import Rates
from adapter.server.web.body import read_body
from adapter.server.web.pace import count_request

_log = logging.getLogger(__name__)

STATUS: Mapping[RefusalCode, int] = {
    "invalid_request": 400,
    "forbidden": 403,
    "own_call": 403,
    "not_waiting": 409,
    "too_large": 413,
    "unavailable": 503,
}
PRIVATE = {"cache-control": "no-store", "x-content-type-options": "nosniff"}
LONGEST_FILTER = 1024
"""As long as a subject can be."""


class Api:
    def __init__(self, approvals: ApprovalDesk, verifier: Verifier, settings: Settings, rates: Rates) -> None:
        self._rates = rates
        self._approvals = approvals
        self._verifier = verifier
        self._audience = settings.approvals_url
        self._route_audiences = [settings.audience(route) for route in approvals.routes]

    async def listing(self, request: Request) -> Response:
        return await self._answer(request, lambda approver: self._list(request, approver))

    async def show(self, request: Request) -> Response:
        call_id = request.path_params["call_id"]
        return await self._answer(request, lambda approver: self._approvals.show(approver, call_id))

    async def approve(self, request: Request) -> Response:
        return await self._answer(request, lambda approver: self._decide(request, approver, "approve"))

    async def reject(self, request: Request) -> Response:
        return await self._answer(request, lambda approver: self._decide(request, approver, "reject"))

    async def _list(self, request: Request, approver: Principal) -> JsonObject:
        return (await self._approvals.listing(approver, filter_in(request.query_params))).as_json()

    async def _decide(self, request: Request, approver: Principal, verdict: Verdict) -> JsonObject:
        comment = _comment_in(await read_body(request))
        return await self._approvals.decide(approver, request.path_params["call_id"], verdict, comment)

    async def _answer(self, request: Request, act: Callable[[Principal], Awaitable[JsonObject]]) -> Response:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not token.strip():
            return self._challenge("A bearer token is needed", "Bearer")
        try:
            return _json(200, await act(await self._approver(token.strip())))
        except InvalidToken as error:
            return self._challenge(f"The token was refused: {error}", 'Bearer error="invalid_token"')
        except IssuerUnavailable as error:
            _log.warning("an approver's token could not be checked: %s", error)
            return error_response(503, "unavailable", "The identity provider could not be reached. Try again.")
        except ApprovalRefused as refusal:
            return error_response(STATUS[refusal.code], refusal.code, str(refusal))
        except Refusal as refusal:
            response = error_response(
                refusal.status, "rate_limited" if refusal.status == 429 else "unavailable", str(refusal)
            )
            response.headers.update(refusal.headers)
            return response

    async def _approver(self, token: str) -> Principal:
        approver = await self._verifier.verify(token, self._audience)
        # Whatever a route accepts is in the hands of an agent, which could then approve in its user's name.
        if any(is_for(approver.claims, audience) for audience in self._route_audiences):
            raise InvalidToken("the token is also for a route")
        await count_request(self._rates, approver)
        return approver

    def _challenge(self, problem: str, challenge: str) -> Response:
        response = error_response(401, "invalid_token", f"{problem}. Its audience must be {self._audience}.")
        response.headers["www-authenticate"] = challenge
        return response


def filter_in(query: QueryParams) -> CallFilter:
    state = query.getlist("state") or ["waiting"]
    if state not in (["waiting"], ["decided"]):
        raise ApprovalRefused("invalid_request", 'The state must be "waiting" or "decided".')
    values = {name: query.get(name, "").strip() for name in ("route", "tool", "requester")}
    for name, value in values.items():
        if len(query.getlist(name)) > 1 or len(value) > LONGEST_FILTER:
            raise ApprovalRefused("invalid_request", f"Give one {name}, of at most {LONGEST_FILTER:,} characters.")
    return CallFilter("decided" if state == ["decided"] else "waiting", **values)


def error_response(status: int, code: str, message: str) -> Response:
    return _json(status, {"error": {"code": code, "message": message}})


def _json(status: int, content: JsonObject) -> Response:
    # A lone surrogate can only be inside a string, where its backslash form is the JSON escape.
    body = json_text(content, ensure_ascii=False).encode(errors="backslashreplace")
    return Response(body, status, PRIVATE, "application/json")


def _comment_in(body: bytes) -> str:
    try:
        fields = json.loads(body) if body.strip() else {}
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict) or fields.keys() - {"comment"} or not isinstance(fields.get("comment"), str | None):
        raise ApprovalRefused(
            "invalid_request", 'The body must be empty, or JSON such as {"comment": "Checked with finance."}.'
        )
    return fields.get("comment") or ""
