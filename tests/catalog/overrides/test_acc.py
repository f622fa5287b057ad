import pytest

from adapter.model.values import Rate
from tests.support.catalogs import catalog_of, json_body, only_tool, query

LARGE = {"param": "amount", "op": ">", "value": 100, "label": "A large refund"}
LOW, MEDIUM, HIGH = ({"risk": {"level": level}} for level in ("low", "medium", "high"))
READONLY = {"execution": {"readonly": True}}


def declared(key, entry=None, operation=None, **fields):
    declaration = {"version": 1, "enabled": True, "scope": "money.back", **fields}
    written = {"parameters": [query("amount", "number")], "x-agent-capability": declaration, **(operation or {})}
    catalog = catalog_of({key: written}, entry and f"operations:\n  {key}: {entry}")
    return only_tool(catalog), [diagnostic.code for diagnostic in catalog.diagnostics]


def test_a_declaration_is_laid_over_the_derived_values():
    tool, codes = declared(
        "POST /notes",
        operation={"summary": "Add a note"},
        approval={"when": [LARGE]},
        audit={"sensitive": True},
        execution={"timeout_ms": 1500, "rate_limit": {"count": 3, "window": "2m"}},
        guidance={
            "when_to_use": "After a call.",
            "returns": "Its id.",
            "examples": [{"amount": 1}],
            "context": ["crm"],
        },
        future_field=1,
    )
    assert (codes, tool.scope, tool.domain, tool.reason) == ([], "money.back", "money", "")
    assert [(c.param, c.op, c.value, c.label) for c in tool.approval.when] == [tuple(LARGE.values())]
    assert (tool.sensitive, tool.timeout, tool.rate_limit, tool.keywords) == (("*",), 1.5, Rate(3, 120), ("crm",))
    assert tool.description.splitlines() == [
        "Add a note",
        "When to use: After a call.",
        "Returns: Its id.",
        'Example arguments: {"amount": 1}',
    ]


@pytest.mark.parametrize(
    "key, fields, risk, loosened, codes",
    [
        ("GET /notes", {}, "read", False, []),
        ("GET /notes", HIGH, "dangerous", False, []),
        ("GET /notes", {"execution": {"readonly": False}}, "write", False, []),
        ("POST /search", {}, "write", False, []),
        ("POST /search", LOW, "read", False, []),
        ("POST /notes", LOW, "write", False, []),
        ("POST /notes", READONLY, "read", True, []),
        ("POST /notes", READONLY | MEDIUM, "write", False, []),
        ("POST /refunds", {}, "dangerous", False, []),
        ("POST /refunds", MEDIUM, "write", True, []),
        ("POST /refunds", READONLY, "dangerous", False, ["acc-not-followed"]),
        ("GET /auth.revoke", LOW, "dangerous", False, ["acc-not-followed"]),
        ("PUT /notes", READONLY, "write", False, ["acc-not-followed"]),
    ],
)
def test_a_declaration_lowers_a_risk_by_one_class_at_most_and_says_so(key, fields, risk, loosened, codes):
    tool, found = declared(key, **fields)
    assert (tool.risk, "lowers the risk" in tool.reason, found) == (risk, loosened, codes)


def test_approval_is_loosened_only_by_conditions_and_visibly():
    assert declared("POST /refunds", approval={"required": False, "when": []})[0].approval.always
    assert declared("POST /notes", approval={"required": True, "when": [LARGE]})[0].approval.always
    tool, _ = declared("POST /refunds", approval={"when": [LARGE]})
    assert not tool.approval.always
    assert "only on conditions" in tool.reason


def test_only_a_policy_lets_a_dangerous_call_be_retried():
    idempotent = {"execution": {"idempotent": True}}
    assert "allows retries" in declared("POST /notes", **idempotent)[0].reason
    assert not declared("POST /refunds", **idempotent)[0].idempotent
    assert not declared("POST /notes", "{risk: dangerous}", **idempotent)[0].idempotent
    assert declared("POST /refunds", "{idempotent: true}", **idempotent)[0].idempotent


@pytest.mark.parametrize(
    "fields, code",
    [
        ({"version": 2}, "acc-unsupported-version"),
        ({"version": True}, "acc-invalid-declaration"),
        ({"enabled": "yes"}, "acc-invalid-declaration"),
        ({"scope": "two words"}, "acc-invalid-declaration"),
        ({"scope": "order.read\n"}, "acc-invalid-declaration"),
        ({"risk": {"level": "critical"}}, "acc-invalid-declaration"),
        ({"risk": {"level": None}}, "acc-invalid-declaration"),
        ({"execution": {"timeout_ms": 0}}, "acc-invalid-declaration"),
        ({"approval": {"when": [LARGE | {"param": "total"}]}}, "acc-invalid-declaration"),
        ({"approval": {"when": [LARGE | {"value": "100"}]}}, "acc-invalid-declaration"),
    ],
)
def test_an_unusable_declaration_disables_its_operation(fields, code):
    tool, codes = declared("GET /notes", **fields)
    assert (tool.enabled, codes) == (False, [code])


def test_a_condition_names_an_input_as_the_spec_does():
    renamed = {"parameters": [query("page[size]", "integer")]}
    tool, _ = declared("GET /notes", operation=renamed, approval={"when": [LARGE | {"param": "page[size]"}]})
    assert tool.approval.when[0].param == "page_size"
    whole_body = {"parameters": [], "requestBody": json_body(id={}, amount={"type": "number"})}
    tool, _ = declared("PUT /notes/{id}", operation=whole_body, approval={"when": [LARGE]})
    assert tool.approval.when[0].param == "body.amount"


def test_a_condition_that_could_mean_two_inputs_is_refused():
    body = {"requestBody": json_body(amount={"type": "number"})}
    assert declared("POST /notes", operation=body, approval={"when": [LARGE]})[1] == ["acc-invalid-declaration"]


@pytest.mark.parametrize(
    "fields, entry",
    [
        (HIGH, "risk: write"),
        ({"approval": {"required": True}}, "approval: never"),
        ({"approval": {"when": [LARGE]}}, 'approval: {when: [{param: amount, op: ">", value: 900}]}'),
        ({"enabled": False}, "enabled: true"),
        ({"version": 2}, "enabled: true"),
    ],
)
def test_a_policy_needs_a_reason_to_loosen_a_declaration(fields, entry):
    assert "missing-reason" in declared("POST /notes", f"{{{entry}}}", **fields)[1]
    tool, codes = declared("POST /notes", f"{{{entry}, reason: Agreed.}}", **fields)
    assert (tool.enabled, codes) == (True, [])


def test_a_policy_that_changes_the_risk_keeps_the_declared_scope_and_the_stricter_approval():
    raised, _ = declared("POST /notes", "{risk: dangerous}", approval={"when": [LARGE]})
    assert (raised.scope, raised.approval.always) == ("money.back", True)
    lowered, _ = declared("POST /refunds", "{risk: write, reason: Drafts.}", approval={"required": True})
    assert lowered.approval.always


def test_a_declaration_does_not_enable_a_deprecated_operation():
    assert not declared("GET /notes", operation={"deprecated": True})[0].enabled
