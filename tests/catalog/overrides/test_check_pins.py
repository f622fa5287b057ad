import pytest

from tests.support.catalogs import catalog_of, json_body, only_tool, query
from tests.support.specs import TEXT, WHOLE, array, record

SIDE = record(tenant_id=TEXT, size=WHOLE)
BODY = json_body(target=SIDE, lines=array(SIDE), meta={"type": "object"})
OPERATIONS = {"POST /notes": {"parameters": [query("q")], "requestBody": BODY}}


def compiled(*lines, reason="reason: Agreed."):
    entry = "".join(f"\n    {line}" for line in (*lines, reason))
    return catalog_of(OPERATIONS, "pin: {tenant_id: {claim: tenant}}\noperations:\n  POST /notes:" + entry)


def test_a_sources_name_that_is_only_nested_binds_and_changes_no_argument():
    catalog = compiled()
    tool = only_tool(catalog)
    assert (catalog.diagnostics, tool.pins, tool.unpinned) == ((), (), ("tenant_id",))
    assert ([pin.argument for pin in tool.bound], tool.schema) == (["tenant_id"], tool.operation.schema)


@pytest.mark.parametrize(
    "line",
    [
        "free: [target.tenant_id, lines.tenant_id, meta.a.tenantId]",
        "pin: {lines.size: {value: 1}}",
        "pin: {tenant_id: {claim: org}}",
        "omit: [size]",
    ],
)
def test_paths_through_lists_and_nested_names_are_accepted(line):
    assert compiled(line).diagnostics == ()


@pytest.mark.parametrize(
    ("lines", "code", "fix"),
    [
        (["free: [target.tenant]"], "unknown-argument", 'did you mean "target.tenant_id"?'),
        (["free: [target.size]"], "bad-free", "named like tenant_id"),
        (["free: [target]"], "bad-free", "named like tenant_id"),
        (["free: [target.tenant_id]", "omit: [target]"], "bad-free", "keep one"),
        (["free: [q]", "pin: {q: {value: a}}"], "bad-free", "keep one"),
        (["pin: {target.sise: {value: 1}}"], "unknown-argument", 'did you mean "target.size"?'),
        (["pin: {size: {value: 1}}"], "unknown-argument", "its arguments are"),
        (["pin: {lines.size: {value: big}}"], "bad-pin", "integer"),
        (["pin: {target.size: {value: 1}}", "omit: [target]"], "bad-pin", "keep one"),
    ],
)
def test_a_mistake_gets_its_line_and_a_fix(lines, code, fix):
    (mistake,) = compiled(*lines).diagnostics
    assert (mistake.code, mistake.location.line) == (code, 4)
    assert fix in mistake.fix


@pytest.mark.parametrize("line", ["free: [target.tenant_id]", "unpinned: true"])
def test_free_and_unpinned_need_a_reason(line):
    assert [(each.code, each.location.line) for each in compiled(line, reason="").diagnostics] == [
        ("missing-reason", 4)
    ]
