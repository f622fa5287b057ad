"""What can this route read? The page is held against what the server lets through."""

from itertools import product

import pytest

from adapter.model.outcome import Data, Payload
from adapter.policy.explain import decide_offline
from adapter.project.load import load_project
from tests.review.report.pages import TEXT, answer_with, edit, edit_policy, report_of
from tests.support.loopback import Answer
from tests.support.project import Project
from tests.support.routes import principal
from tests.support.snapshots import READS, lay_out, mcp_tool

REVENUE, TOOL = "GET /reports/revenue", "report_revenue"
PERSON = {"$ref": "#/components/schemas/Person"}
DEPTH = 3


def record(**properties):
    return {"type": "object", "properties": properties}


REPORT = record(
    id=TEXT,
    author=PERSON,
    lines={"type": "array", "items": record(sku=TEXT, buyer=record(name=TEXT, eMail=TEXT))},
    labels={"type": "object", "additionalProperties": TEXT},
    extra={"type": "object"},
    **{"@odata.count": TEXT},
)


def person(depth):
    return {"name": "x", "email": "x", "undeclared": "x"} | ({"boss": person(depth - 1)} if depth else {})


ANSWER = {
    "id": "x",
    "undeclared": "x",
    "author": person(DEPTH),
    "lines": [{"sku": "x", "undeclared": "x", "buyer": {"name": "x", "eMail": "x", "undeclared": "x"}}],
    "labels": {"colour": "x", "email": "x"},
    "extra": {"deep": {"down": "x", "email": "x"}},
    "@odata.count": "x",
}


@pytest.fixture
def reports(shop):
    edit(shop, "specs/shop.yaml", "components", "schemas", Person=record(name=TEXT, email=TEXT, boss=PERSON))
    answer_with(shop, "/reports/revenue", REPORT, headers=["X-Email", "X-Request-Id", "Set-Cookie"])
    return shop


def leaves(value, lead=""):
    if isinstance(value, list):
        return {path for item in value for path in leaves(item, lead)}
    if isinstance(value, dict):
        return {path for key, item in value.items() for path in leaves(item, f"{lead}{key}.")}
    return {lead[:-1]}


def reading(page, route, tool=TOOL):
    rows = page.rows("tool-fields")
    [row] = [row for row in rows if row.attributes["data-tool"] == tool and route in row.attributes["data-route"]]
    return row


def paths_in(page, row, depth=DEPTH + 1):
    """With the links to large objects followed, as far as the answer goes."""
    paths = set()
    for item in row.all("li", within="paths"):
        path = item.children[0].strip()
        if not item.all("a"):
            paths.add(path)
        elif depth:
            part = page[item.all("a")[0].attributes["href"][1:]]
            paths |= {f"{path}.{inner}" for inner in paths_in(page, part, depth - 1)}
    return paths


def covers(written, path):
    lead, _, last = written.rpartition(".")
    if last in ("*", "**"):
        return path == lead or (path.startswith(f"{lead}.") and (last == "**" or "." not in path[len(lead) + 1 :]))
    return written == path


LISTS = (["id", "author.boss.name", "lines.buyer", "@odata.count"], ["author", "labels.colour", "undeclared"], [])


@pytest.mark.parametrize(("returns", "hidden"), list(product(["all", "declared", *LISTS], [[], ["email", "extra"]])))
def test_the_page_names_what_the_result_filter_lets_through_and_nothing_else(reports, returns, hidden):
    edit_policy(reports, REVENUE, returns=returns)
    edit(reports, "routes/finance.yaml", never_return=hidden or ["unused"])
    route = load_project(reports.root).routes["finance"]
    call = decide_offline(route, principal(scope="finance"), TOOL, {}, 0).call
    content = call.visible(Payload(Data(ANSWER), "200", {})).content
    passed = leaves(content.value) if isinstance(content, Data) else set()

    page = report_of(reports)
    row = reading(page, "finance")
    written = paths_in(page, row)
    named = {path for path in written if not path.endswith("*")}
    assert {path for path in named if path.count("boss") <= DEPTH} <= passed
    assert ("data-open" in row.attributes) == bool(passed - named)
    assert ("but never email, extra" in row.text) == bool(hidden and passed - named)
    unhidden = {path for path in leaves(ANSWER) if not set(path.lower().split(".")) & set(hidden)}
    promised = {path for path in unhidden if returns == "all" or any(covers(each, path) for each in written)}
    assert promised == passed
    assert ("Everything that the API sends" in row.text) == (returns == "all")


def test_the_fields_and_headers_on_the_page_are_those_that_a_served_call_shows(reports):
    edit_policy(reports, REVENUE, returns=["id", "lines.buyer.name", "lines.buyer.eMail"], headers=["x-email", "etag"])
    edit(reports, "routes/finance.yaml", never_return=["email"])
    headers = {"X-Email": "x", "ETag": "x", "X-Request-Id": "x"}
    reports.api.respond = lambda _: Answer(ANSWER, headers=headers)
    with reports.serve() as server:
        shown = server.client("finance").call("read", TOOL).data
    page = report_of(reports)
    row = reading(page, "finance")
    assert [item.text for item in row.all("li", within="headers")] == list(shown.pop("_headers")) == ["etag"]
    assert paths_in(page, row) == leaves(shown) == {"id", "lines.buyer.name"}


def test_routes_share_a_row_until_never_return_tells_them_apart(reports):
    edit(reports, "policies/shop.yaml", returns="declared")
    edit(reports, "routes/support.yaml", "grants", 0, allow=["*"])
    edit(reports, "routes/finance.yaml", never_return=["email"])
    page = report_of(reports)
    assert reading(page, "finance", "order_get") is reading(page, "support", "order_get")
    assert "author.boss.email" in paths_in(page, reading(page, "support")) - paths_in(page, reading(page, "finance"))
    finance, support = ({item.text for item in row.all("li")} for row in page.rows("route-fields"))
    assert {"boss", "sku", "x-request-id"} <= finance & support
    assert {"email", "eMail", "x-email"} <= support - finance and "set-cookie" not in support


def test_an_answer_that_is_not_json_is_said_to_get_past_never_return(reports):
    edit(reports, "routes/finance.yaml", never_return=["email"])
    assert "unless the answer is not JSON" not in reading(report_of(reports), "finance").text
    edit_policy(reports, REVENUE, returns="all")
    assert "but never email, unless the answer is not JSON" in reading(report_of(reports), "finance").text


def test_secrets_and_the_fields_of_a_failure_are_named(shop):
    answer_with(shop, "/reports/revenue", record(total=TEXT, owner=record(password=TEXT)))
    edit_policy(shop, REVENUE, returns="declared", success={"field": "code", "values": [0], "message": "why"})
    text = reading(page := report_of(shop), "finance").text
    assert "May show a secret in owner.password" in text and "A failure is told by code why" in text
    assert {"code", "why"} <= {item.text for item in page.rows("route-fields")[0].all("li")}


def test_a_tool_of_an_mcp_server_has_its_declared_fields_and_no_headers(tmp_path):
    issue = mcp_tool("get_issue", "Get one issue.", READS) | {"outputSchema": record(title=TEXT, email=TEXT)}
    with Project(tmp_path / "desk", template=None) as project:
        lay_out(project, [issue], policy={"never_return": ["email"]})
        page = report_of(project)
    row = reading(page, "main", "get_issue")
    assert paths_in(page, row) == {"title"} and row.all("li", within="headers") == []
    assert "Everything that the API sends but never email" in row.text
