import pytest

from adapter.model.values import Rate
from tests.support.catalogs import catalog_of, json_body, json_response, query

REFUND = "POST /orders/{id}/refunds"
LINES = {"type": "array", "items": {"type": "object", "properties": {"price": {"type": "number"}}}}
ORDER = {"type": "object", "properties": {"id": {}, "customer": {"type": "object", "properties": {"name": {}}}}}
SHOP = {
    REFUND: {
        "parameters": [query("tenant_id", required=True), query("trace")],
        "requestBody": json_body(
            amount={"type": "integer"},
            channel={"type": "string", "enum": ["web", "phone"]},
            note={"type": "string"},
            tags={"type": "array", "items": {"type": "string"}},
            lines=LINES,
            extra={},
        ),
        "responses": json_response(ORDER),
    },
    "GET /orders": {"deprecated": True},
    "POST /tickets": {},
}


def compiled(entry, top=""):
    catalog = catalog_of(SHOP, f"{top}\noperations:\n  {REFUND}:\n    {entry}\n")
    return next(tool for tool in catalog.capabilities.values() if tool.operation.key == REFUND), catalog.diagnostics


def when(condition):
    return f"{{reason: Small., approval: {{when: [{{{condition}}}]}}}}"


def test_an_entry_overrides_what_was_derived():
    tool, diagnostics = compiled(
        "{name: refund, scope: money.out, description: Pay back., keywords: [退款], examples: [give it back],"
        " priority: 3, returns: [id, customer.name], sensitive: [lines.price], allow_slash: [id], open: true,"
        " timeout: 2s, rate_limit: 5/minute, idempotent: true, exposure: system}"
    )
    assert not diagnostics
    assert (tool.name, tool.scope, tool.domain, tool.description) == ("refund", "money.out", "money", "Pay back.")
    assert (tool.keywords, tool.examples, tool.priority) == (("退款",), ("give it back",), 3)
    assert (tool.returns, tool.sensitive, tool.allow_slash) == (("customer.name", "id"), ("lines.price",), ("id",))
    assert (tool.open, tool.timeout, tool.rate_limit, tool.idempotent) == (True, 2, Rate(5, 60), True)
    assert (tool.exposure, str(tool.location)) == ("system", "policies/shop.yaml:3")


def test_scope_and_approval_follow_a_changed_risk():
    policy = f"operations: {{POST /tickets: {{risk: dangerous}}, '{REFUND}': {{risk: write, reason: Drafts only.}}}}"
    tools = catalog_of(SHOP, policy).capabilities
    raised, lowered = tools["ticket_create"], tools["order_refund_create"]
    assert (raised.scope, raised.approval.always, raised.derived_risk) == ("ticket.dangerous", True, "write")
    assert (lowered.scope, lowered.approval.can_ask, lowered.reason) == ("order.write", False, "Drafts only.")


def test_a_deprecated_operation_is_disabled_until_a_policy_enables_it():
    assert not catalog_of(SHOP).capabilities["order_list"].enabled
    assert catalog_of(SHOP, "operations: {GET /orders: {enabled: true}}").capabilities["order_list"].enabled


def test_pinned_and_omitted_arguments_leave_the_schema():
    top = "pin: {tenant_id: {claim: tenant}}\nomit: [trace]\nreturns: declared"
    tool, diagnostics = compiled("{pin: {channel: {value: web}}, omit: [note]}", top)
    assert not diagnostics
    assert sorted(tool.schema["properties"]) == ["amount", "extra", "id", "lines", "tags"]
    assert [(pin.argument, pin.claim, pin.value) for pin in tool.pins] == [
        ("channel", None, "web"),
        ("tenant_id", "tenant", None),
    ]
    assert (tool.omitted, tool.unpinned, tool.returns) == (("note", "trace"), (), "declared")
    assert catalog_of(SHOP, top).capabilities["ticket_create"].unpinned == ("tenant_id",)


def test_an_operations_own_pin_beats_the_sources_omit():
    tool, diagnostics = compiled("{pin: {trace: {claim: sub}}}", "omit: [trace]")
    assert (diagnostics, tool.omitted, [pin.argument for pin in tool.pins]) == ((), (), ["trace"])


def test_a_pin_binds_every_parameter_of_its_name():
    operation = {"parameters": [query("tenant")]}
    (tool,) = catalog_of({"PUT /tenants/{tenant}": operation}, "pin: {tenant: {claim: org}}").capabilities.values()
    assert [(pin.argument, pin.claim) for pin in tool.pins] == [("tenant", "org"), ("tenant_query", "org")]


def test_a_field_of_the_body_with_a_parameters_name_is_masked_with_it_and_needs_no_second_condition():
    body = json_body(amount={"type": "number"})
    operations = {"POST /notes": {"parameters": [query("amount", "number")], "requestBody": body}}
    entry = '{sensitive: [amount], approval: {when: [{param: amount, op: ">", value: 1}]}}'
    catalog = catalog_of(operations, f"operations:\n  POST /notes: {entry}")
    assert catalog.capabilities["note_create"].sensitive == ("amount", "body.amount")
    assert catalog.diagnostics == ()


