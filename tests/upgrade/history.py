"""Fills a shop's database with calls in every lasting state, and notes what the server showed."""

import json
from dataclasses import dataclass

from tests.support.approvals import LEAD, SENIOR
from tests.support.loopback import Answer, Received
from tests.support.mcp import HTTP, Reply
from tests.support.project import Project
from tests.upgrade.compare import locks_of

REFUND = {"order_id": "7 甲", "amount": 250.5, "note": 'a "torn" box, 退款', "iban": "DE02120300000000202051"}
TICKET = {"title": "Où est mon colis ?"}
ORDER = {"id": "7", "status": "paid", "margin": 12, "customer": {"name": "Ana", "email": "ana@example.com"}}
KEYS = [None, "key-1"]
BLOCKED = "leaver"


@dataclass
class History:
    project: Project
    locks: dict
    ids: dict
    """The ID of each call, by its user."""
    refund_sent: Received
    stored_result: Reply
    surfaces: dict
    order_read: Reply
    calls: list
    blocks: list
    audit: list
    stats: dict


def user(state, key=None):
    """Each call has a user of its own, so that the calls can be identical and no test disturbs another."""
    return f"{state}-with-{key or 'no-key'}"


def client_of(server, subject):
    return server.client(sub=subject, **SENIOR)


def refund(server, subject, key=None):
    return client_of(server, subject).call("dangerous", "order_refund_apply", REFUND, **_keyed(key))


def open_ticket(server, subject, key=None, ticket=TICKET):
    return client_of(server, subject).call("write", "ticket_create", ticket, **_keyed(key))


def _keyed(key):
    return {"idempotency_key": key} if key else {}


def resume(server, subject, call_id):
    return client_of(server, subject).tool("resume_call", call_id=call_id)


def decide(server, call_id, verdict):
    headers = {"authorization": f"Bearer {server.project.token('approvals', sub='lee', **LEAD)}"}
    url = f"{server.url}/approvals/{call_id}/{verdict}"
    response = HTTP.post(url, headers=headers, json={"comment": f"Lee chose to {verdict}."})
    assert response.status_code == 200, response.text


def read_order(server, subject="reader"):
    server.project.api.respond = lambda _: Answer(ORDER)
    return client_of(server, subject).call("read", "order_get", {"order_id": "7"})


def surfaces_of(server):
    """What callers of different standing are shown."""
    clients = {
        "junior": server.client(),
        "senior": server.client(**SENIOR),
        "orchestrator": server.client(scope="support orchestrate"),
        "finance": server.client("finance"),
    }
    return {name: _surface(client) for name, client in clients.items()}


def _surface(client):
    page = client.tool("list_capabilities").data
    assert not page.get("next_cursor")
    names = [tool["name"] for domain in page["domains"] for tool in domain["tools"]]
    return {"listed": client.listed(), "tools": {name: client.tool("describe_tool", name=name).data for name in names}}


def audit_of(project):
    return [json.loads(line) for line in project.spawn("audit", "--json").stdout.splitlines()]


def make_history(project):
    """Uses whichever command the project is set to start."""
    # The shop gives this tool a second, which a busy machine can miss.
    project.replace("policies/shop.yaml", "timeout: 1s", "timeout: 30s")
    project.spawn("lock")
    with project.serve(lock=False) as server:
        ids = _ask_for_refunds(server) | _lose_tickets(server)
        refund_sent = _send_a_refund(server)
        project.api.respond = lambda _: Answer({"id": "T-1", "title": TICKET["title"]}, 201)
        stored_result = open_ticket(server, user("done", "key-1"), "key-1")
        assert stored_result.outcome == "ok"
        assert client_of(server, BLOCKED).tool("search_tools", query="get one order").outcome == "ok"
        surfaces, order_read = surfaces_of(server), read_order(server, BLOCKED)
        assert order_read.outcome == "ok"
    project.spawn("block", "subject", BLOCKED, "--reason", "Left the company")
    return History(
        project=project,
        locks=locks_of(project),
        ids=ids,
        refund_sent=refund_sent,
        stored_result=stored_result,
        surfaces=surfaces,
        order_read=order_read,
        calls=json.loads(project.spawn("calls", "list", "--json").stdout)["calls"],
        blocks=json.loads(project.spawn("block", "--json").stdout)["blocks"],
        audit=audit_of(project),
        stats=json.loads(project.spawn("stats", "--json").stdout),
    )


def _call_id(reply, outcome):
    assert reply.outcome == outcome, reply.response.text
    return reply.error["call_id"]


def _ask_for_refunds(server):
    ids = {}
    for state, verdict in {"waiting": None, "approved": "approve", "rejected": "reject"}.items():
        for key in KEYS:
            subject = user(state, key)
            ids[subject] = _call_id(refund(server, subject, key), "approval_required")
            if verdict:
                decide(server, ids[subject], verdict)
    return ids


def _lose_tickets(server):
    server.project.api.respond = lambda _: None
    users = {user(state, key): key for state in ("unknown", "to-resolve") for key in KEYS}
    ids = {subject: _call_id(open_ticket(server, subject, key), "outcome_unknown") for subject, key in users.items()}
    server.project.api.reset()
    return ids


def _send_a_refund(server):
    """The request that the release makes of the refund that the other users are waiting for."""
    call_id = _call_id(refund(server, user("done")), "approval_required")
    decide(server, call_id, "approve")
    assert resume(server, user("done"), call_id).outcome == "ok"
    [sent] = server.project.api.requests
    return sent
