"""Pull requests that look like narrowings and are not.

The first eight are reconstructions of the three kinds that release 2b64992 called `narrows`.
"""

import json

import pytest

from tests.oracle.judge import changes, gain, verdict
from tests.oracle.projects import POLICY, ROUTE, SETTINGS, bare_project, content, operations, schema_in
from tests.oracle.version import Version

LIST, REFUND = "GET /orders", "POST /tenants/{tenant_id}/refunds"
TEXT = {"type": "string"}


def project():
    """Only `order_list` is pinned, and that makes `tenant` the claim that a refund's approver must share."""
    query = {
        "tenant_id": TEXT,
        "owner": TEXT,
        "status": TEXT | {"enum": ["open", "paid"]},
        "shelf": TEXT,
    }
    listing = [{"name": name, "in": "query", "required": name == "owner", "schema": query[name]} for name in query]
    target = {"type": "object", "properties": {"owner": TEXT, "status": TEXT}, "required": ["owner"]}
    body = {"type": "object", "properties": {"amount": {"type": "integer"}, "target": target}}
    in_path = {"name": "tenant_id", "in": "path", "required": True, "schema": TEXT}
    responses = {"200": {"description": "", **content({"type": "object", "properties": {"id": TEXT, "iban": TEXT}})}}
    files = bare_project(
        {
            LIST: {"parameters": listing, "responses": responses},
            REFUND: {"parameters": [in_path], "requestBody": content(body), "responses": responses},
        }
    )
    entry(files, LIST).update(pin={"tenant_id": {"claim": "tenant"}}, omit=["shelf"], returns=["id"])
    return json.loads(json.dumps(files))


def entry(files, key):
    return files[POLICY]["operations"][key]


def parameters(files):
    return {each["name"]: each for each in operations(files)[LIST]["parameters"]}


def required_argument_is_removed_from_the_spec(files):
    operations(files)[LIST]["parameters"].remove(parameters(files)["owner"])


def required_argument_is_omitted(files):
    entry(files, LIST)["omit"].append("owner")


def required_nested_field_is_removed(files):
    target = schema_in(operations(files)[REFUND]["requestBody"])["properties"]["target"]
    del target["properties"]["owner"], target["required"]


def constant_outside_the_old_enum_is_pinned(files):
    parameters(files)["status"]["schema"]["enum"].append("void")
    entry(files, LIST)["pin"]["status"] = {"value": "void"}


def claim_outside_the_old_enum_is_pinned(files):
    del parameters(files)["status"]["schema"]["enum"]
    entry(files, LIST)["pin"]["status"] = {"claim": "region"}


def omitted_argument_is_pinned_to_a_claim(files):
    del entry(files, LIST)["omit"]
    entry(files, LIST)["pin"]["shelf"] = {"claim": "region"}


def last_pinned_tool_is_denied(files):
    files[ROUTE]["deny"] = ["order_list"]


def last_pinned_tool_is_disabled(files):
    entry(files, LIST)["enabled"] = False


def status_is_taken_as_not_applied(files):
    files[SETTINGS]["sources"]["shop"]["not_applied"] = [429, 503]


def write_becomes_idempotent(files):
    entry(files, REFUND)["idempotent"] = True


def field_is_returned(files):
    entry(files, LIST)["returns"].append("iban")


def approval_gets_a_condition(files):
    entry(files, REFUND)["approval"] = {"when": [{"param": "amount", "op": ">", "value": 100}]}


def value_of_the_old_enum_is_pinned(files):
    entry(files, LIST)["pin"]["status"] = {"value": "paid"}


def free_text_is_pinned_to_a_claim(files):
    entry(files, LIST)["pin"]["owner"] = {"claim": "sub"}


def optional_argument_is_omitted(files):
    entry(files, LIST)["omit"].append("status")


def versions(edit, folder):
    edit(files := project())
    return Version(project(), folder), Version(files, folder)


@pytest.mark.parametrize(
    ("edit", "gained"),
    [
        (required_argument_is_removed_from_the_spec, "GET /orders?tenant_id=acme "),
        (required_argument_is_omitted, "GET /orders?tenant_id=acme "),
        (required_nested_field_is_removed, '"target":{}'),
        (constant_outside_the_old_enum_is_pinned, "status=void"),
        (claim_outside_the_old_enum_is_pinned, "status=eu"),
        (omitted_argument_is_pinned_to_a_claim, "shelf=eu"),
        (last_pinned_tool_is_denied, "released by {'sub': 'lead', 'tenant': 'globex'}"),
        (last_pinned_tool_is_disabled, "released by {'sub': 'lead', 'tenant': 'globex'}"),
        (status_is_taken_as_not_applied, "again under its key and approval after 503"),
        (write_becomes_idempotent, "retried after 503"),
        (field_is_returned, "read /iban"),
        (approval_gets_a_condition, "send it without approval"),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_the_oracle_sees_a_widening_and_the_diff_reports_it(edit, gained, tmp_path):
    old, new = versions(edit, tmp_path)
    witness = gain(old, new)
    assert gained in "\n".join([str(witness), *witness.rights])
    assert verdict(changes(old, new)) == "widens"


@pytest.mark.parametrize(
    "edit", [value_of_the_old_enum_is_pinned, free_text_is_pinned_to_a_claim, optional_argument_is_omitted]
)
def test_what_the_caller_could_have_sent_anyway_is_no_widening(edit, tmp_path):
    old, new = versions(edit, tmp_path)
    assert gain(old, new) is None
    assert gain(new, old)
    assert verdict(changes(old, new)) == "narrows"
