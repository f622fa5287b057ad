"""Signing in to the approvals page: by a redirect to a login, or by picking an identity under `identity: dev`."""

import json
import secrets
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Protocol

from starlette.requests import Request
from starlette.responses import Response

from adapter.gateway.approvals.desk import ApprovalDesk
from adapter.identity.login import Flow, LoginRefused
from adapter.model.principal import Principal
from adapter.server.web.body import read_form
from adapter.server.web.claims import sample_approver
from adapter.server.web.cookies import SealedCookies
from adapter.server.web.places import PagePlace
from adapter.server.web.sessions import came_from_our_page
from adapter.server.web.views import Views

PAGE_CLIENT = "approvals-page"

_PATIENCE = 10 * 60
_MOST_SUGGESTIONS = 8
_LONGEST_ADDRESS = 2000
"""It must fit in a cookie."""
_STALE = "it took too long, or it was started in another browser or at another address"


class PageSignIn(Protocol):
    async def begin(self, request: Request, place: PagePlace, *, ask_again: bool = False) -> Response: ...

    async def finish(self, request: Request) -> tuple[Principal, Response]:
        """Who signed in, and the redirect back to where they began."""


class RedirectLogin(Protocol):
    async def begin(self, *, ask_again: bool) -> tuple[str, Flow]: ...

    async def finish(self, flow: Flow, answer: Mapping[str, str]) -> Principal: ...


@dataclass(frozen=True, slots=True)
class SignInForm:
    """A form that only the browser which was shown it can send."""

    template: str
    cookies: SealedCookies
    views: Views

    def page(self, request: Request, place: PagePlace, **values: object) -> Response:
        kept = self.cookies.get(request, self.template) or {"csrf": secrets.token_urlsafe()}
        response = self.views.page(self.template, 200, csrf=kept["csrf"], place=place, **values)
        self.cookies.put(response, self.template, kept, _PATIENCE)
        return response

    def checked(self, request: Request, form: dict[str, str]) -> dict[str, str]:
        if not ((kept := self.cookies.get(request, self.template)) and came_from_our_page(form, kept["csrf"])):
            raise LoginRefused(_STALE)
        return form


class IssuerSignIn:
    def __init__(self, login: RedirectLogin, cookies: SealedCookies, views: Views) -> None:
        self._login = login
        self._cookies = cookies
        self._views = views

    async def begin(self, request: Request, place: PagePlace, *, ask_again: bool = False) -> Response:
        location, flow = await self._login.begin(ask_again=ask_again)
        response = self._views.redirect(location)
        address = self._views.address(place)
        if len(address) > _LONGEST_ADDRESS:
            address = self._views.address(PagePlace(place.call_id))
        self._cookies.put(response, _flow_cookie(flow.state), {"flow": asdict(flow), "address": address}, _PATIENCE)
        return response

    async def finish(self, request: Request) -> tuple[Principal, Response]:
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
        self._form = SignInForm("picker", cookies, views)
        self._views = views

    async def begin(self, request: Request, place: PagePlace, *, ask_again: bool = False) -> Response:
        return self._form.page(request, place, suggestions=await self._suggestions(place.call_id))

    async def finish(self, request: Request) -> tuple[Principal, Response]:
        form = self._form.checked(request, await read_form(request))
        try:
            claims = json.loads(form.get("claims", "").strip() or "{}")
        except (ValueError, RecursionError):
            claims = None
        if not isinstance(claims, dict):
            raise LoginRefused('the claims must be a JSON object, such as {"groups": ["lead"]}')
        if not (subject := form.get("sub", "").strip()):
            raise LoginRefused("the subject is empty")
        approver = Principal.from_claims({"client_id": PAGE_CLIENT, **claims, "iss": self._issuer, "sub": subject})
        return approver, self._views.redirect(self._views.address(PagePlace.of(request, form.get("call", ""))))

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
    return f"login_{state[-8:]}"
