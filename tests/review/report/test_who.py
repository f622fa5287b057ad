"""Who can do this?"""

import json

from tests.review.report.pages import edit, edit_policy, report_of

REFUND = "order_refund_apply"


def test_a_tools_row_says_who_may_call_it_and_who_approves(shop):
    limit = {REFUND: {"amount": {"maximum": 500}}}
    edit(shop, "routes/support.yaml", "grants", 1, limit=limit, until="2020-01-31")
    summary = report_of(shop)[f"tool-{REFUND}"].all("summary")[0].text
    callers = "callers with scopes refunds, support and groups = senior or lead"
    assert f"support: {callers}, until 2020-01-31 (amount must be given, and be at most 500)" in summary
    assert "Waits for approval when amount > 100 By callers with groups = lead" in summary


def test_a_budget_that_asks_counts_as_waiting_for_approval(shop):
    edit_policy(shop, "POST /tickets", budget={"max": 5, "per": "1d", "over": "ask"})
    page = report_of(shop)
    assert "Waits for approval when its budget is spent" in page["tool-ticket_create"].text
    assert "No approval" in page["tool-order_get"].text


def test_a_tool_has_every_line_of_explain_under_the_routes_that_have_it(shop):
    edit(shop, "routes/finance.yaml", never_return=["phone"])
    edit_policy(shop, "POST /tickets", open=True, omit=["title"], free=["origin.tenant_id"], reason="Shared.")
    page = report_of(shop)
    for name in (REFUND, "order_get", "order_export", "ticket_create"):
        explained = json.loads(shop.run("explain", name, "--json").stdout)["routes"]
        expected = {
            (each["route"], f"{rule['text']} {rule['file']}:{rule['line']}")
            for each in explained
            for rule in each["rules"]
        }
        card = page[f"tool-{name}"]
        shown = {
            (route, line.text)
            for heading, lines in zip(card.all("h4"), card.all("ul"), strict=True)
            for route in (heading.text[3:].split(", ") if heading.text.startswith("On ") else ())
            for line in lines.all("li")
        }
        assert shown == expected != set()


def test_a_tool_that_nobody_can_call_says_why(shop):
    edit_policy(shop, "POST /payouts", enabled=False)
    page = report_of(shop)
    assert "Nobody: it is denied on finance, support" in page.row("unexposed", "order_export")
    assert "Nobody: it is disabled" in page.row("unexposed", "payout_create")
    assert "Nobody: no grant opens it" in page.row("unexposed", "order_note_delete")
    assert not set(page.names("unexposed")) & set(page.names("tools"))


def test_the_riskiest_tool_comes_first(shop):
    assert report_of(shop).names("tools")[:3] == [REFUND, "order_update_remark", "ticket_create"]


def test_a_grant_names_its_line_and_the_tools_that_its_globs_open(shop):
    grant = report_of(shop).row("grants", "finance:")
    assert "callers with scope finance" in grant
    assert grant.endswith("routes/finance.yaml:3 order_get order_search report_revenue")
