import json
from dataclasses import replace

import pytest

from adapter.gateway.masking import masked, withheld
from adapter.policy.tool import Tool
from tests.support.routes import catalog_of
from tests.support.specs import TEXT, content, parameter, record, tool

REFUND = Tool.of(catalog_of().capabilities["order_refund_apply"])


def test_sensitive_paths_are_masked_through_arrays():
    refund = replace(REFUND, sensitive=("iban", "payees.account"))
    arguments = {"iban": "a", "amount": 5, "payees": [{"account": "b", "name": "c"}]}
    assert masked(refund, arguments) == {"iban": "***", "amount": 5, "payees": [{"account": "***", "name": "c"}]}


def test_what_is_named_as_a_credential_is_masked_without_a_policy():
    arguments = {"user": {"newPassword": "a"}, "api_key": "b", "accessToken": "c", "page_token": "d"}
    assert masked(REFUND, arguments) == {
        "user": {"newPassword": "***"},
        "api_key": "***",
        "accessToken": "***",
        "page_token": "d",
    }


def test_star_masks_every_argument():
    assert masked(replace(REFUND, sensitive=("*",)), {"amount": 5}) == {"amount": "***"}


def test_refused_call_keeps_only_the_names():
    assert withheld({"ibna": "secret"}) == {"ibna": "***"}


def test_large_arguments_make_a_small_row():
    assert len(json.dumps(masked(REFUND, {"file": "x" * 10**6, "rows": [{"n": n} for n in range(10**5)]}))) < 5000


@pytest.mark.parametrize("path", ["iban", "body.iban"])
def test_sensitive_covers_a_namesake_in_any_place_and_spelling(path):
    declared = [parameter("iban"), parameter("IBAN", "header"), parameter("filter[iban]")]
    found = Tool.of(tool(*declared, body=content(record(iban=TEXT, more={})), policy={"sensitive": [path]}))
    body = {"iban": "PRIVATE", "more": [{"Iban": "PRIVATE", "iban_country": "DE"}]}
    row = masked(found, {"iban": "PRIVATE", "IBAN": "PRIVATE", "filter_iban": "PRIVATE", "body": body})
    assert "PRIVATE" not in json.dumps(row)
    assert row["body"]["more"] == [{"Iban": "***", "iban_country": "DE"}]


def test_a_nested_pin_is_masked_with_its_parent_or_its_own_path():
    pins = {"card.number": "1", "cart.channel": "web", "cart.code": "2"}
    row = masked(replace(REFUND, sensitive=("card", "cart.code")), pins)
    assert row == {"card.number": "***", "cart.channel": "web", "cart.code": "***"}


@pytest.mark.parametrize("sensitive", [(), ("*",)])
def test_every_argument_is_kept_whatever_the_size_of_the_others(sensitive):
    arguments = {"lines": [{"n": 1}] * 999} | {f"a{n}": n for n in range(999)} | {"payee": "b"}
    row = masked(replace(REFUND, sensitive=sensitive), arguments)
    assert list(row) == list(arguments)
    assert row["payee"] == ("***" if sensitive else "b")


def test_members_that_are_left_out_are_counted():
    labels = masked(REFUND, {"labels": {"…": "mine"} | {f"a{n}": n for n in range(999)}})["labels"]
    assert (labels["…"], labels["……"], len(labels)) == ("mine", "801 more", 200)
    names = withheld({f"a{n}": n for n in range(60)})
    assert (names["…"], len(names)) == ("10 more", 51)


def test_long_keys_are_marked_and_stay_apart():
    row = masked(REFUND, {"k" * 200 + "a": 1, "k" * 200 + "b": 2})
    assert list(row.values()) == [1, 2]
    assert all(key.startswith("k" * 100 + "… 101 more") for key in row)


@pytest.mark.parametrize(
    ("path", "value", "kept"),
    [
        ("/iban", "a", "***"),
        ("/users/0/password", "a", "***"),
        ("/payees/0/account/number", "a", "***"),
        ("/payees/-", {"account": "a", "name": "b"}, {"account": "***", "name": "b"}),
        ("/note", "a", "a"),
    ],
)
def test_the_value_of_a_patch_step_is_masked_as_the_field_that_its_path_names(path, value, kept):
    refund, step = replace(REFUND, sensitive=("iban", "payees.account")), {"op": "add", "path": path}
    assert masked(refund, {"body": [step | {"value": value}]}) == {"body": [step | {"value": kept}]}
