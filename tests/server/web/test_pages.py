"""The page behind a proxy that adds https and a path prefix, on two replicas."""

import re
import time
from urllib.parse import parse_qsl, urlsplit

import pytest
from joserfc.jwk import ECKey

from tests.support.approvals import LEAD, SENIOR, Browser, SigningIn, ask, field, text_of
from tests.support.loopback import Answer, unused_port
from tests.support.mcp import HTTP, Client
from tests.support.project import Project
from tests.support.spending import REFUND, add_to

HOME = "/gate/approvals"
SESSION = "__Secure-adapter_session"
LOGIN = '${ISSUER_URL}\n  login: {client_id: approvals, client_secret: "${LOGIN_SECRET}"}'


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Project(tmp_path_factory.mktemp("pages") / "shop") as project:
        project.issuer.close()
        project.issuer = SigningIn()
        project.env |= {"ISSUER_URL": project.issuer.url, "LOGIN_SECRET": "secret-of-the-login-client"}
        project.env["ADAPTER_URL"] = f"https://127.0.0.1:{project.port}/gate"
        project.replace("adapter.yaml", "${ISSUER_URL}", f"{LOGIN}\n  scope_prefix: api://adapter/")
        by_scope = project.read("routes/support.yaml").replace("{claims: {groups: [lead]}}", "{scopes: [approve]}")
        project.write("routes/scoped.yaml", by_scope)
        add_to(project, REFUND, budget={"sum": "amount", "max": 9000, "per": "1d"})
        with project.serve() as running:
            yield running


@pytest.fixture
def issuer(server):
    yield server.project.issuer
    server.project.issuer.reset()


def waiting_page(server, claims=(), route="support", **arguments):
    client = Client(f"{server.url}/gate/mcp/{route}", server.project.token(route, **SENIOR | dict(claims)))
    return f"{HOME}/{ask(client, **arguments)}"


def signed_in(server, **answer):
    browser = Browser(server)
    location = browser.get(HOME).headers["location"]
    assert browser.get(server.project.issuer.authorise(location, **answer or {"id_token": LEAD})).status_code == 303
    return browser


def is_waiting(server, address):
    return "Waiting for your decision" in signed_in(server).get(address).text


def test_page_shows_how_much_of_a_budget_is_spent(server, issuer):
    client = Client(f"{server.url}/gate/mcp/support", server.project.token("support", **SENIOR))
    assert client.call("dangerous", REFUND, {"order_id": "7", "amount": 12.5}).outcome == "ok"
    text = text_of(signed_in(server).get(f"{HOME}/{ask(client)}"))
    assert "12.5 of 9000 is spent, without this call. The rule: at most 9000 of amount in 1d for each user." in text


def test_approver_signs_in_sees_the_request_and_decides(server, issuer):
    address, browser = waiting_page(server, {"sub": "bo", "name": "张三"}), Browser(server)
    location = browser.get(address).headers["location"]
    asked = dict(parse_qsl(urlsplit(location).query))
    assert asked["code_challenge_method"] == "S256"
    assert asked["redirect_uri"] == server.project.env["ADAPTER_URL"] + "/approvals/callback"
    assert browser.get(issuer.authorise(location, LEAD | {"sub": "lee"})).headers["location"] == address

    assert f'href="{address}?state=waiting"' in browser.get(HOME).text
    page = browser.get(address)
    for part in ("张三", "bo through tests", "amount > 100", "POST /orders/7/refunds?tenant_id=acme"):
        assert part in text_of(page)
    assert browser.post(address, csrf=field(page, "csrf"), verdict="approve", comment="好").status_code == 303
    assert re.search("Approved by lee.* Comment 好", text_of(browser.get(address)))
    late = browser.post(address, csrf=field(page, "csrf"), verdict="reject")
    assert (late.status_code, "already approved by lee" in late.text) == (409, True)


