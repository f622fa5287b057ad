import pytest

from adapter.model.capability import Condition
from adapter.model.diagnostic import Location
from adapter.policy.rules.conditions import matches


@pytest.mark.parametrize(
    ("param", "op", "value", "arguments", "asks"),
    [
        ("a", ">", 100, {"a": 100}, False),
        ("a", ">=", 100, {"a": 100.0}, True),
        ("a", "<", 0, {"a": 0}, False),
        ("a", "<=", 0, {"a": 0}, True),
        ("a", ">", 2**53, {"a": 2**53 + 1}, True),
        ("a", ">", 100, {}, True),
        ("a", ">", 100, {"a": None}, True),
        ("a", ">", 100, {"a": "5"}, True),
        ("a", ">", 100, {"a": True}, True),
        ("a", ">", 100, {"a": [5, 500]}, True),
        ("a", "==", 1, {"a": True}, False),
        ("a", "==", "x", {}, False),
        ("a", "==", "x", {"a": ["y", "x"]}, True),
        ("a", "==", ["x"], {"a": ["x"]}, True),
        ("a", "!=", "x", {"a": "x"}, False),
        ("a", "!=", "x", {}, True),
        ("a", "!=", "x", {"a": []}, True),
        ("a", "!=", "x", {"a": ["x", []]}, True),
        ("a", "!=", [], {"a": []}, False),
        ("a", "==", "x", {"a": []}, False),
        ("a", "in", ["x", "y"], {"a": "y"}, True),
        ("a", "in", ["x", "y"], {"a": ["z", "y"]}, True),
        ("a", "in", [1], {"a": "1"}, False),
        ("a", "contains", "x", {"a": ["x"]}, True),
        ("a", "contains", "x", {"a": "axb"}, True),
        ("a", "contains", "x", {"a": ["axb"]}, False),
        ("a", "contains", "x", {"a": 5}, True),
        ("a", "exists", None, {"a": None}, True),
        ("a", "exists", None, {}, False),
        ("a.b", ">", 1, {"a": {"b": 1}}, False),
        ("a.b", ">", 1, {"a": [{"b": 1}, {"b": 2}]}, True),
        ("a.b", ">", 1, {"a": [{"b": 1}, {}]}, True),
        ("a.b", ">", 1, {"a": []}, True),
        ("a.b", ">", 1, {"a.b": 1}, False),
        ("a.b", ">", 1, {"a.b": 1, "a": {"b": 2}}, True),
    ],
)
def test_condition_never_coerces_and_asks_in_doubt(param, op, value, arguments, asks):
    assert matches(Condition(param, op, value, Location("policy.yaml")), arguments) is asks
