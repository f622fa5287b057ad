import pytest

from adapter.model.route import Audience
from adapter.policy.rules.approvers import may_approve
from adapter.policy.rules.audience import describe, holds
from adapter.policy.users import Caller
from tests.support.routes import principal, route_of


@pytest.mark.parametrize(
    ("name", "claims", "expected"),
    [
        ("groups", {"groups": ["a", "lead"]}, True),
        ("groups", {"groups": "lead"}, True),
        ("groups", {"groups": "not-lead"}, False),
        ("groups", {"groups": "lead other"}, False),
        ("groups", {"groups": {"lead": True}}, False),
        ("groups", {}, False),
        ("realm_access.roles", {"realm_access": {"roles": ["lead"]}}, True),
        ("https://example.com/roles", {"https://example.com/roles": ["lead"]}, True),
        ("https://example.com/app.roles", {"https://example.com/app": {"roles": ["lead"]}}, True),
    ],
)
def test_claim_holds_by_whole_value(name, claims, expected):
    assert holds(Audience(claims={name: ("lead",)}), principal(**claims)) is expected


@pytest.mark.parametrize(("wanted", "given"), [(True, 1), (1, True), (1, "1"), ("true", True)])
def test_claims_are_never_coerced(wanted, given):
    assert not holds(Audience(claims={"flag": (wanted,)}), principal(flag=given))


def test_scopes_come_from_scope_scp_and_permissions_together():
    assert holds(Audience(frozenset("abc")), principal(scope="a", scp=["b"], permissions=["c"]))
    assert not holds(Audience(frozenset("abc")), principal(scope="a b"))


def test_rollout_is_a_stable_share_that_only_grows():
    people = [principal(sub=f"user-{n}") for n in range(2000)]
    chosen = {share: {p.subject for p in people if holds(Audience(rollout=share), p)} for share in (0, 25, 50, 100)}
    assert (len(chosen[0]), len(chosen[100])) == (0, 2000)
    assert chosen[25] < chosen[50]
    # Exact, because a release that hashed differently would move people in and out of a live rollout.
    assert len(chosen[25]) == 485


def test_audience_reads_as_a_phrase():
    assert describe(Audience()) == "anyone"
    assert describe(Audience(frozenset({"a"}), {"g": ("x", "y")}, 25)) == "25% of callers with scope a and g = x or y"


@pytest.mark.parametrize(
    ("claims", "expected"),
    [
        ({}, True),
        ({"sub": "agent"}, False),
        ({"sub": "agent", "client_id": "another-app"}, False),
        ({"groups": ["senior"]}, False),
        ({"tenant": "globex"}, False),
        ({"tenant": None}, False),
    ],
)
def test_approver_matches_shares_the_tenant_and_is_not_the_requester(claims, expected):
    route, approver = route_of(), principal(**{"sub": "boss", "groups": ["lead"]} | claims)
    assert may_approve(route, approver, route.caller(principal()), route.tools["order_refund_apply"]) is expected


def test_another_tools_pin_of_the_subject_does_not_bar_every_approver():
    requester = Caller("", "agent", "", {"sub": "agent", "tenant": "acme"})
    route = route_of()
    assert may_approve(route, principal(sub="boss", groups=["lead"]), requester, route.tools["order_refund_apply"])


@pytest.mark.parametrize("tenant", [None, "", " ", ["acme"], {"id": "acme"}, True, 1.5])
def test_two_tokens_that_name_no_tenant_are_not_of_one_tenant(tenant):
    route = route_of()
    requester, approver = route.caller(principal(tenant=tenant)), principal(sub="boss", groups=["lead"], tenant=tenant)
    assert not may_approve(route, approver, requester, route.tools["memory_load"])
