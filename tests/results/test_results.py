import base64
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adapter.model.binding import HttpResponse
from tests.support.calls import to_result
from tests.support.specs import TEXT, array, record, ref, tool

PNG = b"\x89PNG\r\n\x1a\nSECRET"
PLAIN = tool()
SCHEMAS = {"Order": record(id=TEXT, customer=record(name=TEXT), parts=array(ref("Order")), meta={"type": "object"})}


def result_of(body, content_type="application/json", status=200, found=PLAIN, size=65536, **headers):
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    return to_result(HttpResponse(status, {"content-type": content_type, **headers}, body), found, size)


def returning(returns, response=ref("Order")):  # noqa: B008
    return tool(response=response, schemas=SCHEMAS, policy={"returns": returns})


@pytest.mark.parametrize(
    ("body", "content_type", "data"),
    [
        (b'{"a":"\\u8336"}', "application/json", {"a": "茶"}),
        (b'\xef\xbb\xbf{"a":1}', "application/json", {"a": 1}),
        ('["茶"]'.encode("utf-16"), "application/json; charset=UTF-16", {"result": ["茶"]}),
        ('["喆"]'.encode("gbk"), 'text/html; charset="gb2312"', {"result": ["喆"]}),
        (b'["\xff"]', "application/json; charset=zlib", {"result": ["\ufffd"]}),
        (b'["\\ud83d"]', "application/json", {"result": ["\ufffd"]}),
        (b"[123456789012345678901234567890]", "", {"result": [123456789012345678901234567890]}),
        (b"[NaN]", "application/json", {"result": ["NaN"]}),
        (b"null", "application/json", {"result": None}),
        (b'{"a":1}\n{"a":2}\n', "application/x-ndjson", {"result": [{"a": 1}, {"a": 2}]}),
        (b'{"a":', "application/json", {"result": '{"a":'}),
        (b"007", "text/plain", {"result": "007"}),
        (b"caf\xe9", "text/csv; charset=ISO-8859-1", {"result": "café"}),
        (b"a log line", "application/octet-stream", {"result": "a log line"}),
        (b"<svg/>", "image/svg+xml", {"result": "<svg/>"}),
        (b"[" * 150 + b"]" * 150, "application/json", {"result": "[" * 150 + "]" * 150}),
        (b"", "application/json", {"status": 200}),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_a_success_is_passed_on_whatever_it_holds(body, content_type, data):
    result = result_of(body, content_type)
    assert (result.outcome, result.data) == ("ok", data)
    assert "\\u" not in result.content[0]["text"]


def test_brackets_in_strings_are_not_nesting():
    value = {"a": '\\"' + "[" * 300, "b": [{}] * 300}
    assert result_of(value).data == value


def test_binary_content_keeps_its_bytes():
    assert result_of(PNG, "application/octet-stream").content[0]["mimeType"] == "image/png"
    assert result_of(b"\0\1", "audio/mpeg").content[0]["type"] == "audio"
    assert base64.b64decode(result_of(b"%PDF-\xff", "application/pdf").content[0]["resource"]["blob"]) == b"%PDF-\xff"
    assert "over the limit" in result_of(PNG * 100, "image/png", size=100).data["note"]


def test_an_empty_answer_names_what_was_created():
    assert result_of(b"", status=201, location="/a/7?key=SECRET").data == {"status": 201, "location": "/a/7"}


def test_an_answer_too_large_to_read_is_still_a_success():
    result = to_result(HttpResponse(200, {}, b"", too_large=True), PLAIN, 1000)
    assert result.outcome == "ok" and "too large" in result.data["note"]


def test_an_allowlist_passes_through_arrays_and_dotted_keys():
    body = [{"id": "1", "x": 1, "parts": [{"id": "2", "x": 1}], "customer": None, "@odata.etag": "e"}]
    result = result_of(body, found=returning(["id", "parts.id", "customer.name", "@odata.etag"], None))
    assert result.data == {"result": [{"id": "1", "parts": [{"id": "2"}], "customer": None, "@odata.etag": "e"}]}


def test_declared_keeps_out_fields_that_the_api_added():
    body = {"id": "1", "x": 1, "parts": [{"customer": {"name": "n", "x": 1}}], "meta": {"free": {"a": 1}}}
    kept = {"id": "1", "parts": [{"customer": {"name": "n"}}], "meta": {"free": {"a": 1}}}
    assert result_of(body, found=returning("declared")).data == kept


def test_declared_follows_maps_and_every_branch():
    response = {"additionalProperties": {"oneOf": [record(a=TEXT), {"allOf": [{"type": "object"}, record(b=TEXT)]}]}}
    result = result_of({"k": {"a": "1", "b": "2", "c": "3"}}, found=returning("declared", response))
    assert result.data == {"k": {"a": "1", "b": "2"}}


@pytest.mark.parametrize("returns", ["declared", ["id", "customer.name"], []], ids=str)
@pytest.mark.parametrize(
    ("body", "content_type"),
    [
        ({"id": {"x": "SECRET"}}, "application/json"),
        ({"id": [{"x": "SECRET"}]}, "application/json"),
        ("SECRET", "application/json"),
        (["SECRET", ["SECRET"]], "application/json"),
        (b'{"x": "SECRET"', "application/json"),
        (b"id,x\n1,SECRET", "text/csv"),
        (PNG, "image/png"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_filtering_fails_closed(returns, body, content_type):
    result = result_of(body, content_type, found=returning(returns))
    assert result.outcome == "ok" and "SECRET" not in repr(result)
    assert {block["type"] for block in result.content} == {"text"}


@pytest.mark.parametrize("response", [None, ref("Missing"), record(x=ref("Missing"))], ids=str)
def test_declared_allows_nothing_that_the_spec_does_not_describe(response):
    assert "SECRET" not in repr(result_of({"x": {"y": "SECRET"}}, found=returning("declared", response)))


def test_a_filtered_error_keeps_only_what_explains_it():
    body = {"code": 7, "row": "SECRET", "detail": [{"msg": "bad", "input": "SECRET"}], "error": {"title": "t", "x": 1}}
    message = result_of(body, status=400, found=returning(["id"])).failure.message
    assert message == 'The API answered 400 Bad Request: {"code":7,"detail":[{"msg":"bad"}],"error":{"title":"t"}}'
    assert "SECRET" not in repr(result_of(b"SECRET", "text/html", 500, returning("declared")))
    assert "SECRET" not in repr(result_of(b"", status=302, found=returning("declared"), location="/SECRET"))


def test_an_error_is_short_and_says_when_to_retry():
    failure = result_of(b"slow down " * 9999, "text/plain", 429, **{"retry-after": "30"}).failure
    assert failure.retry_after == 30 and len(failure.message) < 2200
    page = b"<html><title>Bad gateway</title>" + b"<p>" * 9999
    assert result_of(page, "text/html", 502).failure.message.endswith(": Bad gateway")


def test_a_large_page_loses_whole_items_and_keeps_its_cursor():
    items = [{"id": n, "name": "茶" * 10} for n in range(1000)]
    result = result_of({"data": {"items": items, "total": 1000}, "next": "abc"}, size=2000)
    page = json.loads(result.content[0]["text"])
    kept = len(page["data"]["items"])
    assert page == {"data": {"items": items[:kept], "total": 1000}, "next": "abc"} and kept > 30
    assert f'{1000 - kept} of the 1,000 items of "data.items"' in result.content[1]["text"]
    assert result.data == page | {"_truncated": result.content[1]["text"]}


def test_long_text_is_cut_at_a_line():
    result = result_of("é,b\n".encode() * 1000, "text/csv", size=103)
    assert result.content[0]["text"] == "é,b\n" * 20 and "3,920 of the 4,000 characters" in result.content[1]["text"]


SCALARS = st.none() | st.integers() | st.text(max_size=9).map(lambda text: text * 40)
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=30)


@given(VALUES, st.integers(200, 2000))
def test_any_cut_result_is_json_within_the_limit(value, size):
    result = result_of(value, size=size)
    text = result.content[0]["text"]
    assert len(text.encode()) <= size
    assert (json.loads(text) == value) == (len(result.content) == 1)
