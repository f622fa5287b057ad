"""How two rules compare, held against how each of them matches."""

from itertools import product

import pytest

from adapter.model.capability import Approval, Condition, Pin
from adapter.model.diagnostic import Location
from adapter.model.principal import Principal
from adapter.model.route import Audience
from adapter.model.values import Rate
from adapter.policy.rules import audience, conditions, pins, rates, returns

HERE = Location("policy.yaml")


def test_an_audience_is_within_another_exactly_when_it_admits_nobody_else():
    claims = [{}, {"level": (1,)}, {"level": (True,)}, {"level": (1, True)}]
    audiences = [Audience(frozenset(s), c, r) for s, c, r in product(["", "a", "ab"], claims, [None, 30])]
    tokens = product("stuvwxyz", ["", "a", "a b"], [1, True, 2])
    callers = [Principal.from_claims({"sub": sub, "scope": scope, "level": level}) for sub, scope, level in tokens]
    admitted = [{caller for caller in callers if audience.holds(each, caller)} for each in audiences]
    for (inner, few), (outer, many) in product(zip(audiences, admitted, strict=True), repeat=2):
        assert audience.within(inner, outer) == (few <= many), (inner, outer)


def test_an_approval_that_is_said_to_ask_whenever_another_does_so():
    written = [*product([">", ">=", "<", "<=", "==", "!="], [1, 2]), ("in", [1, 2]), ("exists", None)]
    every = [Condition("n", op, value, HERE) for op, value in written]
    calls = [{}, *({"n": value} for value in (0, 1, 1.5, 2, 3, "x", None, [], [1], [0, 3]))]
    certain = [
        (wide, narrow)
        for wide, narrow in product(every, repeat=2)
        if conditions.asks_whenever(Approval(HERE, when=(wide,)), Approval(HERE, when=(narrow,)))
    ]
    assert len(certain) > 2 * len(every)
    for (wide, narrow), call, namesakes, defaults in product(certain, calls, [[], [1], [3]], [[], [1], [3]]):
        asks = [conditions.matches(each, call, namesakes, defaults) for each in (wide, narrow)]
        assert asks != [False, True], (wide, narrow, call, namesakes, defaults)


@pytest.mark.parametrize(
    ("old", "new", "more", "only_burst"),
    [
        (Rate(10, 60), Rate(11, 60), True, False),
        (Rate(1, 1), Rate(60, 60), True, True),
        (Rate(60, 60), Rate(1, 1), False, False),
        (Rate(60, 60), Rate(2, 1), True, False),
    ],
)
def test_a_rate_permits_more_when_it_is_faster_or_allows_a_larger_burst(old, new, more, only_burst):
    assert (rates.permits_more(old, new), rates.only_bursts_more(old, new)) == (more, only_burst)


def test_a_pin_of_one_is_not_a_pin_of_true():
    assert pins.fill_alike(Pin("n", HERE, value=1), Pin("n", HERE, value=1.0))
    assert not pins.fill_alike(Pin("n", HERE, value=1), Pin("n", HERE, value=True))


def test_a_listed_path_covers_what_is_inside_it_and_no_longer_name():
    assert returns.is_under("owner.name", "owner")
    assert not returns.is_under("owner_id", "owner")


def test_exists_covers_an_equality_only_where_no_default_can_meet_it():
    exists, equals = (Approval(HERE, when=(Condition("n", op, 1, HERE),)) for op in ("exists", "=="))
    schemas = [{"n": {}}, {"n": {"default": 1}}, {"n": {}, "body": {"$ref": "#/$defs/Body"}}, {}]
    assert [conditions.asks_whenever(exists, equals, each) for each in schemas] == [True, False, False, False]
