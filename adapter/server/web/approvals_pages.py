"""What a browser gets, for the approver whose session cookie it sends."""

import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

from starlette.requests import Request
from starlette.responses import Response

from adapter.gateway.approvals.desk import AlreadyDecided, ApprovalDesk, ApprovalRefused, Verdict
from adapter.gateway.runtime import Release
from adapter.identity.dev import DevIssuer
from adapter.identity.errors import IssuerUnavailable
from adapter.identity.login import LoginRefused, OpenIdLogin
from adapter.identity.sign_in.sealing import derived
from adapter.identity.sign_in.service import SignInService
from adapter.identity.verifier import Verifier
from adapter.server.http import Refusal
from adapter.server.oauth.rates import Rates
from adapter.server.web.approvals_api import STATUS, filter_in
from adapter.server.web.body import read_form
from adapter.server.web.claims import deciding_claims
from adapter.server.web.comments import KeptComments, Unsent
from adapter.server.web.cookies import SealedCookies
from adapter.server.web.pace import count_request
from adapter.server.web.places import PagePlace
from adapter.server.web.product_sign_in import ProductLogin, TokenSignIn
from adapter.server.web.sessions import ApproverSession, Sessions, came_from_our_page
from adapter.server.web.sign_in import DevSignIn, IssuerSignIn, PageSignIn
from adapter.server.web.views import Link, Views

_log = logging.getLogger(__name__)

_VERDICTS: dict[str, Verdict] = {"approve": "approve", "reject": "reject"}
_HEADINGS = {
    "forbidden": "You cannot decide this",
    "own_call": "This is your own request",
    "unavailable": "Try again in a moment",
}
_STALE_FORM = "The form is from an earlier sign-in, or did not come from this page. Check the call, and decide again."
_NO_LOGIN = (
    "Signing in here needs identity.login in adapter.yaml. "
    "Until it is set, approvers decide from a terminal, with “adapter calls approve”, or through the HTTP API."
)


def open_pages(
    approvals: ApprovalDesk, verifier: Verifier, release: Release, product: SignInService | None, rates: Rates
) -> "Pages | Response":
    """Where nobody can sign in, the one page that says so."""
    settings, url = release.settings, release.settings.approvals_url
    views = Views(url)
    sign_in: PageSignIn
    if settings.identity == "dev":
        cookies = SealedCookies(DevIssuer(release.state_dir, settings.public_url).secret(), url)
        sign_in = DevSignIn(approvals, verifier.issuer, cookies, views)
    elif login := settings.identity.login:
        cookies = SealedCookies(f"{verifier.issuer} {login.secret}".encode(), url)
        sign_in = IssuerSignIn(OpenIdLogin(login, verifier, f"{url}/callback"), cookies, views)
    elif product:
        cookies = SealedCookies(derived(product.settings.keys[0], "cookies"), url)
        if product.settings.api_token:
            sign_in = TokenSignIn(product, rates, cookies, views)
        else:
            sign_in = IssuerSignIn(ProductLogin(product), cookies, views)
    else:
        return views.message(404, "This page is not set up", _NO_LOGIN)
    return Pages(approvals, views, cookies, sign_in, rates)


