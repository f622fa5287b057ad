"""A release's calls keep their meaning while it still runs beside the present code, and after edits of the project."""

import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest

from tests.support.loopback import Answer, unused_port, wait_until
from tests.support.project import ADAPTER, Project
from tests.upgrade.history import REFUND, TICKET, decide, open_ticket, refund, resume

pytestmark = pytest.mark.upgrade


@pytest.fixture
def shop(release, tmp_path, database_url):
    with Project(tmp_path / "shop", release.shop) as project:
        project.env["ADAPTER_DATABASE"] = database_url
        project.replace("policies/shop.yaml", "timeout: 1s", "timeout: 120s")
        with release.running(project):
            project.spawn("lock")
        yield project


def approved_refund(server, subject):
    call_id = refund(server, subject).error["call_id"]
    decide(server, call_id, "approve")
    return call_id


def test_no_write_is_sent_twice_while_both_run(release, shop):
    answer = threading.Event()
    with release.running(shop), shop.serve(lock=False) as old, ThreadPoolExecutor() as pool:
        approved = approved_refund(old, "ana")
        shop.api.respond = lambda _: answer.wait(100) and Answer()
        in_flight = pool.submit(open_ticket, old, "ana", "in-flight")
        wait_until(lambda: shop.api.requests)
        shop.command = ADAPTER
        with shop.serve(lock=False, port=unused_port()) as new:
            assert open_ticket(new, "ana", "in-flight").outcome == "in_progress"
            answer.set()
            assert in_flight.result().outcome == "ok"
            for server in (old, new, old):
                open_ticket(server, "bo", "later"), resume(server, "ana", approved)
            assert [open_ticket(new, *call).outcome for call in (("ana", "in-flight"), ("bo", "later"))] == ["ok"] * 2
    refunds = f"/orders/{quote(REFUND['order_id'])}/refunds"
    assert sorted(request.path for request in shop.api.requests) == [refunds, "/tickets", "/tickets"]


def test_an_edited_pin_forgets_no_released_call_and_an_unblock_revives_none(release, shop):
    lost = TICKET | {"title": "Lost"}
    with release.running(shop):
        with shop.serve(lock=False) as old:
            void = approved_refund(old, "ana")
            assert open_ticket(old, "ana", "stored").outcome == "ok"
            shop.api.respond = lambda _: None
            assert open_ticket(old, "ana", None, lost).outcome == "outcome_unknown"
        shop.spawn("block", "subject", "lee")
    shop.run("unblock", "subject", "lee")
    shop.api.reset()
    with shop.serve(lock=False) as new:
        assert "approver has been blocked" in resume(new, "ana", void).error["message"]
    shop.replace("policies/shop.yaml", "claim: tenant", "value: everyone")
    with shop.serve() as edited:
        again = [open_ticket(edited, "ana", *call) for call in (("stored",), ("stored", lost), ("new", lost))]
    assert ([reply.outcome for reply in again], shop.api.requests) == (
        ["ok", "idempotency_conflict", "outcome_unknown"],
        [],
    )
