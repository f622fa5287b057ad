"""Edits that narrow in themselves, and let through something that was refused only as their side effect."""

from tests.review.in_memory import READ_ALL, between, compiled, directions, json_content, spec_of

TEXT = {"type": "string"}
ROUTE = {"grants": [READ_ALL["grants"][0] | {"write": ["thing_create"]}], "approvers": "anyone"}
WHEN_PAID = {"when": [{"param": "status", "op": "contains", "value": "paid"}]}


def tool(fields, parameter=None, **policy):
    operation = {"requestBody": json_content({"type": "object", "properties": fields})}
    operation["parameters"] = [parameter] if parameter else []
    entry = {"name": "thing_create", "risk": "write", **policy}
    return compiled(spec_of({"/things": {"post": operation}}), {"operations": {"POST /things": entry}}, ROUTE)


def test_omitting_a_name_that_a_nested_object_requires_widens():
    fields = {"owner": TEXT, "line": {"type": "object", "properties": {"owner": TEXT}, "required": ["owner"]}}
    (widening,) = [each for each in between(tool(fields), tool(fields, omit=["owner"])) if each.direction == "widens"]
    assert "`owner`" in widening.message
    del fields["line"]["required"]
    assert directions(tool(fields), tool(fields, omit=["owner"])) == {"narrows"}


def test_omitting_the_last_field_of_a_parameter_of_an_open_tool_widens():
    parameter = {"name": "filter", "in": "query", "schema": {"type": "object", "properties": {"debug": TEXT}}}
    for is_open, expected in ((True, {"widens", "narrows"}), (False, {"narrows"})):
        old, new = (tool({"note": TEXT}, parameter, open=is_open, omit=omit) for omit in ([], ["filter.debug"]))
        assert directions(old, new) == expected


def test_always_asking_is_for_review_where_a_condition_refused_other_spellings():
    for is_open, expected in ((True, {"review", "narrows"}), (False, {"narrows"})):
        old, new = (tool({"status": TEXT}, open=is_open, approval=approval) for approval in (WHEN_PAID, "always"))
        assert directions(old, new) == expected


def test_always_asking_is_for_review_where_a_condition_refused_a_comma_in_a_list():
    parameter = {"name": "status", "in": "query", "explode": False, "schema": {"type": "array", "items": TEXT}}
    old, new = (tool({"note": TEXT}, parameter, approval=approval) for approval in (WHEN_PAID, "always"))
    assert directions(old, new) == {"review", "narrows"}
