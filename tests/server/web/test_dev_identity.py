"""Under `identity: dev`: the picker, and the commands that mint their own token."""

import json

import pytest

from tests.support.approvals import Browser, ask, field, text_of
from tests.support.mcp import Client
from tests.support.project import Project

AS_LEAD = ("--sub", "lee", "--claim", "groups=lead", "--claim", "tenant=acme")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Project(tmp_path_factory.mktemp("dev") / "shop") as project:
        project.replace("adapter.yaml", "identity:\n  issuer: ${ISSUER_URL}", "identity: dev")
        with project.serve() as running:
            yield running


@pytest.fixture
def client(server, request):
    claims = ("--scope", "support refunds", "--claim", "groups=senior", "--claim", "tenant=acme")
    token = server.project.run("token", "support", "--sub", request.node.name, *claims).stdout.strip()
    return Client(f"{server.url}/mcp/support", token)


def test_picker_offers_an_identity_that_can_decide(server, client):
    call_id, browser = ask(client), Browser(server)
    picker = browser.get(f"/approvals/{call_id}")
    assert json.loads(field(picker, "claims")) == {"groups": ["lead"], "tenant": "acme"}
    back = browser.post("/approvals/login", **{name: field(picker, name) for name in ("csrf", "call", "sub", "claims")})
    assert "Waiting for your decision" in text_of(browser.get(back.headers["location"]))


@pytest.mark.parametrize("change", [{"csrf": "guess"}, {"claims": "groups=lead"}, {"claims": "[]"}, {"sub": " "}])
def test_picker_refuses_a_bad_form(server, change):
    browser = Browser(server)
    form = {"csrf": field(browser.get("/approvals"), "csrf"), "sub": "lee", "claims": "{}"}
    assert browser.post("/approvals/login", **form | change).status_code == 400
    assert "adapter_session" not in browser.cookies


def test_command_approves_as_the_person_named(server, client):
    call_id = ask(client)
    refused = server.project.run("calls", "approve", call_id, "--sub", "lee", status=1)
    assert "not among its approvers" in refused.stderr
    assert "Approved order_refund_apply" in server.project.run("calls", "approve", call_id, *AS_LEAD).stdout
    assert client.tool("resume_call", call_id=call_id).outcome == "ok"


def test_command_tells_the_requester_why_it_rejects(server, client):
    call_id = ask(client)
    server.project.run("calls", "reject", call_id, "--comment", "金额太大", *AS_LEAD)
    reply = client.tool("resume_call", call_id=call_id)
    assert (reply.outcome, "金额太大" in reply.text) == ("approval_rejected", True)
