"""A condition judges what the API may take its argument to be."""

import pytest

from tests.support.one_tool import OneTool
from tests.support.specs import TEXT, WHOLE, array, content, parameter, record

OK, ASKS = "Allow", "NeedsApproval"
ON = {"type": "boolean", "default": True}


def asking(param, op, value, *parameters, **options):
    return OneTool(*parameters, approval={"when": [{"param": param, "op": op, "value": value}]}, **options)


@pytest.mark.parametrize("param", ["amount", "body.amount"])
def test_a_condition_covers_a_namesake_in_any_place_and_spelling(param):
    body = content(record(amount=WHOLE, fee=record(amount=WHOLE)))
    tool = asking(param, ">", 100, parameter("amount", schema=WHOLE), parameter("Amount", "header", WHOLE), body=body)
    small = {"amount": 1, "body": {"amount": 1, "fee": {"amount": 500}}}
    changes = [{}, {"amount": 500}, {"body": {"amount": 500}}, {"Amount": 500}]
    assert [tool.outcome(small | change) for change in changes] == [OK, ASKS, ASKS, ASKS]


def test_an_absent_namesake_does_not_ask_but_the_absent_argument_does():
    tool = asking("body.amount", ">", 100, parameter("amount", schema=WHOLE), body=content(record(amount=WHOLE)))
    assert [tool.outcome(call) for call in ({"body": {"amount": 1}}, {"amount": 1})] == [OK, ASKS]


def test_a_namesake_in_a_joined_list_cannot_hide_an_item():
    roles = parameter("Roles", schema=array(TEXT), explode=False)
    tool = asking("roles", "contains", "admin", roles, body=content(record(roles=array(TEXT))))
    assert tool.outcome({"Roles": ["user,admin"]}) == "invalid_arguments"


@pytest.mark.parametrize(
    ("schema", "call", "outcome"),
    [
        (record(all=ON), {"to": {"all": False}}, OK),
        (record(all=ON), {"to": {}}, ASKS),
        (record(all=ON), {"to": {"all": None}}, ASKS),
        (record(all=ON), {}, ASKS),
        (record(all=ON | {"default": False}), {}, OK),
        (record(all={"type": "boolean"}) | {"default": {"all": True}}, {}, ASKS),
        (array(record(all=ON)), {"to": [{"all": False}, {}]}, ASKS),
        (array(record(all=ON)), {}, OK),
    ],
)
def test_an_absent_argument_asks_when_its_default_meets_the_condition(schema, call, outcome):
    assert asking("to.all", "==", True, body=content(record(to=schema))).outcome(call) == outcome


def test_a_list_that_a_query_cannot_carry_is_judged_as_its_default():
    tool = asking("roles", "contains", "admin", parameter("roles", schema=array(TEXT) | {"default": ["admin"]}))
    assert [tool.outcome({"roles": roles}) for roles in (["user"], [])] == [OK, ASKS]


def test_a_harmless_default_does_not_excuse_an_absent_argument():
    assert asking("n", ">", 100, parameter("n", schema=WHOLE | {"default": 1})).outcome({}) == ASKS


def test_a_default_is_not_given():
    tool = asking("all", "exists", True, parameter("all", schema=ON))
    assert [tool.outcome(call) for call in ({}, {"all": False})] == [OK, ASKS]


def test_the_default_of_a_namesake_asks_unless_no_caller_could_change_it():
    declared, body = parameter("ALL", schema=ON), content(record(all={"type": "boolean"}))
    assert asking("all", "==", True, declared, body=body).outcome({}) == ASKS
    assert asking("all", "==", True, declared, body=body, omit=["ALL"]).outcome({}) == OK


@pytest.mark.parametrize(
    ("own", "op", "value", "other", "met", "unmet"),
    [
        ({"type": "boolean"}, "==", True, TEXT, "True", "false"),
        (WHOLE, "in", [3], TEXT, "3", "4"),
        (TEXT, "==", "3", WHOLE, 3, 4),
    ],
)
def test_a_namesake_of_another_type_is_judged_by_what_it_spells(own, op, value, other, met, unmet):
    tool = asking("level", op, value, parameter("Level", "header", other), body=content(record(level=own)))
    assert [tool.outcome({"Level": each}) for each in (met, unmet)] == [ASKS, OK]
