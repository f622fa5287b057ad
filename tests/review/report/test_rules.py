"""Which rules and exceptions apply?"""

import pytest

from tests.review.report.pages import edit, edit_policy, report_of

REFUNDS, TICKETS = "POST /orders/{order_id}/refunds", "POST /tickets"


def test_each_rule_is_under_its_kind_with_its_line_and_its_tools(shop):
    owner = {"via": "order_get", "field": "tenant_id", "claim": "tenant"}
    edit_policy(shop, REFUNDS, limit={"amount": {"maximum": 900}}, budget={"max": 3, "per": "1d"}, owner=owner)
    edit_policy(shop, TICKETS, omit=["title"], approval="always")
    edit(shop, "routes/support.yaml", "grants", 1, limit={"order_refund_apply": {"amount": {"maximum": 50}}})
    edit(shop, "routes/support.yaml", "grants", 2, until="2091-01-31")
    edit(shop, "routes/support.yaml", deny=["order_export", "payout_*"])
    edit(shop, "routes/finance.yaml", never_return=["phone"])
    page = report_of(shop)
    for kind, words, tool in (
        ("approval", "Needs approval when amount > 100 policies/shop.yaml:", "order_refund_apply"),
        ("approval", "Every call needs approval", "ticket_create"),
        ("limits", "amount must be given, and be at most 900 policies/shop.yaml:", "order_refund_apply"),
        (
            "limits",
            "senior or lead, amount must be given, and be at most 50 routes/support.yaml:",
            "order_refund_apply",
        ),
        ("budgets-and-rates", "most 3 calls in 1d for each user", "order_refund_apply"),
        ("budgets-and-rates", "most 5/minute for each user", "report_revenue"),
        ("owner-checks", "if tenant_id, in what order_get answers, equals the claim tenant", "order_refund_apply"),
        ("fields-that-are-never-returned", "finance: No answer has a field named phone routes/finance", "order_get"),
        ("grants-that-end", "support: callers with scope orchestrate, until 2091-01-31", "memory_load"),
        ("denied-tools", "finance: denied, which beats every grant routes/finance.yaml:", "order_export"),
        ("denied-tools", "Whatever matches payout_* routes/support.yaml:", "payout_create"),
        ("pins-and-omissions", "tenant_id is pinned to the claim tenant", "order_search"),
        ("pins-and-omissions", "title is omitted", "ticket_create"),
    ):
        [row] = [row for row in page.rows(kind) if words in row.text]
        assert tool in [link.text for link in row.all("a")]


def test_a_kind_with_no_rule_says_so(shop):
    assert report_of(shop)["owner-checks"].text == "Owner checks none"


def test_a_requirement_and_its_exceptions_have_their_lines_and_reasons(shop):
    require = f"require:\n  approval: dangerous\n  except:\n    {REFUNDS}: Small ones run unattended.\nsources:"
    shop.replace("adapter.yaml", "sources:", require)
    page = report_of(shop)
    assert page.texts("require") == ["The project requires approval for every call of a dangerous tool adapter.yaml:7"]
    assert page.texts("exceptions") == [
        f"Except {REFUNDS}: Small ones run unattended. adapter.yaml:9 order_refund_apply"
    ]


@pytest.mark.parametrize(
    ("operation", "keys", "words"),
    [
        (REFUNDS, {}, "It is dangerous, and needs approval only when amount > 100"),
        (REFUNDS, {"approval": "never"}, "It is dangerous, and needs no approval"),
        (TICKETS, {"risk": "read"}, "Its risk is lowered from write to read"),
        (TICKETS, {"open": True}, "Its body is open to undeclared fields"),
        (TICKETS, {"open": True, "free": ["origin.tenant_id"]}, "No pin or omission binds origin.tenant_id"),
        (TICKETS, {"unpinned": True}, "accepts that it is unpinned"),
        (TICKETS, {"idempotent": True}, "may be sent more than once"),
        (TICKETS, {"returns": "all"}, "An answer that is not JSON gets past never_return"),
        ("GET /orders/{order_id}", {"allow_slash": ["order_id"]}, "A slash is allowed in order_id"),
    ],
)
def test_a_loosening_is_shown_with_its_reason(shop, operation, keys, words):
    edit(shop, "policies/shop.yaml", never_return=["ssn"])
    edit(
        shop,
        "routes/support.yaml",
        "grants",
        0,
        write=["order_update_remark"] + ["ticket_create"] * ("risk" not in keys),
    )
    edit_policy(shop, operation, reason="It was agreed.", **keys)
    [row] = [text for text in report_of(shop).texts("loosened") if f"shop: {operation} " in text]
    assert words in row and "It was agreed. policies/shop.yaml:" in row


@pytest.mark.parametrize(
    ("declared", "keys", "words"),
    [
        ({"approval": {"required": True}}, {"approval": "never"}, "no approval, in place of what its spec asks"),
        ({"enabled": False}, {"enabled": True}, "enabled against its x-agent-capability"),
    ],
)
def test_loosening_what_the_spec_declares_is_shown(shop, declared, keys, words):
    declaration = {"version": 1, "enabled": True, "scope": "ticket.write"} | declared
    edit(shop, "specs/shop.yaml", "paths", "/tickets", "post", **{"x-agent-capability": declaration})
    edit_policy(shop, TICKETS, reason="It was agreed.", **keys)
    assert words in report_of(shop).row("loosened", "ticket_create")


def test_a_tool_that_runs_nowhere_or_keeps_the_defaults_is_not_called_loosened(shop):
    assert report_of(shop).names("loosened") == ["order_refund_apply"]


def test_approving_ones_own_call_and_sending_again_count_as_loosenings(shop):
    edit(shop, "routes/support.yaml", "approvers", allow_requester=True)
    edit(shop, "adapter.yaml", "sources", "shop", not_applied=[429, 503])
    page = report_of(shop)
    own, again, _ = page.texts("loosened")
    assert own.startswith("support: An approver may approve their own call") and own.endswith("order_refund_apply")
    assert again.startswith("A write to shop may also be sent again after 503")
    assert "sent again after 401, 429, 503" in page.row("sources", "shop")
