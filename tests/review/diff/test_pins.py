import pytest

from tests.review.in_memory import between, compiled, directions, json_content, spec_of

TEXT = {"type": "string"}
MODE = {"type": "string", "enum": ["test", "dry"]}
LOOSER = {"type": "string", "enum": ["test", "dry", "live"]}
TENANT = {"tenant_id": {"claim": "tenant"}}
ROUTE = {
    "grants": [{"to": "anyone", "source": "api", "allow": ["*"], "write": ["thing_create"]}],
    "approvers": {"scopes": ["lead"]},
}


def record(*required, **fields):
    return {"type": "object", "properties": fields, "required": list(required)}


def tool(body, shared=None, **entry):
    """Every version of it is pinned to its tenant."""
    tenant = {"name": "tenant_id", "in": "query", "schema": TEXT}
    paths = {"/things": {"post": {"parameters": [tenant], "requestBody": json_content(body)}}}
    operations = {"POST /things": {"name": "thing_create", "risk": "write", **entry}}
    return compiled(spec_of(paths), {"pin": TENANT, **(shared or {}), "operations": operations}, ROUTE)


def found(old, new):
    return [(change.direction, change.message.removeprefix("desk ")) for change in between(old, new)]


@pytest.mark.parametrize("pin", [{"value": "dry"}, {"claim": "tenant"}])
@pytest.mark.parametrize("required", [[], ["mode"]])
def test_a_pin_of_what_a_caller_could_send_narrows(pin, required):
    body = record(*required, mode=MODE, text=TEXT)
    assert directions(tool(body), tool(body, pin={"mode": pin})) == {"narrows"}


@pytest.mark.parametrize("pin", [{"value": "live"}, {"claim": "tenant"}])
def test_a_pin_that_can_send_a_value_which_was_refused_widens(pin):
    ((direction, message),) = found(tool(record(mode=MODE)), tool(record(mode=LOOSER), pin={"mode": pin}))
    assert direction == "widens" and message.endswith("which sends a value that it did not accept before")


@pytest.mark.parametrize("pin", [{"value": "root"}, {"claim": "tenant"}])
def test_a_pin_of_an_argument_that_was_omitted_or_not_there_widens(pin):
    body = record(text=TEXT, sudo=TEXT)
    for old in (tool(body, omit=["sudo"]), tool(record(text=TEXT))):
        ((direction, message),) = found(old, tool(body, pin={"sudo": pin}))
        assert direction == "widens" and message.endswith("no caller could set it before")


def test_a_claim_that_must_fit_another_pattern_needs_review():
    old, new = (record(mode=TEXT | {"pattern": pattern}) for pattern in ("^a", "^b"))
    assert directions(tool(old), tool(new, pin={"mode": {"claim": "tenant"}})) == {"review"}


def test_a_pinned_object_that_holds_another_tenant_widens():
    body = record(target=record(tenant_id=TEXT), text=TEXT)
    assert "widens" in directions(tool(body), tool(body, pin={"target": {"value": {"tenant_id": "globex"}}}))


def test_a_pin_of_a_filter_that_another_pin_held_widens():
    declared = [{"name": name, "in": "query", "schema": TEXT} for name in ("tenantId", "filter[tenant_id]")]
    spec, pins = spec_of({"/things": {"get": {"parameters": declared}}}), {"tenantId": {"claim": "tenant"}}
    old, new = (compiled(spec, {"pin": pins | more}) for more in ({}, {"filter_tenant_id": {"value": "globex"}}))
    assert "widens" in directions(old, new)


def test_a_pin_that_takes_another_value_widens():
    old, new = (tool(record(mode=LOOSER), pin={"mode": {"value": value}}) for value in ("dry", "live"))
    assert found(old, new) == [("widens", "now pins `mode` in `thing_create` to `live`; before, to `dry`")]


SHARE = record(target=record("tenant_id", tenant_id=TEXT, role=MODE, name=TEXT), text=TEXT)


