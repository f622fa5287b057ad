"""The page as a whole, and what it says of the set-up."""

import json

from adapter.project.load import load_project
from adapter.review.report.exposure import matrix
from adapter.review.report.routes import context_cost
from benchmarks.generated import generate_spec
from tests.review.report.pages import MARKUP, report_of, with_markup_everywhere
from tests.support.project import Project
from tests.support.signed_in_shop import use_sign_in


def test_each_question_is_a_heading_that_the_top_links_to(shop):
    page = report_of(shop)
    links = page.all("a", within="questions")
    assert [link.all("strong")[0].text for link in links] == [
        "Who can do this?",
        "What can this route read?",
        "Which tools are not bound to the tenant?",
        "Which rules and exceptions apply?",
    ]
    assert all(page[link.attributes["href"][1:]].all("h2")[0].text == link.all("strong")[0].text for link in links)


def test_every_link_leads_to_one_place_on_the_page(shop):
    page = report_of(shop)
    ids = [each.attributes["id"] for each in page.all() if "id" in each.attributes]
    assert len(ids) == len(set(ids))
    assert {link.attributes["href"] for link in page.all("a")} <= {f"#{id}" for id in ids}


def test_without_script_a_long_list_starts_closed_and_has_every_row(tmp_path):
    with Project(tmp_path / "large", template=None) as project:
        project.write("large.json", json.dumps(generate_spec(100)))
        project.run("init", "large.json")
        page = report_of(project)
    assert len(page.rows("tools")) + len(page.rows("unexposed")) == 100
    assert "open" not in page["tools"].all("details")[0].attributes
    assert "open" in page["routes"].all("details")[0].attributes


def test_a_routes_settings_are_shown(shop):
    shop.replace("routes/support.yaml", "active:", "coerce: true\nrate_limit: 7/minute\nactive:")
    support = report_of(shop).row("routes", "/mcp/support")
    for said in (
        "Tenant claim: tenant",
        "Approved by callers with groups = lead, within 15m",
        "Converts arguments of the wrong type",
        "At most 7/minute for each caller",
        "Lists order_search in full",
        "Tells the model: Confirm the order",
        "tokens before it searches",
    ):
        assert said in support


def test_the_matrix_counts_each_routes_tools_once(shop):
    routes = load_project(shop.root).routes
    counts = matrix(routes.values())
    assert counts["order"]["support"] == {"read": 2, "write": 1, "dangerous": 1}
    for name, route in routes.items():
        assert sum(cells[name].total() for cells in counts.values() if name in cells) == len(route.tools)


def test_the_context_cost_is_that_of_the_real_tool_list(served):
    route = load_project(served.project.root).routes["finance"]
    listed = json.dumps(list(served.client("finance").listed().values()), separators=(",", ":"))
    assert len(listed) * 0.9 < context_cost(route).listed < len(listed) + 1000


def test_a_stale_lock_is_said_on_the_page(shop):
    shop.run("lock")
    assert "Not what was reviewed" not in shop.run("report").stdout
    shop.replace("routes/finance.yaml", "report.*", "report.*, employee.read")
    assert "the lock of finance is missing or differs" in shop.run("report").stdout


def test_text_stays_text_and_the_page_loads_nothing(shop):
    with_markup_everywhere(shop)
    page = report_of(shop)
    for place in ("tools", "grants", "route-fields", "tool-fields", "loosened", "approval", "routes"):
        assert MARKUP + "\\u202e" in page[place].text
    assert [each.tag for each in page.all() if each.tag in ("script", "img", "link")] == ["script"]
    assert not any(name == "src" or name.startswith("on") for each in page.all() for name in each.attributes)


def test_the_page_goes_to_a_file_and_holds_no_value_of_a_variable(shop):
    shop.run("report", "--output", "out.html")
    assert shop.read("out.html") == shop.run("report").stdout
    assert "${SHOP_URL}" in shop.read("out.html") and shop.api.url not in shop.read("out.html")
    assert "cannot be written" in shop.run("report", "-o", "missing/out.html", status=1).stderr


def test_the_page_shows_who_may_sign_in_and_how_requests_leave(shop):
    edits = {
        "identity.sign_in.claims.note": MARKUP,
        "identity.scope_prefix": "api://shop/",
        "allowed_origins": ["https://host.example"],
        "proxy": "${PROXY:-http://user:hidden/word@proxy:3128}",
        "sources.shop.proxy": "none",
        "sources.shop.tls": {"ca": "ca.pem"},
        "sources.shop.credential": {"type": "user"},
    }
    use_sign_in(shop, edits)
    html = shop.run("report").stdout
    for said in (
        "Tokens from its own sign-in</p>",
        "at https://app.example.com/authorize",
        "reused for 60s",
        "tenant from org.id",
        "refunds: callers with groups = senior or lead",
        "https://host.example/callback",
        "api://shop/",
        "user:***@proxy:3128",
        "Requests go through no proxy",
        "Also trusts the CA ca.pem",
        "The API gets each user's own token",
        "Hosts are told to ask for refunds, support",
    ):
        assert said in html
    assert "hidden/word" not in html and MARKUP not in html
