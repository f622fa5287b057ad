"""Where and how a call is sent."""

import pytest

from tests.review.in_memory import between, compiled, directions, json_content, spec_of

TEXT = {"type": "string"}
ROUTE = {
    "grants": [{"to": "anyone", "source": "api", "allow": ["*"], "write": ["thing_set"]}],
    "approvers": {"scopes": ["lead"]},
}


def parameter(name, place="query", **schema):
    return {"name": name, "in": place, "required": place == "path", "schema": schema or TEXT}


def body(*needed, required=False, **fields):
    return json_content({"type": "object", "properties": fields, "required": list(needed)}) | {"required": required}


def tool(*parameters, content=None, path="/things", beside=(), **policy):
    operation = {"summary": "Set", "parameters": list(parameters)} | ({"requestBody": content} if content else {})
    paths = {other: {"put": {}} for other in beside} | {path: {"put": operation}}
    entry = {"name": "thing_set", "scope": "thing.write", "risk": "write", **policy}
    return compiled(spec_of(paths), {"operations": {f"PUT {path}": entry}}, ROUTE)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (tool(content=body(required=True, a=TEXT)), tool()),
        (
            tool(parameter("q"), content=body(a=TEXT)),
            tool(parameter("q") | {"required": True}, content=body(required=True, a=TEXT)),
        ),
    ],
)
def test_an_empty_body_that_comes_or_goes_is_another_request(old, new):
    assert "request-changed" in {change.kind for change in between(old, new)}


@pytest.mark.parametrize("new", [tool(), tool(content=body("a", required=True, a=TEXT))])
def test_an_optional_body_that_goes_or_gains_a_required_field_narrows(new):
    assert directions(tool(content=body(a=TEXT)), new) == {"narrows"}


def test_closing_an_open_body_with_a_read_only_field_narrows():
    content = body(a=TEXT, id={"readOnly": True})
    assert directions(tool(content=content, open=True), tool(content=content)) == {"narrows"}


def test_an_argument_that_moves_to_another_place_needs_review():
    assert directions(tool(parameter("a"), content=body(b=TEXT)), tool(content=body(a=TEXT, b=TEXT))) == {"review"}


def test_an_operation_that_leaves_the_spec_frees_its_path_for_a_sibling():
    old, new = (tool(parameter("id", "path"), path="/things/{id}", beside=each) for each in (["/things/all"], []))
    assert directions(old, new) == {"widens"}


FORCED = {"when": [{"param": "force", "op": "==", "value": True}]}


def flag(default):
    return {"type": "boolean", "default": default}


def test_a_default_that_no_longer_meets_a_condition_widens():
    asking, silent = (tool(parameter("force", **flag(each)), approval=FORCED) for each in (True, False))
    assert between(asking, silent)[0].message == (
        "desk no longer asks for approval of `thing_set` when `force` is left out; "
        "before, its default met `force == true`"
    )
    assert directions(silent, asking) == {"review"}


def test_removing_a_namesake_whose_default_met_a_condition_widens():
    old, new = (
        tool(*namesake, content=body(force=flag(False)), approval=FORCED)
        for namesake in ([parameter("Force", **flag(True))], [])
    )
    assert "widens" in directions(old, new)


def at(*variables, **policy):
    path = "/things/" + "/".join(f"{{{name}}}" for name in variables)
    return tool(*(parameter(name, "path") for name in variables), path=path, beside=["/things/all"], **policy)


def test_a_renamed_path_variable_is_one_change_for_review():
    old, new = (at(name, allow_slash=[name], sensitive=[name]) for name in ("id", "thing_id"))
    (change,) = between(old, new)
    assert change.direction == "review"
    assert change.message == "desk renames a path variable of `thing_set` from `id` to `thing_id`"


def test_a_pin_that_moves_with_its_name_to_another_part_of_the_path_widens():
    pin = {"org": {"claim": "tenant"}}
    assert "widens" in directions(at("org", "id", pin=pin), at("id", "org", pin=pin))
