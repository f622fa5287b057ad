import json

import jsonschema_rs
import pytest

from adapter.policy.arguments.errors import InvalidArguments
from adapter.schema.for_model import input_schema
from adapter.schema.lookup import at, fits, types_of
from adapter.schema.prune import without
from tests.support.calls import bind
from tests.support.specs import TEXT, WHOLE, array, content, parameter, record, ref, tool

SCHEMAS = {
    "Money": {"allOf": [record(amount={"anyOf": [ref("Amount"), {"type": "null"}]})]},
    "Amount": {"type": "number", "maximum": 9},
}
SCHEMA = tool(parameter("page.size", schema=WHOLE), body=content(record(price=ref("Money"))), schemas=SCHEMAS).schema


def test_at_follows_references_branches_and_dotted_names():
    assert types_of(at(SCHEMA, "price.amount")) == {"number", "null"}
    assert at(SCHEMA, "page.size") == WHOLE and at(SCHEMA, "price.missing") is None


def test_fits_validates_one_argument():
    values = [{"amount": 1}, {"amount": 10}, {"other": 1}]
    assert [fits(SCHEMA, "price", value) for value in values] == [True, False, False]


def test_without_drops_the_definitions_that_nothing_else_uses():
    assert without(SCHEMA, ["price"]) == {"type": "object", "properties": {"page.size": WHOLE}}
    assert without(SCHEMA, ["page.size"])["$defs"] == SCHEMA["$defs"]


def test_a_model_sees_no_reference_and_no_list_of_types():
    node = record(size={"type": ["integer", "null"], "minimum": 1}, id={"readOnly": True}, parts=array(ref("Node")))
    shown = input_schema(tool(body=content(ref("Node")), schemas={"Node": node}))["properties"]
    assert shown["size"] == {"anyOf": [{"type": "integer", "minimum": 1}, {"type": "null"}]}
    assert list(shown["parts"]["items"]["properties"]) == ["size", "parts"] and "$ref" not in json.dumps(shown)


WIDE = {f"S{n}": record(**{f"f{k}": ref(f"S{n + 1}") for k in range(10)}) for n in range(30)} | {"S30": TEXT}


@pytest.mark.parametrize(
    "schema",
    [
        ref("S0"),
        record(**{f"f{n}": TEXT | {"description": "很长。" * 900} for n in range(200)}),
        record(f0={"enum": [f"value {n}" for n in range(9000)]}),
        record("f0", **{f"f{n}": TEXT for n in reversed(range(6000))}),
    ],
    ids=["branching", "prose", "enum", "names"],
)
def test_a_huge_schema_is_cut_for_the_model_but_not_for_validation(schema):
    found = tool(body=content(schema), schemas=WIDE)
    shown = input_schema(found)
    assert len(json.dumps(shown, separators=(",", ":"), ensure_ascii=False).encode()) <= 32 * 1024
    assert jsonschema_rs.meta.is_valid(shown) and "f0" in shown["properties"]
    with pytest.raises(InvalidArguments):
        bind(found, {"f0": 1}, {})
