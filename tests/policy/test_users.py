import re

import pytest

from adapter.project.load import load_project
from tests.support.catalogs import catalog_of, json_body
from tests.support.routes import route_of

ASSERTION = '{type: assertion, key: "${SHOP_TOKEN}", claims: [org, email, name, groups]}'


@pytest.fixture
def unpinned_shop(shop):
    shop.replace("policies/shop.yaml", "pin: {tenant_id: {claim: tenant}}\n", "")
    return shop


def support(project):
    return load_project(project.root).routes["support"]


def declare(project, claims):
    project.replace("adapter.yaml", "identity:", f"tenant_claims: {claims}\nidentity:")


def test_tenant_claims_are_the_pinned_and_the_copied_but_for_personal_ones_and_roles(shop):
    shop.replace("adapter.yaml", '{type: bearer, token: "${SHOP_TOKEN}"}', ASSERTION)
    shop.replace(
        "policies/shop.yaml", "name: employee_search\n", "name: employee_search\n    pin: {name: {claim: upn}}\n"
    )
    route = support(shop)
    assert (route.tenant_claims, route.caller_claims) == (("org", "tenant"), ("org", "tenant", "upn"))
    assert route.unpinned(route.tools["order_get"]) == ("org",)


@pytest.mark.parametrize(("written", "claims"), [("[org.id]", ("org.id",)), ("[]", ())])
def test_declared_tenant_claims_replace_the_derived_ones(shop, written, claims):
    declare(shop, written)
    route = support(shop)
    assert (route.tenant_claims, route.unpinned(route.tools["order_get"])) == (claims, claims)


def test_approvers_with_no_tenant_are_a_warning_until_one_tenant_is_declared(unpinned_shop):
    assert re.search(r"routes/support.yaml:\d+: warning no-tenant", unpinned_shop.run("lock").stderr)
    route = support(unpinned_shop)
    assert route.unpinned(route.tools["order_get"]) == ("*",)
    declare(unpinned_shop, "[]")
    assert "no-tenant" not in unpinned_shop.run("lock").stderr


@pytest.mark.parametrize(
    ("before", "line"),
    [
        ("identity:", "tenant_claims: tenant"),
        ("identity:", 'tenant_claims: ["${CLAIM}"]'),
        ("identity:", "tenant_claim: [tenant]"),
        ("    credential:", "    not_applied: [200]"),
        ("    credential:", "    not_applied: [5xx]"),
        ("    credential:", "    not_applied: 503"),
    ],
)
def test_a_mistake_in_a_key_about_tenants_or_statuses_gets_its_line_and_a_fix(shop, before, line):
    shop.replace("adapter.yaml", before, f"{line}\n{before}")
    number = shop.read("adapter.yaml").splitlines().index(line) + 1
    assert re.fullmatch(rf"adapter.yaml:{number}: .+\n  .+\n", shop.run("lock", status=1).stderr)


def test_a_pin_that_only_binds_a_nested_name_still_names_the_tenant():
    body = json_body(buyer={"type": "object", "properties": {"tenant_id": {"type": "string"}}})
    policy = "pin: {tenant_id: {claim: tenant}}\noperations: {POST /quotes: {name: quote_add}}"
    grant = {"to": "anyone", "source": "shop", "allow": ["*"], "write": ["quote_add"]}
    route = route_of({"grants": [grant]}, catalog_of({"POST /quotes": {"requestBody": body}}, policy))
    assert (route.tenant_claims, route.unpinned(route.tools["quote_add"])) == (("tenant",), ("tenant",))
