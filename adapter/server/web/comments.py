"""Keeps what an approver typed while they sign in again. It is only ever put back into their own form."""

from dataclasses import dataclass

from starlette.requests import Request
from starlette.responses import Response

from adapter.server.web.cookies import CookieTooLarge, SealedCookies
from adapter.server.web.places import PagePlace
from adapter.server.web.sessions import ApproverSession, author_of

LONGEST_TYPED = 5000
"""What the field takes: more than a comment may be, so that a paste is not cut unseen, and less than a body may be."""

_COOKIE = "comments"
_PARTS = 3
"""Enough for the longest comment in characters of four bytes."""
_LIFETIME = 30 * 60


@dataclass(frozen=True, slots=True)
class Unsent:
    """A comment that is not recorded, and the call that it is for."""

    place: PagePlace
    comment: str = ""
    csrf: str = ""
    """Of the form that it was typed into. It is not checked, and only tells whose the comment is."""


class KeptComments:
    def __init__(self, cookies: SealedCookies) -> None:
        self._cookies = cookies

    def of(self, request: Request, session: ApproverSession, place: PagePlace) -> Unsent:
        return Unsent(place, self._all(request).get(_key(session.csrf, place.call_id), ""))

    def keep(self, request: Request, response: Response, unsent: Unsent) -> bool:
        """False if it is nobody's, or does not fit even in place of those that other tabs have left."""
        if not author_of(unsent.csrf):
            return False
        own = {_key(unsent.csrf, unsent.place.call_id): unsent.comment}
        return self._put(response, self._all(request) | own) or self._put(response, own)

    def forget(self, request: Request, response: Response, session: ApproverSession, call_id: str) -> None:
        comments = self._all(request)
        was_kept = comments.pop(_key(session.csrf, call_id), None) is not None
        if was_kept and not (comments and self._put(response, comments)):
            self._cookies.remove(response, _COOKIE, _PARTS)

    def _put(self, response: Response, comments: dict[str, str]) -> bool:
        try:
            self._cookies.put(response, _COOKIE, comments, _LIFETIME, _PARTS)
        except CookieTooLarge:
            return False
        return True

    def _all(self, request: Request) -> dict[str, str]:
        return self._cookies.get(request, _COOKIE, _PARTS) or {}


def _key(csrf: str, call_id: str) -> str:
    """Someone else may be the next to sign in on this browser."""
    return f"{author_of(csrf)} {call_id}"