class Pages:
    def __init__(
        self, approvals: ApprovalDesk, views: Views, cookies: SealedCookies, sign_in: PageSignIn, rates: Rates
    ) -> None:
        self._rates = rates
        self._approvals = approvals
        self._views = views
        self._sessions, self._comments = Sessions(cookies), KeptComments(cookies)
        self._sign_in = sign_in

    async def answer(self, endpoint: Callable[[Request], Awaitable[Response]], request: Request) -> Response:
        """Runs one of the endpoints below, and turns a failure into a page that says what to do next."""
        place, session, unsent = _place(request), self._sessions.of(request), None
        again = Link("Try again", self._views.address(place))
        try:
            if request.method == "POST" and "call_id" in request.path_params:  # First, so that no failure loses it.
                unsent = await _typed(request)
            if session and endpoint != self.sign_out:  # No limit, and no outage of its store, keeps anyone signed in.
                await count_request(self._rates, session.approver)
            return await endpoint(request)
        except Refusal as refusal:
            response = self._views.message(
                refusal.status, _HEADINGS["unavailable"], str(refusal), again, session, unsent
            )
            response.headers.update(refusal.headers)
            return response
        except ApprovalRefused as refusal:
            return self._refusal(refusal, request, unsent)
        except LoginRefused as error:
            _log.info("a sign-in to the approvals page failed: %s", error)
            return self._views.message(400, "You are not signed in", f"The sign-in failed: {error}.", again)
        except IssuerUnavailable as error:
            _log.warning("the issuer failed a sign-in to the approvals page: %s", error)
            message = "The identity provider could not be reached."
            return self._views.message(503, _HEADINGS["unavailable"], message, again)

    async def listing(self, request: Request) -> Response:
        if not (session := self._sessions.of(request)):
            return await self._without_session(request)
        wanted, decided = filter_in(request.query_params), None
        if call_id := request.query_params.get("decided"):
            with suppress(ApprovalRefused):
                decided = await self._approvals.show(session.approver, call_id)
        return self._views.listing(await self._approvals.listing(session.approver, wanted), wanted, session, decided)

    async def show(self, request: Request) -> Response:
        if not (session := self._sessions.of(request)):
            return await self._without_session(request)
        return await self._call(request, session, self._comments.of(request, session, _place(request)))

    async def decide(self, request: Request) -> Response:
        call_id, session, form = _call_id(request), self._sessions.of(request), await read_form(request)
        typed, verdict = await _typed(request), _VERDICTS.get(form.get("verdict", ""))
        if not session:
            return self._sign_in_ended(request, typed)
        if "reopen" in form:
            return await self._call(request, session, typed)
        if not verdict:
            return await self._call(request, session, typed, 400, "The form says neither approve nor reject.")
        if not came_from_our_page(form, session.csrf):
            self._approvals.record_refusal(session.approver, call_id, verdict, "bad_csrf_token")
            return await self._call(request, session, typed, 403, _STALE_FORM)
        try:
            with suppress(AlreadyDecided):  # A browser shows only the answer to the second click.
                await self._approvals.decide(session.approver, call_id, verdict, typed.comment)
        except ApprovalRefused as refusal:
            if refusal.code not in ("invalid_request", "not_waiting"):
                raise
            return await self._call(request, session, typed, STATUS[refusal.code], str(refusal))
        place = typed.place
        onward = self._views.home + place.query(decided=call_id) if place.wanted else self._views.address(place)
        response = self._views.redirect(onward)
        self._comments.forget(request, response, session, call_id)
        return response

    async def switch_account(self, request: Request) -> Response:
        return await self._sign_in.begin(request, _place(request), ask_again=True)

    async def finish_sign_in(self, request: Request) -> Response:
        approver, response = await self._sign_in.finish(request)
        self._sessions.start(request, response, deciding_claims(approver, self._approvals.routes.values()))
        return response

    async def sign_out(self, request: Request) -> Response:
        session = self._sessions.of(request)
        if session and not came_from_our_page(await read_form(request), session.csrf):
            raise ApprovalRefused(
                "invalid_request", "The form did not come from this page, so you are still signed in."
            )
        response = self._signed_out(PagePlace())
        self._sessions.end(request, response)
        return response

    async def _call(
        self, request: Request, session: ApproverSession, typed: Unsent, status: int = 200, problem: str = ""
    ) -> Response:
        call = await self._approvals.show(session.approver, _call_id(request))
        return self._views.call(call, session, typed, status, problem)

    async def _without_session(self, request: Request) -> Response:
        """After signing out, a redirect to the provider would sign the same person in again unasked."""
        if self._sessions.has_signed_out(request):
            return self._signed_out(_place(request))
        return await self._sign_in.begin(request, _place(request))

    def _signed_out(self, place: PagePlace) -> Response:
        message = "You stay signed out in this browser until you sign in again."
        return self._views.message(200, "You are signed out", message, self._views.sign_in_link("Sign in", place))

    def _sign_in_ended(self, request: Request, typed: Unsent) -> Response:
        """A page with a link, because the content security policy lets no form lead to the provider."""
        link = Link("Sign in again", self._views.address(typed.place))
        page = partial(self._views.page, "sign_in_ended", 403, link=link, comment=typed.comment)
        response = page(is_kept=True)
        return response if self._comments.keep(request, response, typed) else page(is_kept=False)

    def _refusal(self, refusal: ApprovalRefused, request: Request, unsent: Unsent | None) -> Response:
        status, place = STATUS[refusal.code], _place(request)
        if status == 403:
            link = self._views.sign_in_link("Sign in as someone else", place)
        else:
            link = Link("Open the call" if place.call_id else "Try again", self._views.address(place))
        heading = _HEADINGS.get(refusal.code, "That did not work")
        response = self._views.message(status, heading, str(refusal), link, self._sessions.of(request), unsent)
        if status == 403 and unsent and unsent.comment:
            self._comments.keep(request, response, unsent)
        return response


def _call_id(request: Request) -> str:
    return str(request.path_params.get("call_id", ""))


def _place(request: Request) -> PagePlace:
    return PagePlace.of(request, _call_id(request) or request.query_params.get("call", ""))


async def _typed(request: Request) -> Unsent:
    form = await read_form(request)
    return Unsent(_place(request), form.get("comment", "").replace("\r\n", "\n"), form.get("csrf", ""))
