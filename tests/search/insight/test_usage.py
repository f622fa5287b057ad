from dataclasses import replace

import pytest

from adapter.model.audit import AuditRow
from adapter.search.insight.findings import context_cost, findings
from adapter.search.insight.usage import MAX_EXAMPLES, WINDOW, Usage


def search(time, query, hits, subject="a", **details):
    details = {"hits": hits, "mode": "hybrid", "bytes": 1000, "surface": 28} | details
    return AuditRow(time, "search", "support", subject, "c", "search_tools", "ok", {"query": query}, details=details)


def call(time, tool, outcome="ok", subject="a", lock=""):
    return AuditRow(time, "call", "support", subject, "c", tool, outcome, lock=lock)


@pytest.fixture
def usage_of(example):
    def usage_of(*rows, now=1e6, route=example.routes["support"]):
        usage = Usage(route)
        for row in rows:
            usage.add(row)
        usage.finish(now)
        return usage

    return usage_of


def advice(usage):
    return {each.code: f"{each.message} / {each.fix}" for each in findings(usage, context_cost(usage))}


def test_a_call_follows_only_its_own_callers_recent_searches(usage_of):
    usage = usage_of(
        search(0, "parcel", ["order_get"]),
        call(1, "order_get", subject="b"),
        call(2, "order_get"),
        call(3, "order_get"),
        call(4, "ticket_get"),
        call(5, "order_search"),
        call(WINDOW + 1, "invoice_get"),
    )
    assert (usage.found, usage.missed, usage.abandoned) == ({"order_get": 1}, {"ticket_get": 1}, 0)
    assert advice(usage)["missed-tool"] == (
        'ticket_get was called 1 time after a search that missed it, such as "parcel" / '
        "add a keyword or an example under GET /tickets/{ticket_id} in policies/helpdesk.yaml"
    )


def test_searches_that_led_nowhere_are_counted_once_they_are_old(usage_of):
    rows = search(0, "moon", []), search(1, "bill", ["invoice_get"]), search(2, "help", [], overview=True)
    usage = usage_of(*rows, search(1000, "fresh", ["order_get"]), now=1001)
    assert (usage.empty, usage.abandoned) == (1, 1)
    assert '2 searches led nowhere: "moon", "bill"' in advice(usage)["dead-end"]


def test_errors_are_grouped_by_kind_and_waiting_is_none(usage_of):
    outcomes = ["unknown_tool", "invalid_arguments", "wrong_call_tool", "forbidden", "unavailable", "approval_required"]
    usage = usage_of(*(call(0, "order_get", outcome) for outcome in outcomes))
    totals = {kind: tools.total() for kind, tools in usage.errors.items()}
    assert totals == {"unknown_tool": 1, "bad_arguments": 2, "refused": 1, "upstream": 1}
    assert "2 of 6 calls had bad arguments: order_get (2)" in advice(usage)["bad-arguments"]


def test_with_enough_calls_it_says_what_to_list_and_what_to_drop(usage_of):
    rows = [row for at in range(20) for row in (search(at, "order", ["order_get"]), call(at, "order_get"))]
    assert advice(usage_of(*rows[:10])) == {}
    found = advice(usage_of(*rows))
    assert set(found) == {"make-active", "idle-active", "never-used"}
    assert "order_get" in found["make-active"] and "order_search" in found["idle-active"]
    assert "30 of 31 tools had no call: customer_message_send" in found["never-used"]


def test_a_small_route_is_told_to_list_everything(usage_of, example):
    route = example.routes["support"]
    small = replace(route, tools={"order_get": route.tools["order_get"]}, active=())
    rows = [search(0, "order", ["order_get"], bytes=2000), *[call(1, "order_get")] * 20]
    assert set(advice(usage_of(*rows, route=small))) == {"list-everything"}


def test_changes_of_surface_are_reported(usage_of):
    assert "lock-changed" in advice(usage_of(call(0, "order_get", lock="1"), call(1, "order_get", lock="2")))
    rows = search(0, "a", []), search(1, "a", [], subject="b", surface=3), search(2, "a", [], surface=27)
    assert usage_of(*rows).surface_changes == 1


def test_callers_cannot_grow_the_report_without_bound(usage_of):
    usage = usage_of(*(call(0, f"guess_{number}", "unknown_tool") for number in range(2 * MAX_EXAMPLES)))
    assert (len(usage.errors["unknown_tool"]), usage.errors["unknown_tool"].total()) == (MAX_EXAMPLES + 1, 2000)