@pytest.mark.parametrize(
    "condition",
    [
        'param: amount, op: ">", value: 99.5',
        'param: lines.price, op: ">=", value: 10',
        "param: channel, op: in, value: [web]",
        "param: tags, op: contains, value: vip",
        "param: note, op: contains, value: urgent",
        'param: note, op: "!=", value: null',
        "param: note, op: exists",
        'param: extra, op: "==", value: true',
        'param: tenant_id, op: "==", value: acme',
    ],
)
def test_a_well_typed_condition_compiles(condition):
    tool, diagnostics = compiled(when(condition), "pin: {tenant_id: {claim: tenant}}")
    assert (diagnostics, tool.approval.always, len(tool.approval.when)) == ((), False, 1)


@pytest.mark.parametrize(
    "top, entry, code, words",
    [
        ("", "risk: read", "missing-reason", "from dangerous"),
        ("", "approval: never", "missing-reason", "less approval"),
        ("", "approval: {when: [{param: note, op: exists}]}", "missing-reason", "less approval"),
        ("", "{reason: None., approval: {when: []}}", "empty-value", "approval: never"),
        ("", when('param: amonut, op: ">", value: 1'), "unknown-argument", 'did you mean "amount"'),
        ("", when('param: lines.prize, op: ">", value: 1'), "unknown-argument", 'did you mean "lines.price"'),
        ("", when('param: amount, op: ">", value: "100"'), "bad-condition", "unquoted"),
        ("", when('param: amount, op: ">", value: true'), "bad-condition", "compares numbers"),
        ("", when('param: note, op: ">", value: 1'), "bad-condition", "is a string"),
        ("", when('param: extra, op: ">", value: 1'), "bad-condition", "no declared type"),
        ("", when('param: amount, op: "=="'), "bad-condition", "needs a value"),
        ("", when('param: note, op: "==", value: 7'), "bad-condition", "put quotes"),
        ("", when('param: channel, op: "==", value: phnoe'), "bad-condition", 'did you mean "phone"'),
        ("", when("param: channel, op: in, value: web"), "bad-condition", "needs a list"),
        ("", when("param: amount, op: in, value: [1, two]"), "bad-condition", '"two"'),
        ("", when("param: amount, op: contains, value: 1"), "bad-condition", "text or a list"),
        ("", when("param: tags, op: contains, value: 1"), "bad-condition", 'an item of "tags"'),
        ("", when("param: note, op: exists, value: false"), "bad-condition", "takes no value"),
        ("omit: [note]", when("param: note, op: exists"), "bad-condition", "omitted"),
        ("pin: {note: {value: x}}", when("param: note, op: exists"), "bad-condition", "a constant"),
        ("pin: {tennant_id: {claim: t}}", "open: true", "unknown-argument", 'did you mean "tenant_id"'),
        ("omit: [trce]", "open: true", "unknown-argument", 'did you mean "trace"'),
        ("", "pin: {chanel: {value: web}}", "unknown-argument", 'did you mean "channel"'),
        ("", "pin: {lines.prise: {value: 1}}", "unknown-argument", 'did you mean "lines.price"'),
        ("", "pin: {channel: {value: fax}}", "bad-pin", '"phone"'),
        ("pin: {amount: {value: ten}}", "open: true", "bad-pin", "integer"),
        ("", "omit: [id]", "bad-omit", "part of the path"),
        ("", "{omit: [note], pin: {note: {value: x}}}", "bad-omit", "keep one"),
        ("pin: {tenant_id: {claim: t}}", "omit: [tenant_id]", "bad-omit", "pinned on line 1"),
        ("", "sensitive: [nite]", "unknown-argument", 'did you mean "note"'),
        ("", "allow_slash: [note]", "unknown-argument", "no path argument"),
        ("", "returns: [customer..name]", "bad-value", "dotted path"),
        ("", "name: search_tools", "duplicate-name", "built-in"),
    ],
)
def test_a_mistake_is_one_error_with_its_fix(top, entry, code, words):
    (diagnostic,) = compiled(entry, top)[1]
    assert (diagnostic.code, diagnostic.severity, diagnostic.location.file) == (code, "error", "policies/shop.yaml")
    assert words in str(diagnostic)


def test_a_returned_field_that_the_spec_lacks_is_only_a_warning():
    (diagnostic,) = compiled("returns: [id, customer.nmae]")[1]
    assert (diagnostic.severity, diagnostic.fix) == ("warning", 'did you mean "customer.name"?')


def test_a_misspelt_operation_is_one_error_and_still_names_its_tool():
    catalog = catalog_of(SHOP, "operations:\n  post /ticket:\n    name: ticket_open\n    omit: [nothing]\n")
    assert list(map(str, catalog.diagnostics)) == [
        'policies/shop.yaml:2: unknown-operation: the spec has no "post /ticket"\n  did you mean "POST /tickets"?'
    ]
    assert "ticket_open" in catalog.capabilities


def test_a_misspelt_reason_is_not_reported_again_as_missing():
    assert compiled("risk: read\n    reson: Harmless.")[1] == ()


def test_all_mistakes_are_found_in_one_run_each_at_its_line():
    diagnostics = compiled("name: same\n    risk: read\n    omit: [x]\n  POST /tickets:\n    name: same", "omit: [y]")[
        1
    ]
    assert [(d.location.line, d.code) for d in diagnostics] == [
        (1, "unknown-argument"),
        (5, "missing-reason"),
        (6, "unknown-argument"),
        (8, "duplicate-name"),
    ]
