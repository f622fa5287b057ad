"""Which tools are not bound to the tenant?"""

from adapter.project.load import load_project
from tests.review.report.pages import edit, edit_policy, report_of


def test_each_tool_is_either_unpinned_or_listed_under_what_binds_it(shop):
    tools = {name: tool for route in load_project(shop.root).routes.values() for name, tool in route.tools.items()}
    lacking = {name for name, tool in tools.items() if "tenant_id" not in tool.operation.schema["properties"]}
    page = report_of(shop)
    assert set(page.names("unpinned")) == lacking != set()
    [pin] = page.rows("bindings")
    assert pin.text.startswith("A pin: tenant_id is the claim tenant policies/shop.yaml:1")
    assert {link.text for link in pin.all("a")} == tools.keys() - lacking


def test_an_accepted_tool_comes_last_with_its_reason(shop):
    edit_policy(shop, "POST /tickets", unpinned=True, reason="Shared.")
    page = report_of(shop)
    *others, last = page.texts("unpinned")
    assert last.startswith("ticket_create") and "nothing binds it to the claim tenant Accepted: Shared." in last
    assert others and all("Not accepted" in text for text in others)
    assert "unpinned, 1 accepted" in page.text


def test_an_owner_binds_a_tool(shop):
    edit_policy(shop, "GET /memory", owner={"field": "org", "claim": "tenant"})
    page = report_of(shop)
    assert "memory_load" not in page.names("unpinned")
    [owner] = [text for text in page.texts("bindings") if text.endswith("memory_load")]
    assert owner.startswith("An owner check: only if org, in its own answer, equals the claim tenant")


def test_a_grants_limit_binds_a_tool_only_if_each_of_its_grants_has_it(shop):
    edit(shop, "routes/support.yaml", "grants", 0, limit={"ticket_create": {"title": {"in_claim": "tenant"}}})
    page = report_of(shop)
    assert "ticket_create" not in page.names("unpinned")
    assert (
        "A limit for callers with scope support: title must be given, and be in the claim tenant"
        in page["bindings"].text
    )
    edit(shop, "routes/support.yaml", "grants", 2, allow=["*"], write=["ticket_create"])
    page = report_of(shop)
    assert "ticket_create" in page.names("unpinned") and "ticket_create" not in page["bindings"].text


def test_a_source_with_no_pin_is_not_passed_off_as_fully_pinned(shop):
    shop.write("routes/support.yaml", "grants: []")
    assert "No argument at all is pinned" not in shop.run("report").stdout
    shop.write("policies/shop.yaml", "")
    shop.write("routes/finance.yaml", "grants: [{to: anyone, source: shop, allow: ['*']}]")
    assert "No argument at all is pinned in shop." in shop.run("report").stdout


def test_with_no_tenant_claim_every_tool_is_unpinned_unless_there_is_one_tenant(shop):
    shop.replace("policies/shop.yaml", "pin: {tenant_id: {claim: tenant}}\n", "")
    page = report_of(shop)
    assert page.names("unpinned") == page.names("tools") and f"{len(page.rows('tools'))} unpinned" in page.text
    assert all("No tenant claim" in text for text in page.texts("routes"))
    edit(shop, "adapter.yaml", tenant_claims=[])
    assert "there is one tenant" in report_of(shop)["tenant"].text
