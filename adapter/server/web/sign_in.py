"""The two ways to sign in to the page: at the issuer, or by picking an identity under `identity: dev`."""

import json
import secrets
from dataclasses import asdict

from starlette.requests import Request
from starlette.responses import Response

from adapter.gateway.approvals.desk import ApprovalDesk
from adapter.identity.login import Flow, LoginRefused, OpenIdLogin
from adapter.model.principal import Principal
from adapter.server.web.body import read_form
from adapter.server.web.claims import sample_approver
from adapter.server.web.cookies import SealedCookies
from adapter.server.web.sessions import came_from_our_page
from adapter.server.web.views import Views

_PATIENCE = 10 * 60
_MOST_SUGGESTIONS = 8
_STALE = "it took too long, or it was started in another browser or at another address"


class IssuerSignIn:
    def __init__(self, login: OpenIdLogin, cookies: SealedCookies, views: Views) -> None:
        self._login = login
        self._cookies = cookies
        self._views = views

    async def begin(self, request: Request, call_id: str, *, ask_again: bool = False) -> Response:
        location, flow = await self._login.begin(ask_again=ask_again)
        response = self._views.redirect(location)
        kept = {"flow": asdict(flow), "address": self._views.address(call_id)}
        self._cookies.put(response, _flow_cookie(flow.state), kept, _PATIENCE)
        return response

    async def finish(self, request: Request) -> tuple[Principal, Response]:
        """Who signed in, and the redirect back to where they began."""
        cookie = _flow_cookie(request.query_params.get("state", ""))
        if not (kept := self._cookies.get(request, cookie)):
            raise LoginRefused(_STALE)
        approver = await self._login.finish(Flow(**kept["flow"]), request.query_params)
        response = self._views.redirect(kept["address"])
        self._cookies.remove(response, cookie)
        return approver, response


class DevSignIn:
    def __init__(self, approvals: ApprovalDesk, issuer: str, cookies: SealedCookies, views: Views) -> None:
        self._approvals = approvals
        self._issuer = issuer
        self._cookies = cookies
        self._views = views

    async def begin(self, request: Request, call_id: str, *, ask_again: bool = False) -> Response:
        kept = self._cookies.get(request, "picker") or {"csrf": secrets.token_urlsafe()}
        suggestions = await self._suggestions(call_id)
        response = self._views.page("picker", csrf=kept["csrf"], call_id=call_id, suggestions=suggestions)
        self._cookies.put(response, "picker", kept, _PATIENCE)
        return response

    async def finish(self, request: Request) -> tuple[Principal, Response]:
        form, kept = await read_form(request), self._cookies.get(request, "picker")
        if not (kept and came_from_our_page(form, kept["csrf"])):
            raise LoginRefused(_STALE)
        try:
            claims = json.loads(form.get("claims", "").strip() or "{}")
        except (ValueError, RecursionError):
            claims = None
        if not isinstance(claims, dict):
            raise LoginRefused('the claims must be a JSON object, such as {"groups": ["lead"]}')
        if not (subject := form.get("sub", "").strip()):
            raise LoginRefused("the subject is empty")
        approver = Principal.from_claims({"client_id": "approvals-page", **claims, "iss": self._issuer, "sub": subject})
        return approver, self._views.redirect(self._views.address(form.get("call", "")))

    async def _suggestions(self, call_id: str) -> list[tuple[str, str]]:
        """Routes, each with claims that can decide a call that waits there."""
        routes = self._approvals.routes
        found = {
            (entry.route, json.dumps(sample_approver(routes[entry.route], entry.caller.claims), ensure_ascii=False))
            for entry in await self._approvals.peek(call_id)
            if entry.route in routes
        }
        return sorted(found)[:_MOST_SUGGESTIONS]


def _flow_cookie(state: str) -> str:
    """One for each sign-in, so that several tabs can sign in at once."""
    return f"login_{state[:8]}"
