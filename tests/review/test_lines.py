import json

from adapter.review.diff.routes import diff_locks
from adapter.review.diff.words.quoting import code, codes
from adapter.review.lock.file import split_lock
from adapter.review.output.changes import as_json, as_markdown, as_text
from tests.review.in_memory import compiled, json_content, spec_of

INVOICE = {"$ref": "#/components/schemas/Invoice"}


def invoices(answers, *fields):
    paths = {f"/{name}": {"get": {"responses": {"200": json_content(answer)}}} for name, answer in answers.items()}
    schemas = {"Invoice": {"properties": {name: {"type": "string"} for name in ("id", *fields)}}}
    return compiled(spec_of(paths, schemas), {"operations": {f"GET /{name}": {"name": name} for name in answers}}).lock


def new_field(answers, routes=("desk",)):
    old, new = invoices(answers), invoices(answers, "iban")
    return diff_locks({route: split_lock(route, old.content) for route in routes}, dict.fromkeys(routes, new), "main")


def lines_with(word, report):
    return [line for line in report.splitlines() if word in line]


def test_one_change_to_a_shared_schema_is_one_line_and_a_json_row_for_each_tool():
    answers = {"bill_get": INVOICE, "bill_last": INVOICE, "order_get": {"properties": {"bill": INVOICE}}}
    changes = new_field(answers, ("desk", "shop"))
    sentence = (
        "desk can now read `iban` through `bill_get`, `bill_last` (also in `shop`); "
        "desk can now read `bill.iban` through `order_get` (also in `shop`)"
    )
    assert lines_with("iban", as_text(changes, "main")) == [f"widens   {sentence}"]
    assert lines_with("iban", as_markdown(changes, "main")) == [f"- {sentence}"]
    rows = json.loads(as_json(changes))["changes"]
    assert [(row["route"], row["tool"]) for row in rows] == [(r, tool) for r in ("desk", "shop") for tool in answers]
    assert list(rows[0]) == ["route", "tool", "kind", "direction", "message"]


def test_text_names_every_tool_of_a_line_and_markdown_counts_the_rest():
    changes = new_field({f"bill_get_{number}": INVOICE for number in range(20)})
    (text,), (markdown,) = (lines_with("iban", form(changes, "main")) for form in (as_text, as_markdown))
    assert text.count("`bill_get_") == 20
    assert markdown.count("`bill_get_") == 12 and markdown.endswith("and 8 more")


def test_a_shared_enum_is_one_line_under_every_name():
    def lock(*options):
        schema = {"$ref": "#/components/schemas/State"}
        paths = {f"/{n}": {"get": {"parameters": [{"name": n, "in": "query", "schema": schema}]}} for n in ("a", "b")}
        return compiled(spec_of(paths, {"State": {"enum": options}})).lock

    changes = diff_locks({"desk": lock("open")}, {"desk": lock("open", "void")})
    assert len(changes) == 2 and len(lines_with("void", as_text(changes, "main"))) == 1


def test_the_removal_of_a_sources_pin_is_one_line():
    tenant = {"get": {"parameters": [{"name": "org", "in": "query", "schema": {"type": "string"}}]}}
    spec = spec_of({"/bills": tenant, "/orders": tenant})
    changes = diff_locks(
        {"desk": compiled(spec, {"pin": {"org": {"claim": "org"}}}).lock}, {"desk": compiled(spec).lock}
    )
    (line,) = lines_with("no longer pins", as_text(changes, "main"))
    assert "in `bill_list`, `order_list` to claim `org`" in line


def test_a_long_value_or_list_is_cut_with_its_count():
    assert code("x" * 450) == f"`{'x' * 400}` and 50 more characters"
    assert codes(range(15)).endswith("`11` and 3 more")