def test_a_double_click_shows_the_decision_that_was_recorded(server):
    address, browser = waiting_page(server), signed_in(server, id_token=LEAD | {"sub": "lee"})
    csrf = field(browser.get(address), "csrf")
    clicks = [browser.post(address, csrf=csrf, verdict="approve") for _ in range(2)]
    assert [(click.status_code, click.headers["location"]) for click in clicks] == [(303, address)] * 2
    history = browser.get(f"{HOME}?state=decided")
    assert f'href="{address}?state=decided"' in history.text and "Approved by lee" in text_of(history)
    assert browser.get(f"{HOME}?state=other").status_code == 400


def test_sign_in_and_session_cross_replicas(server, issuer):
    address, browser = waiting_page(server), Browser(server)
    back = issuer.authorise(browser.get(address).headers["location"], LEAD)
    with server.project.serve(port=unused_port()) as replica:
        browser.server = replica
        browser.get(back)
        csrf = field(browser.get(address), "csrf")
    browser.server = server
    assert browser.post(address, csrf=csrf, verdict="approve").status_code == 303


def test_two_tabs_sign_in_at_once(server, issuer):
    browser, addresses = Browser(server), [waiting_page(server), waiting_page(server)]
    answers = [issuer.authorise(browser.get(address).headers["location"], LEAD) for address in addresses]
    assert [browser.get(answer).headers["location"] for answer in answers] == addresses
    assert list(browser.cookies) == [SESSION]


def test_cookie_is_short_lived_and_out_of_reach(server, issuer):
    browser = Browser(server)
    back = browser.get(issuer.authorise(browser.get(HOME).headers["location"], LEAD))
    (cookie,) = (header for header in back.headers.get_list("set-cookie") if header.startswith(SESSION))
    assert set(cookie.split("; ")[1:]) == {"HttpOnly", "Max-Age=900", f"Path={HOME}", "SameSite=lax", "Secure"}


def test_userinfo_supplies_claims_but_never_overrules_the_id_token(server):
    address = waiting_page(server)
    assert signed_in(server, userinfo=LEAD).get(address).status_code == 200
    assert signed_in(server, id_token={"tenant": "globex"}, userinfo=LEAD).get(address).status_code == 403


def test_scopes_are_those_granted_and_never_a_profile_attribute(server):
    address = waiting_page(server, route="scoped")
    assert signed_in(server, id_token=LEAD, scope="openid approve").get(address).status_code == 200
    attributes = LEAD | {"scope": "approve", "permissions": ["approve"]}
    assert signed_in(server, userinfo=attributes).get(address).status_code == 403


def test_approvers_scope_may_have_the_issuers_prefix(server):
    browser = signed_in(server, id_token=LEAD, scope="openid api://adapter/approve")
    assert browser.get(waiting_page(server, route="scoped")).status_code == 200


def test_person_with_hundreds_of_groups_signs_in(server):
    groups = [f"{number:036}" for number in range(500)] + ["lead"]
    assert signed_in(server, userinfo=LEAD | {"groups": groups}).get(waiting_page(server)).status_code == 200


@pytest.mark.parametrize(
    "answer",
    [
        {"id_token": LEAD | {"nonce": "another"}},
        {"id_token": LEAD | {"aud": "another-client"}},
        {"id_token": LEAD | {"iss": "https://another.example"}},
        {"id_token": LEAD | {"exp": int(time.time()) - 600}},
        {"id_token": LEAD | {"sub": ""}},
        {"id_token": LEAD, "key": ECKey.generate_key("P-256")},
        {"userinfo": LEAD | {"sub": "someone-else"}},
    ],
)
def test_bad_id_token_starts_no_session(server, issuer, answer):
    browser = Browser(server)
    page = browser.get(issuer.authorise(browser.get(HOME).headers["location"], **answer))
    assert (page.status_code, SESSION in browser.cookies) == (400, False)