def elsewhere(body, **shared):
    """The source's pins and omissions, which name only another operation's arguments."""
    declared = [{"name": name, "in": "query", "schema": TEXT} for name in ("tenant_id", "role")]
    paths = {"/things": {"post": {"requestBody": json_content(body)}}, "/other": {"put": {"parameters": declared}}}
    operations = {"POST /things": {"name": "thing_create", "risk": "write"}}
    # This keeps the route's tenant claim the same, whatever is shared.
    paths["/orgs"] = {"get": {"parameters": [{"name": "org", "in": "query", "schema": TEXT}]}}
    operations["GET /orgs"] = {"pin": {"org": {"claim": "tenant"}}}
    return compiled(spec_of(paths), {**shared, "operations": operations}, ROUTE)


def test_a_free_path_widens_with_its_reason():
    freed = tool(SHARE, free=["target.tenant_id"], reason="Shares cross tenants.")
    message = "now frees `target.tenant_id` in `thing_create` from its pins and omissions"
    assert found(tool(SHARE), freed) == [("widens", f"{message} (reason: `Shares cross tenants.`)")]
    assert directions(freed, tool(SHARE)) == {"narrows"}


@pytest.mark.parametrize("held", [{"pin": TENANT}, {"omit": ["role"]}])
def test_a_nested_name_that_is_no_longer_held_widens(held):
    assert directions(elsewhere(SHARE, **held), elsewhere(SHARE)) == {"widens"}
    assert directions(elsewhere(SHARE), elsewhere(SHARE, **held)) == {"narrows"}


def test_a_nested_name_that_is_held_to_another_claim_widens():
    other = {"tenant_id": {"claim": "sub"}}
    assert directions(elsewhere(SHARE, pin=TENANT), elsewhere(SHARE, pin=other)) == {"widens"}


@pytest.mark.parametrize("held", [{"pin": TENANT}, {"omit": ["role"]}])
def test_removing_the_last_place_for_a_held_name_narrows(held):
    assert directions(elsewhere(SHARE, **held), elsewhere(record(text=TEXT), **held)) == {"narrows"}


def test_a_dotted_pin_that_beats_the_tenants_widens():
    assert "widens" in directions(tool(SHARE), tool(SHARE, pin={"target.tenant_id": {"value": "globex"}}))


@pytest.mark.parametrize("target", [record("role", role=MODE), {"allOf": [record(role=MODE), record(name=TEXT)]}])
def test_a_dotted_pin_of_a_value_that_was_accepted_narrows(target):
    body = record("target", target=target)
    assert directions(tool(body), tool(body, pin={"target.role": {"value": "dry"}})) == {"narrows"}


def test_a_looser_schema_under_a_dotted_pin_lets_more_claims_fit():
    old, new = (tool(record(target=record(role=role)), pin={"target.role": {"claim": "role"}}) for role in (MODE, TEXT))
    assert (directions(old, new), directions(new, old)) == ({"widens"}, {"narrows"})


def test_a_dotted_omission_narrows_unless_the_field_was_required():
    body = record(target=record("name", role=MODE, name=TEXT))
    assert directions(tool(body), tool(body, omit=["target.role"])) == {"narrows"}
    assert "widens" in directions(tool(body), tool(body, omit=["target.name"]))


@pytest.mark.parametrize("body", [record("Role", Role=TEXT, text=TEXT), record(target=record("role", role=TEXT))])
def test_omitting_a_name_that_is_required_in_another_place_or_spelling_widens(body):
    assert "widens" in directions(elsewhere(body), elsewhere(body, omit=["role"]))


def test_a_pin_that_lets_a_list_stand_for_a_tenant_before_approvers_needs_review():
    body = record(tags={"type": "array", "items": TEXT}, name=TEXT)
    old, listed, named = (
        tool(body, approval="always", pin={name: {"claim": "org"} for name in pinned})
        for pinned in ([], ["tags"], ["name"])
    )
    assert "constraint-changed" in {change.kind for change in between(old, listed)}
    assert {change.kind for change in between(old, named)} == {"pin-added", "tenant-added"}


@pytest.mark.parametrize("pin", [{"value": "me"}, {"claim": "tenant"}])
def test_a_pin_of_a_read_only_field_widens(pin):
    body = record(lines={"type": "array", "items": record(owner=TEXT | {"readOnly": True}, name=TEXT)})
    assert "widens" in directions(tool(body), tool(body, pin={"lines.owner": pin}))
