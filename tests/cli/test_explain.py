import json

SENIOR = ["--scope", "support refunds", "--claim", "groups=senior", "--claim", "tenant=acme"]


def test_decision_names_the_lines_that_made_it(shop):
    said = shop.run("explain", "support", "order_refund_apply", *SENIOR, "--args", '{"order_id": "7", "amount": 500}')
    assert said.stdout.splitlines()[2:] == [
        "support: approval",
        "  routes/support.yaml:8: granted to callers with scopes refunds, support and groups = senior or lead",
        "  policies/shop.yaml:23: amount > 100",
        "  policies/shop.yaml:1: tenant_id is pinned to the claim tenant",
        "  routes/support.yaml:18: decided by callers with groups = lead, never the requester",
        "  routes/support.yaml:18: an approver must have the requester's tenant",
        "  request: POST /orders/7/refunds?tenant_id=acme",
    ]


def test_refusal_says_which_condition_failed(shop):
    said = shop.run("explain", "support", "order_refund_apply", "--scope", "support").stdout
    assert "deny (unknown_tool)" in said
    assert "support.yaml:8: this grant does not hold: the token lacks scope refunds; claim groups is not senior" in said


def test_caller_without_arguments_learns_whether_the_tool_is_reachable(shop):
    said = shop.run("explain", "support", "order_refund_apply", *SENIOR).stdout
    assert "support: reachable" in said and "needs approval when amount > 100" in said


def test_without_a_caller_every_route_is_answered(shop):
    for words in (["order_get"], ["support", "order_get"]):
        routes = json.loads(shop.run("explain", *words, "--json").stdout)["routes"]
        assert {route["route"]: route["reachable"] for route in routes} == {"finance": True, "support": True}
    assert "routes/finance.yaml:6: denied" in shop.run("explain", "order_export").stdout


def test_unknown_names_get_a_suggestion(shop):
    assert 'did you mean "order_get"?' in shop.run("explain", "support", "order_gte", status=1).stderr
    assert 'did you mean "support"?' in shop.run("explain", "suport", "order_get", status=1).stderr
    assert "JSON object" in shop.run("explain", "support", "order_get", "--args", "[]", status=2).stderr