def test_answer_to_another_sign_in_starts_no_session(server, issuer):
    theirs = issuer.authorise(Browser(server).get(HOME).headers["location"], LEAD)
    browser = Browser(server)
    own = issuer.authorise(browser.get(HOME).headers["location"], LEAD)
    their_code_in_own_state = theirs.split("&")[0] + "&" + own.split("&")[1]
    for back in (theirs, their_code_in_own_state, own + "x", own + "&iss=https://other.example", own + "&error=no"):
        assert (browser.get(back).status_code, SESSION in browser.cookies) == (400, False)


@pytest.mark.parametrize("answer", [Answer({}, 500), Answer(b"<html>"), None])
def test_issuer_outage_is_503(server, issuer, answer):
    browser = Browser(server)
    back = issuer.authorise(browser.get(HOME).headers["location"], LEAD)
    issuer.respond = lambda request: answer
    assert (browser.get(back).status_code, SESSION in browser.cookies) == (503, False)


@pytest.mark.parametrize(
    "call", ["https://other.example", "//other.example", "../../../../../x", "a%0d%0aSet-Cookie:a=b"]
)
def test_return_address_is_never_foreign(server, issuer, call):
    browser = Browser(server)
    back = issuer.authorise(browser.get(f"{HOME}/login?call={call}").headers["location"], LEAD)
    assert browser.get(back).headers["location"] == HOME


def test_form_from_elsewhere_decides_nothing(server):
    address, browser = waiting_page(server), signed_in(server)
    anothers = field(signed_in(server).get(address), "csrf")
    for form in ({}, {"csrf": ""}, {"csrf": "é"}, {"csrf": anothers}):
        assert browser.post(address, verdict="approve", **form).status_code == 403
    assert Browser(server).post(address, verdict="approve", csrf=anothers).status_code == 403
    assert is_waiting(server, address)


def test_cookie_is_not_a_bearer_token_nor_the_reverse(server):
    address, browser = waiting_page(server), signed_in(server)
    assert browser.post(f"{address}/approve", csrf=field(browser.get(address), "csrf")).status_code == 401
    headers = {"authorization": f"Bearer {browser.cookies[SESSION]}"}
    assert HTTP.post(f"{server.url}{address}/approve", headers=headers).status_code == 401
    browser.cookies[SESSION] = server.project.token("approvals", **LEAD)
    assert browser.get(address).status_code == 303
    assert is_waiting(server, address)


def test_non_approver_sees_nothing_of_the_call(server):
    page = signed_in(server, id_token=LEAD | {"tenant": "globex"}).get(waiting_page(server, {"sub": "private-bo"}))
    assert page.status_code == 403
    assert not re.search("private-bo|order_refund_apply|acme", page.text)


def test_callers_text_stays_text_and_nothing_in_it_hides(server):
    address = waiting_page(server, {"name": "<b>Bo</b>\u202e"}, iban="</pre><script>x()</script>12\u200b\u202e34")
    page = signed_in(server).get(address)
    assert not re.search("<script|<b>|[\u200b\u202e]", page.text)
    assert "</pre><script>x()</script>12U+200BU+202E34" in text_of(page)
    assert "invisible" in text_of(page)


def test_every_page_forbids_scripts_frames_and_caching(server):
    browser = signed_in(server)
    for page in (browser.get(HOME), browser.get(waiting_page(server)), browser.get(f"{HOME}/none")):
        policy = page.headers["content-security-policy"]
        assert policy.startswith("default-src 'none'; ") and "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy and "script" not in policy
        assert page.headers["cache-control"] == "no-store"


def test_signing_out_needs_the_page_and_ends_the_session(server):
    browser = signed_in(server)
    assert browser.post(f"{HOME}/logout").status_code == 400
    assert browser.post(f"{HOME}/logout", csrf=field(browser.get(HOME), "csrf")).status_code == 200
    assert SESSION not in browser.cookies
