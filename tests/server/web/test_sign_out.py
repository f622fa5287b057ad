"""Signing out lasts, although the provider would sign the same person in again unasked."""

import pytest

from tests.support.approvals import LEAD, Browser, comment_in, field, link, text_of


def sign_out(browser):
    assert browser.post("/approvals/logout", csrf=field(browser.get("/approvals"), "csrf")).status_code == 200


@pytest.mark.parametrize("has_expired", [False, True])
def test_no_visit_begins_a_sign_in_until_the_person_asks_for_one(any_office, has_expired):
    address, browser = any_office.waiting_page(), any_office.signed_in()
    csrf = field(browser.get(address), "csrf")
    if has_expired:
        del browser.cookies["adapter_session"]
    browser.post("/approvals/logout", csrf=csrf)
    for visited in ("/approvals", "/approvals?state=decided", address):
        page = browser.get(visited)
        assert page.status_code == 200 and "You are signed out" in text_of(page)

    begun = browser.get(link(page, "Sign in"))
    assert any_office.way == "dev" or "prompt=login" in begun.headers["location"]
    assert "You are signed out" in text_of(browser.get("/approvals"))
    assert "Waiting for your decision" in text_of(any_office.finish_sign_in(browser, begun))
    assert "adapter_signed_out" not in browser.cookies


def test_a_sign_in_that_another_tab_began_ends_too(office):
    browser = Browser(office.server)
    other_tab = office.project.issuer.authorise(browser.get("/approvals").headers["location"], LEAD)
    office.finish_sign_in(browser, browser.get("/approvals"))
    sign_out(browser)
    assert (browser.get(other_tab).status_code, "adapter_session" in browser.cookies) == (400, False)


def test_signing_out_forgets_a_kept_comment(office):
    address, (browser, csrf) = office.waiting_page(), office.after_a_session()
    browser.post(address, csrf=csrf, verdict="approve", comment="Private")
    assert comment_in(office.finish_sign_in(browser, browser.get(address))) == "Private"
    sign_out(browser)
    assert comment_in(office.finish_sign_in(browser, browser.get(link(browser.get(address), "Sign in")))) == ""


def test_the_rate_limit_keeps_nobody_signed_in(office):
    browser = office.signed_in()
    csrf = field(browser.get("/approvals"), "csrf")
    assert any(browser.get("/approvals?state=none").status_code == 429 for _ in range(1300))
    assert (browser.post("/approvals/logout", csrf=csrf).status_code, "adapter_session" in browser.cookies) == (
        200,
        False,
    )
