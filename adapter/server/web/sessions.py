"""Who is signed in to the page. The cookie is the whole session, so no replica keeps any."""

import hmac
import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass

from starlette.requests import Request
from starlette.responses import Response

from adapter.gateway.approvals.desk import ApprovalRefused
from adapter.identity.person import name_of, profile_of
from adapter.model.principal import Principal
from adapter.model.values import JsonObject, digest
from adapter.server.web.cookies import CookieTooLarge, SealedCookies

_COOKIE = "session"
_LIFETIME = 15 * 60
"""Never extended: it is how long an approver whom the issuer has removed can still decide."""
_SIGNED_OUT = "signed_out"
_SIGNED_OUT_FOR = 400 * 86400
"""The longest that browsers keep a cookie. It must outlast the provider's own session."""


@dataclass(frozen=True, slots=True)
class ApproverSession:
    approver: Principal
    csrf: str
    """It ends in a tag of the person, so that a form still tells whose it is once its session has ended."""

    @property
    def name(self) -> str:
        return name_of(profile_of(self.approver))


class Sessions:
    def __init__(self, cookies: SealedCookies) -> None:
        self._cookies = cookies

    def of(self, request: Request) -> ApproverSession | None:
        kept = self._cookies.get(request, _COOKIE)
        return ApproverSession(Principal.from_claims(kept["claims"]), kept["csrf"]) if kept else None

    def start(self, request: Request, response: Response, claims: JsonObject) -> None:
        person = self._cookies.tag("author", digest([claims["iss"], claims["sub"]]))
        csrf = f"{secrets.token_urlsafe()}.{person}"
        try:
            self._cookies.put(response, _COOKIE, {"claims": claims, "csrf": csrf}, _LIFETIME)
        except CookieTooLarge:
            raise ApprovalRefused("too_large", "Your claims do not fit in a cookie. Decide from a terminal.") from None
        if self.has_signed_out(request):
            self._cookies.remove(response, _SIGNED_OUT)

    def end(self, request: Request, response: Response) -> None:
        """Also ends the sign-ins that other tabs have begun, and forgets what was typed."""
        self._cookies.remove_all(request, response)
        self._cookies.put(response, _SIGNED_OUT, {}, _SIGNED_OUT_FOR)

    def has_signed_out(self, request: Request) -> bool:
        return self._cookies.has(request, _SIGNED_OUT)


def author_of(csrf: str) -> str:
    """The tag of the person who was shown a form with this token. Empty if it has none."""
    tag = csrf.partition(".")[2]
    return tag if re.fullmatch(r"[0-9a-f]{32}", tag) else ""


def came_from_our_page(form: Mapping[str, str], csrf: str) -> bool:
    return hmac.compare_digest(form.get("csrf", "").encode(), csrf.encode())
