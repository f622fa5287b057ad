"""A lead's queue and history: counts, filters, names, and the way back. Each test has a tenant of its own."""

import re
import secrets
from urllib.parse import urlencode

import pytest

from tests.support.approvals import LEAD, Browser, ask, field, form_address, link, text_of
from tests.support.mcp import HTTP

MARKUP = '"><img src=x></textarea></option>\u202e'


@pytest.fixture
def tenant():
    return secrets.token_hex(6)


def decide(browser, address, verdict="approve", comment=""):
    page = browser.get(address)
    return browser.post(form_address(page), csrf=field(page, "csrf"), verdict=verdict, comment=comment)


def listed(page):
    return re.findall(r'<span><a href="/approvals/([0-9a-f-]{36})', page.text)


def test_page_and_api_filter_alike_by_route_tool_and_requester(office, tenant):
    named = {"sub": "agent-1", "name": "Night Shift", "email": "night@example.com"}
    first, second = (ask(office.client(route, tenant=tenant, **named)) for route in ("support", "billing"))
    third = ask(office.client(tenant=tenant, sub="agent-17"))
    ask(office.client(tenant=f"other-{tenant}", **named))
    browser, token = office.signed_in(tenant=tenant), office.project.token("approvals", **LEAD | {"tenant": tenant})
    for query, calls in {
        "route=&tool=&requester=": [first, second, third],
        "route=billing": [second],
        "route=finance": [],
        "tool=order_refund_apply&route=support": [first, third],
        "tool=order_get": [],
        "requester=agent-1": [first, second],
        "requester=+night+shift": [first, second],
        "requester=Night@example.com&route=support": [first],
        "requester=%25": [],
        "requester=%00": [],
    }.items():
        answer = HTTP.get(f"{office.server.url}/approvals?{query}", headers={"authorization": f"Bearer {token}"})
        assert [call["call_id"] for call in answer.json()["approvals"]] == calls, query
        page = browser.get(f"/approvals?{query}")
        assert listed(page) == calls and f" {len(calls) or 'No'} waiting call" in text_of(page), query


@pytest.mark.parametrize("query", ["tool=a&tool=b", f"requester={'a' * 1025}"], ids=["twice", "long"])
def test_a_filter_that_cannot_be_meant_is_refused(office, query):
    headers = {"authorization": f"Bearer {office.project.token('approvals', **LEAD)}"}
    assert HTTP.get(f"{office.server.url}/approvals?{query}", headers=headers).status_code == 400
    assert office.signed_in().get(f"/approvals?{query}").status_code == 400


def test_deciding_leads_back_to_the_same_filtered_queue(office, tenant):
    first, second = (ask(office.client(tenant=tenant, sub="a&b"), amount=amount) for amount in (201, 202))
    ask(office.client(tenant=tenant))
    browser = office.signed_in(tenant=tenant)
    address = link(browser.get("/approvals?requester=a%26b"), "order_refund_apply")
    assert listed(browser.get(link(browser.get(address), "Waiting calls"))) == [first, second]
    back = browser.get(decide(browser, address, "reject").headers["location"])
    assert listed(back) == [second]
    assert "Rejected: order_refund_apply, asked by a&b 1 waiting call matches" in text_of(back)
    assert listed(browser.get(link(back, "History"))) == [first]


def test_the_notice_of_a_decision_shows_nothing_of_another_tenants_call(office, tenant):
    theirs = ask(office.client(tenant=f"other-{tenant}"))
    decide(office.signed_in(tenant=f"other-{tenant}"), f"/approvals/{theirs}")
    browser = office.signed_in(tenant=tenant)
    assert browser.get(f"/approvals?decided={theirs}").text == browser.get("/approvals").text


def test_a_filter_outlasts_a_sign_in(any_office):
    browser = Browser(any_office.server)
    page = any_office.finish_sign_in(browser, browser.get("/approvals?state=decided&tool=a%26b"))
    assert field(page, "tool") == "a&b" and "No decided calls match" in text_of(page)


def test_a_filter_too_long_for_a_cookie_does_not_stop_a_sign_in(office):
    browser = Browser(office.server)
    assert office.finish_sign_in(browser, browser.get(f"/approvals?tool={'退' * 1000}")).status_code == 200


def test_people_appear_by_name_with_their_id_beside_it(office, tenant):
    address = f"/approvals/{ask(office.client(tenant=tenant, sub='agent-9', name='Finance lead'))}"
    browser = office.signed_in(tenant=tenant, sub="lead-2", email="lead@example.com")
    assert "Asked by Finance lead agent-9" in text_of(browser.get("/approvals"))
    csrf = field(browser.get(address), "csrf")
    decide(browser, address, comment="Checked the invoice.")
    for page in (browser.get(address), browser.get("/approvals?state=decided")):
        expected = (
            "lead@example.com lead-2 Sign out.*Finance lead agent-9.*Approved by lead@example.com lead-2.*Checked"
        )
        assert re.search(expected, text_of(page))
    assert "by “lead@example.com” (lead-2)" in text_of(browser.post(address, csrf=csrf, verdict="reject"))


def test_names_arguments_filters_and_comments_stay_text_on_every_page(office, tenant):
    address = f"/approvals/{ask(office.client(tenant=tenant, sub=MARKUP, name=f'A{MARKUP}'), note=MARKUP)}"
    browser = office.signed_in(tenant=tenant, sub=f"lead{MARKUP}", name=MARKUP)
    query = urlencode(dict.fromkeys(("route", "tool", "requester"), MARKUP))
    pages = [browser.get(each) for each in ("/approvals", f"/approvals?{query}", f"{address}?{query}")]
    pages += [each.post(address, verdict="approve", comment=MARKUP) for each in (browser, Browser(office.server))]
    pages.append(browser.get(decide(browser, f"{address}?state=decided", comment=MARKUP).headers["location"]))
    pages.append(browser.get(address))
    for page in pages:
        assert "&lt;img" in page.text and "<img" not in page.text
        assert "\u202e" not in re.sub(r'(?s)<textarea.*?</textarea>|value="[^"]*"', "", page.text)
