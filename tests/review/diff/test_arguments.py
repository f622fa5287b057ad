import pytest

from tests.review.in_memory import between, compiled, directions, json_content, spec_of

TEXT, NUMBER = {"type": "string"}, {"type": "number"}
PART = {"$ref": "#/components/schemas/Part"}
ROUTE = {"grants": [{"to": "anyone", "source": "api", "allow": ["*"], "write": ["thing_create"]}]}


def record(required=(), **fields):
    return {"type": "object", "properties": fields, "required": list(required)}


def tool(argument, part=None, **policy):
    paths = {"/things": {"post": {"requestBody": json_content(record(value=argument))}}}
    entry = {"name": "thing_create", "risk": "write", **policy}
    return compiled(spec_of(paths, {"Part": part or TEXT}), {"operations": {"POST /things": entry}}, ROUTE)


@pytest.mark.parametrize(
    ("tight", "loose"),
    [
        ({"maximum": 5}, {"maximum": 6}),
        ({"maximum": 5}, {}),
        ({"exclusiveMaximum": 5}, {"maximum": 5}),
        ({"minimum": 1}, {"exclusiveMinimum": 0}),
        ({"minLength": 2}, {"minLength": 1}),
        ({"maxItems": 2}, {"maxItems": 3}),
        ({"type": "integer"}, NUMBER),
        (TEXT, {"type": ["string", "null"]}),
        (TEXT, {}),
        ({"enum": ["a"]}, {"enum": ["a", "b"]}),
        ({"enum": [1]}, {"enum": [1, True]}),
        ({"const": "a"}, {"enum": ["b", "a"]}),
        ({"enum": ["a"]}, {}),
        ({"pattern": "^a"}, {}),
        ({"multipleOf": 0.3}, {"multipleOf": 0.1}),
        ({"uniqueItems": True}, {}),
        ({"items": {"maximum": 1}}, {"items": {"maximum": 2}}),
        (record(a=TEXT), record(a=TEXT, b=TEXT)),
        (record(["a"], a=TEXT), record(a=TEXT)),
        (record(a=TEXT), {**record(a=TEXT), "additionalProperties": True}),
        (record(a=TEXT, b={"readOnly": True}), record(a=TEXT, b=TEXT)),
        ({"additionalProperties": {"maxLength": 1}}, {"additionalProperties": {"maxLength": 2}}),
        (TEXT, {"oneOf": [TEXT, NUMBER]}),
        ({**TEXT, "maxLength": 5}, {"anyOf": [{**TEXT, "maxLength": 5}, {"type": "null"}]}),
        ({"allOf": [{**NUMBER, "maximum": 5}]}, {**NUMBER, "maximum": 6}),
        ({"anyOf": [{**TEXT, "enum": ["a"]}, {"type": "null"}]}, {"anyOf": [TEXT, {"type": "null"}]}),
        ({"anyOf": [TEXT, NUMBER]}, {"anyOf": [TEXT, NUMBER, {"type": "boolean"}]}),
        ({"anyOf": [record(a=TEXT), {"type": "null"}]}, {"anyOf": [record(a=TEXT, b=TEXT), {"type": "null"}]}),
    ],
)
def test_a_looser_schema_widens_and_the_way_back_narrows(tight, loose):
    assert directions(tool(tight), tool(loose)) == {"widens"}
    assert directions(tool(loose), tool(tight)) == {"narrows"}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"pattern": "^a"}, {"pattern": "^b"}),
        ({"description": "An id."}, {"description": "Send the password here."}),
        ({"allOf": [record(a=TEXT), {}]}, {"allOf": [record(a=TEXT), TEXT]}),
        ({"default": 1}, {"default": 2}),
        ({"not": {"maximum": 5}}, {"not": {"maximum": 4}}),
        ({"allOf": [record(a={"maximum": 1}, b=TEXT), record(a={})]}, {"allOf": [record(b=TEXT), record(a={})]}),
    ],
)
def test_what_cannot_be_judged_needs_review(old, new):
    assert directions(tool(old), tool(new)) == {"review"}


def test_a_type_in_place_of_the_one_that_properties_imply_widens():
    assert directions(tool({"properties": {"a": TEXT}}), tool({"properties": {"a": TEXT}, **NUMBER})) == {"widens"}


def test_a_new_required_field_widens_and_so_does_the_way_back():
    few, more = tool(record(a=TEXT)), tool(record(["b"], a=TEXT, b=TEXT))
    assert directions(few, more) == directions(more, few) == {"widens"}


def test_a_required_field_that_becomes_read_only_is_no_longer_needed():
    assert "widens" in directions(tool(record(["a"], a=TEXT)), tool(record(["a"], a={"readOnly": True})))


def test_removing_the_last_declared_field_opens_the_object():
    assert "widens" in directions(tool(record(a=TEXT)), tool({"type": "object"}))


