import pytest
from starlette.requests import Request
from starlette.responses import Response

from adapter.server.web.cookies import CookieTooLarge, SealedCookies

URL = "http://127.0.0.1/approvals"
COOKIES = SealedCookies(b"secret", URL)


def sealed(cookies=COOKIES, name="session", lifetime=60):
    response = Response()
    cookies.put(response, name, {"sub": "lee"}, lifetime)
    return response.headers["set-cookie"].split(";")[0].partition("=")[2]


def opened(text):
    return COOKIES.get(
        Request({"type": "http", "headers": [(b"cookie", f"adapter_session={text}".encode())]}), "session"
    )


def test_cookie_opens_as_it_was_sealed():
    assert opened(sealed()) == {"sub": "lee"}


def test_expired_cookie_does_not_open():
    assert opened(sealed(lifetime=0)) is None


def test_cookie_of_another_purpose_secret_or_server_does_not_open():
    others = SealedCookies(b"other", URL), SealedCookies(b"secret", "http://127.0.0.1/other/approvals")
    assert [opened(text) for text in (sealed(name="picker"), *map(sealed, others))] == [None] * 3


def test_altered_cookie_does_not_open():
    parts = sealed().split(".")
    altered = [".".join([*parts[:at], new, *parts[at + 1 :]]) for at in range(5) for new in ("AAAA", "e30", "W10", "é")]
    assert {opened(text) is None for text in [*altered, "x", "....", ".".join(parts[:4])]} == {True}


def test_cookie_that_a_browser_would_drop_is_refused():
    with pytest.raises(CookieTooLarge):
        COOKIES.put(Response(), "session", {"name": "x" * 4000}, 60)
