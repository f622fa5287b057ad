"""A typed comment is never lost, and keeping it decides nothing."""

import random
import re
import sqlite3
from contextlib import closing

import pytest

from tests.support.approvals import Browser, comment_in, field, form_address, link, text_of

COMMENT = "\n已核对 <b>&amp;\nTwo lines 👍🏽"
WAITS = "Waiting for your decision"


def noise(first, last, length=2000):
    """Text that does not compress."""
    return "".join(map(chr, random.Random(length).choices(range(first, last), k=length)))


@pytest.mark.parametrize("comment", [COMMENT, noise(0x4E00, 0x9FFF), noise(0x20000, 0x2A6DF)], ids=range(3))
def test_a_comment_outlasts_a_sign_in_and_waits_for_the_button(any_office, comment):
    address, browser = f"{any_office.waiting_page()}?state=waiting&route=support", any_office.signed_in()
    csrf = field(browser.get(address), "csrf")
    del browser.cookies["adapter_session"]
    ended = browser.post(address, csrf=csrf, verdict="approve", comment=comment)
    assert (ended.status_code, comment_in(ended)) == (403, comment)
    assert all(len(header) < 4096 for header in ended.headers.get_list("set-cookie"))

    page = any_office.finish_sign_in(browser, browser.get(link(ended, "Sign in again")))
    assert (comment_in(page), form_address(page), WAITS in text_of(page)) == (comment, address, True)
    assert browser.post(address, csrf=field(page, "csrf"), verdict="reject", comment=comment).status_code == 303
    assert list(filter(lambda name: "comment" in name, browser.cookies)) == []


def test_each_tab_gets_its_own_comment_back(office):
    (browser, csrf), addresses = office.after_a_session(), [office.waiting_page() for _ in range(3)]
    for address in addresses[:2]:
        browser.post(address, csrf=csrf, verdict="approve", comment=f"For {address}")
    office.finish_sign_in(browser, browser.get("/approvals"))
    assert [comment_in(browser.get(each)) for each in addresses] == [*(f"For {each}" for each in addresses[:2]), ""]


def test_only_its_author_gets_a_comment_back(any_office):
    (browser, csrf), address = any_office.after_a_session(), any_office.waiting_page()
    browser.post(address, csrf=csrf, verdict="approve", comment=COMMENT)
    assert comment_in(any_office.finish_sign_in(browser, browser.get(address), sub="another")) == ""
    del browser.cookies["adapter_session"]
    assert comment_in(any_office.finish_sign_in(browser, browser.get(address))) == COMMENT


@pytest.mark.parametrize("form", [{}, {"csrf": "made.up"}, {"csrf": f"made-up.{'0' * 32}"}])
def test_a_form_that_was_never_shown_to_the_approver_plants_no_comment(office, form):
    browser, address = Browser(office.server), office.waiting_page()
    browser.post(address, verdict="approve", comment="Finance has agreed.", **form)
    assert comment_in(office.finish_sign_in(browser, browser.get(address))) == ""


def test_a_comment_too_long_to_keep_is_shown_to_be_copied(office):
    (browser, csrf), comment = office.after_a_session(), noise(0x20000, 0x2A6DF, 4000)
    page = browser.post(office.waiting_page(), csrf=csrf, verdict="approve", comment=comment)
    assert comment_in(page) == comment and "copy it first" in text_of(page)


@pytest.mark.parametrize(
    ("change", "status"), [({"csrf": "stale"}, 403), ({"verdict": "maybe"}, 400), ({"comment": "é" * 2001}, 400)]
)
def test_a_refused_form_comes_back_filled_in_and_can_be_sent_again(office, change, status):
    address, browser = office.waiting_page(), office.signed_in()
    form = {"csrf": field(browser.get(address), "csrf"), "verdict": "approve", "comment": COMMENT} | change
    page = browser.post(address, **form)
    assert (page.status_code, comment_in(page), WAITS in text_of(page)) == (status, form["comment"], True)
    assert browser.post(address, csrf=field(page, "csrf"), verdict="approve").status_code == 303


@pytest.mark.parametrize("first", ["lee", "another"])
def test_a_comment_on_a_call_that_was_decided_meanwhile_is_still_shown(office, first):
    address, browsers = office.waiting_page(), [office.signed_in(sub=sub) for sub in (first, "lee")]
    tokens = [field(browser.get(address), "csrf") for browser in browsers]
    browsers[0].post(address, csrf=tokens[0], verdict="approve", comment="First")
    late = browsers[1].post(address, csrf=tokens[1], verdict="approve", comment=COMMENT)
    assert (late.status_code, comment_in(late), 'name="verdict"' in late.text) == (409, COMMENT, False)


def test_a_comment_outlasts_signing_in_as_the_wrong_person(office):
    address, browser = office.waiting_page(), office.signed_in(tenant="globex")
    refused = browser.post(address, csrf=field(browser.get("/approvals"), "csrf"), verdict="approve", comment=COMMENT)
    assert refused.status_code == 403
    assert comment_in(office.finish_sign_in(browser, browser.get(link(refused, "someone else")))) == COMMENT


def test_a_comment_outlasts_the_rate_limit(office):
    address, browser = office.waiting_page(), office.signed_in()
    csrf = field(browser.get(address), "csrf")
    assert any(browser.get("/approvals?state=none").status_code == 429 for _ in range(1300))
    page = browser.post(address, csrf=csrf, verdict="approve", comment=COMMENT)
    assert (page.status_code, comment_in(page), form_address(page)) == (429, COMMENT, address)

    del browser.cookies["adapter_session"]
    last_form = re.findall(r'name="(\w+)" value="([^"]*)"', page.text.rpartition("<form")[2])
    assert "It will be in the form" in text_of(browser.post(address, comment=COMMENT, **dict(last_form)))


def test_a_comment_outlasts_a_failure_of_the_database(office):
    address, browser = office.waiting_page(), office.signed_in()
    csrf = field(browser.get(address), "csrf")
    with closing(sqlite3.connect(office.project.root / ".adapter/state.db", 30, isolation_level=None)) as database:
        database.execute("ALTER TABLE adapter_calls RENAME TO away")
        try:
            failed = browser.post(address, csrf=csrf, verdict="approve", comment=COMMENT)
        finally:
            database.execute("ALTER TABLE away RENAME TO adapter_calls")
    assert failed.status_code == 503
    page = browser.post(form_address(failed), reopen=field(failed, "reopen"), comment=comment_in(failed))
    assert (page.status_code, comment_in(page), WAITS in text_of(page)) == (200, COMMENT, True)