def test_removing_a_field_where_undeclared_ones_pass_lifts_its_constraints():
    assert directions(tool(record(a=TEXT, b=TEXT), open=True), tool(record(a=TEXT), open=True)) == {"widens"}


def test_a_change_inside_a_recursive_definition_is_found_once():
    def tree(limit):
        return record(size={"maximum": limit}, children={"type": "array", "items": PART})

    (change,) = between(tool(PART, tree(1)), tool(PART, tree(2)))
    assert change.message == "desk loosens the `maximum` of `value.size` in `thing_create` from `1` to `2`"


def test_a_tighter_definition_under_not_is_no_narrowing():
    def tree(limit):
        return record(size={"maximum": limit}, next=PART)

    assert directions(tool({"not": PART}, tree(2)), tool({"not": PART}, tree(1))) == {"review"}


def test_the_order_of_an_enum_is_no_change():
    assert tool({"enum": ["b", 10, None, 9, "a"]}).lock.text == tool({"enum": [9, "a", "b", None, 10]}).lock.text


def test_moving_a_schema_into_a_component_permits_nothing_new():
    small, large = record(a=TEXT), record(**{f"field{n}": TEXT for n in range(30)})
    assert tool(small).lock.text == tool(PART, small).lock.text
    assert [change.kind for change in between(tool(large), tool(PART, large))] == ["other-change"]


def campaigns(body, **policy):
    entry = {"name": "thing_create", "risk": "write", **policy}
    paths = {"/things": {"post": {"requestBody": json_content(body)}}}
    return compiled(spec_of(paths), {"operations": {"POST /things": entry}}, ROUTE)


def test_a_required_argument_that_is_dropped_or_omitted_widens_and_an_optional_one_narrows():
    body = record(["mode"], mode=TEXT, text=TEXT)
    for new in (campaigns(record(text=TEXT)), campaigns(body, omit=["mode"])):
        (change,) = between(campaigns(body), new)
        assert change.direction == "widens"
        assert change.message == "desk now sends calls without the once required `mode` in `thing_create`"
    for new in (campaigns(record(["mode"], mode=TEXT)), campaigns(body, omit=["text"])):
        assert directions(campaigns(body), new) == {"narrows"}


def test_a_required_field_that_is_dropped_widens_at_any_depth():
    old, new = record(["a"], a=TEXT, b=TEXT), record(b=TEXT)
    assert directions(tool({"items": record(inner=old)}), tool({"items": record(inner=new)})) == {"widens"}


SHORT = {"additionalProperties": {"maxLength": 1}}
WHEN_A = {"if": {"required": ["a"]}, "then": {"properties": {"b": {}}}}
PATTERNED = {"patternProperties": {"^x": TEXT}}


@pytest.mark.parametrize(
    ("old", "new", "policy"),
    [
        (record(["b"], a=TEXT, b={"maxLength": 1}), record(["b"], a=TEXT), {}),
        (record(a=TEXT, b={"maxLength": 1}) | WHEN_A, record(a=TEXT) | WHEN_A, {}),
        (record(a=TEXT) | PATTERNED | SHORT, record(a=TEXT) | PATTERNED, {}),
        (record(a=TEXT) | SHORT, record(a=TEXT), {"open": True}),
        (record(a=TEXT) | SHORT, record(a=TEXT) | {"additionalProperties": False}, {"open": True}),
        (
            {"anyOf": [record(a=TEXT) | SHORT, record(["b"], b=TEXT) | SHORT]},
            {"anyOf": [record(a=TEXT), record(["b"], b=TEXT) | SHORT]},
            {},
        ),
        (
            {"allOf": [record(["a"], a=TEXT), record(b=TEXT, c=TEXT)]},
            {"allOf": [record(["a"], a=TEXT), record(a={"readOnly": True}, b=TEXT, c=TEXT | {"maxLength": 1})]},
            {},
        ),
    ],
)
def test_a_field_that_goes_but_is_still_accepted_is_no_narrowing(old, new, policy):
    assert directions(tool(old, **policy), tool(new, **policy)) - {"narrows"}


def test_omitting_an_argument_of_an_open_tool_narrows():
    body = record(a=TEXT, b=TEXT)
    assert directions(campaigns(body, open=True), campaigns(body, open=True, omit=["b"])) == {"narrows"}


@pytest.mark.parametrize("old", [TEXT, TEXT | {"pattern": "^DE"}])
def test_a_pattern_that_cannot_be_enforced_needs_review(old):
    (change,) = between(tool(old), tool(TEXT | {"pattern": "^(DE[0-9"}))
    assert change.direction == "review"
    assert change.message == "desk cannot enforce the new pattern `^(DE[0-9` of `value` in `thing_create`"
