"""Signs an approver in with the product's own login, where `identity` has `sign_in` and no `login`."""

import hmac
import re
import secrets
from collections.abc import Mapping

from starlette.requests import Request
from starlette.responses import Response

from adapter.gateway.approvals.desk import ApprovalRefused
from adapter.identity.login import Flow, LoginRefused
from adapter.identity.sign_in.provider import Profile
from adapter.identity.sign_in.refusals import ProviderRefused
from adapter.identity.sign_in.service import SignInService
from adapter.model.principal import Principal
from adapter.model.values import Rate
from adapter.server.http import Refusal
from adapter.server.oauth.rates import Rates
from adapter.server.web.body import read_form
from adapter.server.web.cookies import SealedCookies
from adapter.server.web.places import PagePlace
from adapter.server.web.sign_in import PAGE_CLIENT, SignInForm
from adapter.server.web.views import Views

APPROVER_STATE = "approver."
"""Begins the `state` of an approver's sign-in, by which the one callback passes it on to the approvals page."""
PASTED_TOKENS = Rate(120, 60)
"""For one address, so that the adapter is of no use for guessing tokens."""
WRONG_TOKEN = "The API token was not accepted. Check that it is whole and has not been revoked."


async def pasted_profile(service: SignInService, rates: Rates, request: Request, text: str) -> tuple[str, Profile]:
    """The token and whose it is. Raises ProviderRefused, IssuerUnavailable or Refusal."""
    token = re.sub(r"(?i)^bearer +", "", text.strip()) if service.settings.api_token == "bearer" else text.strip()
    if not re.fullmatch(r"[ -~]{1,8192}", token):
        raise ProviderRefused("the token is empty, or has characters that no token has")
    await rates.count_sender(request, "api-token", PASTED_TOKENS)
    return token, await service.provider.profile(token)


class ProductLogin:
    """Like OpenIdLogin. The provider's tokens are used once, to learn who came, and are not kept."""

    def __init__(self, service: SignInService) -> None:
        self._service = service

    async def begin(self, *, ask_again: bool) -> tuple[str, Flow]:
        flow = Flow(APPROVER_STATE + secrets.token_hex(24), "", secrets.token_urlsafe(48))
        return await self._service.provider.login_url(flow.state, flow.code_verifier, ask_again=ask_again), flow

    async def finish(self, flow: Flow, answer: Mapping[str, str]) -> Principal:
        if not hmac.compare_digest(answer.get("state", "").encode(), flow.state.encode()):
            raise LoginRefused("the answer belongs to another sign-in")
        try:
            tokens = await self._service.provider.redeem(answer, flow.code_verifier)
            profile = await self._service.provider.profile(tokens.access)
        except ProviderRefused as error:
            raise LoginRefused(f"the login refused it, as {error}") from None
        return self._service.users.principal(profile.claims, PAGE_CLIENT, None)


class TokenSignIn:
    """For a product that has only API tokens."""

    def __init__(self, service: SignInService, rates: Rates, cookies: SealedCookies, views: Views) -> None:
        self._service, self._rates, self._views = service, rates, views
        self._form = SignInForm("token", cookies, views)

    async def begin(self, request: Request, place: PagePlace, *, ask_again: bool = False) -> Response:
        return self._form.page(request, place)

    async def finish(self, request: Request) -> tuple[Principal, Response]:
        form = self._form.checked(request, await read_form(request))
        try:
            _, profile = await pasted_profile(self._service, self._rates, request, form.get("api_token", ""))
        except ProviderRefused:
            raise LoginRefused("the API token was not accepted") from None
        except Refusal as refusal:
            raise ApprovalRefused("unavailable", str(refusal)) from None
        approver = self._service.users.principal(profile.claims, PAGE_CLIENT, None)
        return approver, self._views.redirect(self._views.address(PagePlace.of(request, form.get("call", ""))))
