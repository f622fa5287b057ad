"""`pin` and `omit` of a field inside an argument."""

import json

import pytest

from tests.support.one_tool import BY_TENANT, OneTool
from tests.support.specs import TEXT, WHOLE, array, content, parameter, record, ref

OK, REFUSED = "Allow", "invalid_arguments"
CART = record(sku=TEXT, channel=TEXT, discount=WHOLE)
RULES = {"pin": {"cart.channel": {"value": "bot"}}, "omit": ["cart.discount"]}


@pytest.mark.parametrize("rules", [RULES, {"shared": RULES}], ids=["own", "source"])
def test_a_dotted_pin_is_filled_and_a_dotted_omission_refused_at_that_path_alone(rules):
    tool = OneTool(body=content(record(cart=ref("Cart"), old=ref("Cart"))), schemas={"Cart": CART}, **rules)
    old = {"old": {"channel": "web", "discount": 1}}
    assert tool.body({"cart": {"sku": "a"}} | old) == {"cart": {"sku": "a", "channel": "bot"}} | old
    assert tool.outcome({"cart": {"channel": "web"}}) == tool.outcome({"cart": {"discount": 9}}) == REFUSED
    shown = tool.tool.shown_schema["properties"]
    assert (list(shown["cart"]["properties"]), len(shown["old"]["properties"])) == (["sku"], 3)


def test_a_dotted_path_binds_in_any_spelling():
    tool = OneTool(parameter("cart[discount]"), body=content(record(cart=CART)), open=True, **RULES)
    for call in (
        {"cart": {"Channel": "a"}},
        {"cart.channel": "a"},
        {"Cart": [{"discount": 1}]},
        {"cart_discount": "1"},
    ):
        assert tool.outcome(call) == REFUSED


def test_leaving_the_parent_out_does_not_leave_the_pin_out():
    tool = OneTool(body=content(record(cart=CART), required=False), **RULES)
    assert tool.body({}) == tool.body({"cart": None}) == {"cart": {"channel": "bot"}}
    nullable = OneTool(body=content(record(cart={"anyOf": [CART, {"type": "null"}]})), **RULES)
    assert nullable.outcome({"cart": None}) == REFUSED
    needing = OneTool(body=content(record(cart=CART | {"required": ["sku", "channel"]})), **RULES)
    assert (needing.tool.shown_schema["required"], needing.outcome({})) == (["cart"], REFUSED)


def test_a_pin_through_a_list_is_in_every_item_and_needs_one():
    tool = OneTool(body=content(record(cart=array(CART))), **RULES)
    assert tool.body({"cart": [{}, {"sku": "a"}]}) == {"cart": [{"channel": "bot"}, {"channel": "bot", "sku": "a"}]}
    assert tool.outcome({}) == tool.outcome({"cart": []}) == REFUSED


def test_an_object_that_loses_its_only_field_takes_no_others():
    tool = OneTool(body=content(record("owner", owner=record("org", org=TEXT))), pin={"owner.org": BY_TENANT})
    assert (tool.body({}), tool.outcome({"owner": {"role": "a"}})) == ({"owner": {"org": "acme"}}, REFUSED)
    assert [tool.outcome({}, tenant=claim) for claim in (None, 7, ["acme"])] == ["forbidden"] * 3


def test_a_field_of_the_body_is_told_apart_from_the_parameter_of_its_name():
    body = content(record("id", id=TEXT, cart=CART))
    tool = OneTool(parameter("id", "path"), path="/t/{id}", body=body, omit=["body.id"], shared=RULES)
    assert tool.body({"id": "1", "body": {}}) == {"cart": {"channel": "bot"}}
    assert tool.outcome({"id": "1", "body": {"id": "2"}}) == REFUSED


def test_a_pin_inside_a_parameter_is_sent_once():
    deep = OneTool(parameter("cart", schema=CART, style="deepObject"), **RULES)
    assert deep.decide({}).call.request.target == "/things?cart%5Bchannel%5D=bot"
    spread = OneTool(parameter("cart", schema=CART), parameter("more", schema={}), **RULES)
    assert spread.decide({}).call.request.target == "/things?channel=bot"
    assert spread.outcome({"more": {"channel": "web"}}) == REFUSED


def test_a_dotted_pin_beats_the_sources_pin_of_that_name():
    body = content(record(target=record("tenant_id", tenant_id=TEXT)))
    tool = OneTool(body=body, shared={"pin": {"tenant_id": BY_TENANT}}, pin={"target.tenant_id": {"value": "house"}})
    assert tool.body({"target": {}}) == {"target": {"tenant_id": "house"}}


@pytest.mark.parametrize(
    ("step", "outcome"),
    [
        ({"op": "add", "path": "/cart/sku", "value": "a"}, OK),
        ({"op": "replace", "path": "/cart", "value": {"channel": "bot"}}, OK),
        ({"op": "remove", "path": "/car"}, OK),
        ({"op": "replace", "path": "/cart", "value": {"sku": "a"}}, REFUSED),
        ({"op": "replace", "path": "/cart", "value": {"channel": "bot", "discount": 9}}, REFUSED),
        ({"op": "add", "path": "/cart/0/discount", "value": 9}, REFUSED),
        ({"op": "remove", "path": "/cart"}, REFUSED),
        ({"op": "move", "from": "/draft", "path": "/cart"}, REFUSED),
    ],
)
def test_a_patch_of_a_parent_keeps_what_is_pinned_inside_it(step, outcome):
    tool = OneTool(body=content(record(cart=CART, steps=array({"type": "object"}))), **RULES)
    assert tool.outcome({"steps": [step]}) == outcome


def test_a_merge_patch_cannot_remove_the_parent_of_an_omitted_path():
    tool = OneTool(body=content(record(cart=CART), "application/merge-patch+json"), omit=["cart.discount"])
    assert [tool.outcome({"cart": value}) for value in ({"sku": None}, None)] == [OK, REFUSED]


def test_a_call_holds_its_nested_pins_and_a_condition_sees_them():
    when = {"when": [{"param": "owner.org", "op": "==", "value": "acme"}]}
    tool = OneTool(body=content(record(owner=record(org=TEXT, a=TEXT))), pin={"owner.org": BY_TENANT}, approval=when)
    call = tool.decide({"owner": {"a": "b"}}).call
    assert (call.arguments, call.pins) == ({"owner": {"a": "b"}}, {"owner.org": "acme"})
    assert call.values == json.loads(call.request.body) == {"owner": {"a": "b", "org": "acme"}}
    assert [tool.outcome({}, tenant=tenant) for tenant in ("acme", "globex")] == ["NeedsApproval", OK]
