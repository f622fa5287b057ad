"""Every page in Chromium: it works, passes axe-core, and fits a phone and paper. PICTURES=dir saves what it saw."""

import contextlib
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.outside.clients.node import play_scenario
from tests.outside.clients.test_provider_sign_in import BY_SECRET, signing_in
from tests.server.oauth.test_set_ups import NO_OAUTH
from tests.support.approvals import ask
from tests.support.loopback import Answer
from tests.support.mcp import Client
from tests.support.sign_in import Host, SignInSite

pytestmark = pytest.mark.outside

HERE = Path(__file__).parent
IBAN = "DE02120300000000202051"
NOTES = "  - {to: {scopes: [support]}, source: shop, allow: [order.dangerous], dangerous: [order_note_delete]}\n"
AGENTS = {
    "agent-17": ["name=Returns desk"],
    "agent-23": ["email=night-shift@example.com"],
    "agent-31": ["name=Billing desk"],
    "00u8f3kq2Lx9": [],
}


def token(project, audience, sub, *claims):
    options = (word for claim in ("tenant=acme", *claims) for word in ("--claim", claim))
    return project.run("token", audience, "--sub", sub, "--scope", "support refunds", *options).stdout.strip()


def agent(server, sub, *claims, route="support"):
    claims = "groups=senior", "client_id=support-desk", *claims
    return Client(f"{server.url}/mcp/{route}", token(server.project, route, sub, *claims))


def delete_note(client, order):
    return client.call("dangerous", "order_note_delete", {"order_id": str(order), "note_id": "3"}).error["call_id"]


def fill_history(server, client):
    lead = ("--sub", "lead-5", "--claim", "groups=lead", "--claim", "tenant=acme", "--claim", "name=Finance lead")
    for call_id, verdict, comment, answer in (
        (ask(client, order_id="1007", amount=480), "approve", "", Answer({}, 503)),
        (ask(client, order_id="1012", amount=1900), "reject", "The order is unpaid. Cancel it instead.", None),
        (ask(client, order_id="1015", iban=IBAN), "approve", "", Answer({"message": f"{IBAN} is closed"}, 422)),
        (delete_note(client, 1021), "approve", "It is a duplicate.", Answer({"message": "The note is locked"}, 409)),
        (ask(client, order_id="1030", amount=129.9), "approve", "Checked the invoice.", Answer({}, 201)),
    ):
        server.project.run("calls", verdict, call_id, "--comment", comment, *lead)
        server.project.api.respond = lambda request, answer=answer: answer
        client.tool("resume_call", call_id=call_id)


def test_a_lead_works_through_sixty_calls(shop):
    shop.replace("adapter.yaml", "identity:\n  issuer: ${ISSUER_URL}", "identity: dev")
    routes = shop.read("routes/support.yaml").partition("tests:")[0].replace("deny:", f"{NOTES}deny:")
    for route in ("support", "billing"):
        shop.write(f"routes/{route}.yaml", routes)
    with shop.serve() as server:
        routes = {"agent-31": "billing"}
        clients = [agent(server, sub, *claims, route=routes.get(sub, "support")) for sub, claims in AGENTS.items()]
        fill_history(server, clients[1])
        for at in range(59):
            client, order = clients[at % 4], 1042 + 7 * at
            if at % 8 == 3:
                delete_note(client, order)
            else:
                ask(client, order_id=str(order), amount=110 + (140 + 85 * at) % 900, iban=IBAN)
        awkward = agent(server, "0123456789abcdef" * 4, f"name={'W' * 256}")
        note = "<img src=x> שלום\u202e 👨\u200d👩\u200d👧 " + "long " * 400
        play_scenario(server, HERE / "queue.scenario.js", ask(awkward, note=note, iban="9" * 200))


def test_consent_and_signing_out_behind_a_real_provider(shop):
    with signing_in(shop, BY_SECRET), shop.serve() as server:
        host = Host(SimpleNamespace(url=shop.url, servers=[server]), client_name="Desktop assistant")
        play_scenario(server, HERE / "consent.scenario.js", "login", host.link())


def test_consent_with_a_choice_of_routes_and_a_pasted_token(shop):
    with contextlib.ExitStack() as stack:
        site = SignInSite(shop, stack).configure(**NO_OAUTH, api_token="bearer").serve()
        host = Host(site, client_name=f"<img src=x>{'W' * 80}")
        play_scenario(site.servers[0], HERE / "consent.scenario.js", "token", host.link(resource=None))
