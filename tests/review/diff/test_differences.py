from dataclasses import dataclass, replace

import pytest

from adapter.model.route import Audience
from adapter.review.diff.differences import Difference, Differences, differences_between
from adapter.review.diff.pair import LockPair
from adapter.review.diff.routes import diff_locks
from adapter.review.diff.rules.route import changed_route
from adapter.review.diff.rules.tool import ToolRules
from adapter.review.lock.file import split_lock
from adapter.review.lock.types import LockedGrant
from tests.review.in_memory import between, compiled, json_content, spec_of

PART = {"$ref": "#/components/schemas/Part"}


@dataclass(frozen=True, kw_only=True)
class DatedGrant(LockedGrant):
    until: str = ""


GRANT = DatedGrant(to=Audience(), source="api", allow=("*",), tools=())


def paths(old, new):
    return [difference.path for difference in differences_between(old, new)]


def things(*fields, longest=5, **entry):
    part = {"properties": {name: {"type": "string", "maxLength": longest} for name in (*"abcdefghijkl", *fields)}}
    body = json_content({"properties": {"part": PART, "tenant": {"type": "string"}}})
    operations = {"post": {"requestBody": body, "responses": {"200": json_content(PART)}}}
    spec = spec_of({"/things": operations, "/users": {"get": {}}}, {"Part": part})
    policy = {"operations": {"POST /things": {"name": "thing_create", "risk": "write", **entry}}}
    grant = {"to": "anyone", "source": "api", "allow": ["*"], "write": ["thing_create"]}
    return compiled(spec, policy, {"grants": [grant], "approvers": {"scopes": ["lead"]}}).lock


def judged(content, new):
    pair = LockPair(split_lock("desk", content), new)
    return pair, changed_route(pair, ToolRules())


def test_a_new_field_of_a_locked_type_is_found_with_no_new_code():
    dated = replace(GRANT, until="2030-01-31")
    assert list(differences_between((GRANT,), (dated,))) == [Difference((0, "until"), None, "2030-01-31")]
    assert (1, "until") in paths((GRANT,), (GRANT, dated))


@pytest.mark.parametrize(
    ("old", "new"), [({"a": 1}, {"a": True}), ({"a": None}, {}), ({"a": {}}, {}), ({"a": Audience()}, {"a": None})]
)
def test_values_that_only_look_alike_differ(old, new):
    assert paths(old, new) == paths(new, old) == [("a",)]
    assert paths(old, old) == []


def test_a_claim_covers_what_is_under_its_path_and_nothing_beside_it():
    differences = Differences(tuple(differences_between({}, {"a": {"b": {"c": 1}, "d": 2}, "e": 3})))
    differences.within("a").claim("b")
    assert [one.path for one in differences.unclaimed()] == [("a", "d"), ("e",)]


@pytest.mark.parametrize(
    "change",
    [
        {"pin": {"tenant": {"claim": "tenant"}}},
        {"approval": "always"},
        {"returns": "declared"},
        {"scope": "other.write"},
        {"timeout": "2s"},
        {"longest": 9},
    ],
)
def test_the_rules_claim_what_they_report(change):
    for old, new in ((things(), things(**change)), (things(**change), things())):
        pair, findings = judged(old.content, new)
        assert findings and pair.unclaimed() == []


def test_a_finding_in_a_shared_schema_claims_it():
    pair, findings = judged(things().content, things("z"))
    found = {(finding.kind, finding.fact.path) for finding in findings}
    assert found == {("argument-added", "part.z"), ("field-added", "z")}
    assert pair.unclaimed() == []


def test_what_no_rule_knows_stays_unclaimed_beside_other_findings():
    pin = {"tenant": {"claim": "tenant"}}
    old = things(pin=pin).content.replace(b"{claim: tenant,", b"{claim: tenant, novelty: 1,")
    old = old.replace(b"    allow:", b"    oddity: 2\n    allow:")
    pair, findings = judged(old, things(pin=pin, approval="always"))
    assert [finding.kind for finding in findings] == ["approval-tightened"]
    assert pair.unclaimed() == [
        Difference(("grants", 0, "oddity"), 2, None),
        Difference(("tools", "thing_create", "pins", "tenant", "novelty"), 1, None),
    ]


def test_an_entry_with_the_same_bytes_is_never_read():
    pair, _ = judged(things().content, things(timeout="2s"))
    assert [name for name, entry in pair.old.tools.items() if "value" in vars(entry)] == ["thing_create"]
    assert not any("value" in vars(entry) for entry in pair.old.definitions.values())


def test_what_no_rule_claims_is_named_for_review_beside_a_narrowing():
    pin = {"tenant": {"claim": "tenant"}}
    old = things(pin=pin).content.replace(b"{claim: tenant,", b"{claim: tenant, novelty: 1,")
    old = old.replace(b"    allow:", b"    oddity: 2\n    allow:")
    found = diff_locks({"desk": split_lock("desk", old)}, {"desk": things(pin=pin, approval="always")})
    assert [(change.direction, change.message) for change in found] == [
        ("review", "desk changes `grants.0.oddity` in its lock from `2` to nothing"),
        ("review", "desk changes `pins.tenant.novelty` of `thing_create` in its lock from `1` to nothing"),
        ("narrows", "desk now always asks for approval of `thing_create`; before, it never asked"),
    ]


def test_a_raised_risk_hides_no_move_to_another_scope():
    def listing(**entry):
        grant = {"to": "anyone", "source": "api", "allow": ["*"], "write": ["thing_list"] * ("risk" in entry)}
        policy = {"operations": {"GET /things": {"name": "thing_list", **entry}}}
        return compiled(spec_of({"/things": {"get": {}}}), policy, {"grants": [grant]})

    found = between(listing(scope="thing.read"), listing(scope="public.write", risk="write"))
    assert {"risk-raised", "scope-changed"} <= {change.kind for change in found}
