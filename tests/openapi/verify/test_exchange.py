import json

import pytest

from adapter.model.binding import HttpResponse
from adapter.openapi.verify import exchange
from adapter.openapi.verify.excerpt import excerpt
from tests.support.calls import bind
from tests.support.specs import TEXT, WHOLE, array, capability, content, document, parameter, record


def findings(spec, arguments, answer, status=200):
    tool = capability(spec)
    part = excerpt("specs/api.yaml", lambda _: json.dumps(spec).encode(), "specs", tool.operation)
    request = bind(tool, arguments, {})[1]
    response = HttpResponse(status, {"content-type": "application/json"}, json.dumps(answer).encode())
    return exchange.check_request(part, request) + exchange.check_response(
        part, request, response, tool.operation.response
    )


def test_swagger_2_is_checked_too():
    parameters = [
        {"name": "id", "in": "path", "required": True, "type": "integer"},
        {"name": "tags", "in": "query", "type": "array", "items": WHOLE},
        {"name": "pet", "in": "body", "schema": {"$ref": "#/definitions/Pet"}},
    ]
    operation = {"parameters": parameters, "responses": {"200": {"schema": {"$ref": "#/definitions/Pet"}}}}
    spec = document({"/pets/{id}": {"put": operation}}, "2.0", {"Pet": record("name", name=TEXT)})
    arguments = {"id": 1, "tags": [1, 2], "name": "n"}
    assert findings(spec, arguments, {"name": "n"}) == []
    assert findings(spec, arguments, {"age": 1}) == ["body: lacks the required name", "body.age: is not declared"]
    assert findings(spec, arguments, {}, 202) == ["status 202: is not declared; the spec has 200"]


@pytest.mark.parametrize(
    ("declared", "value"),
    [
        (parameter("v", "path", array(WHOLE), style="matrix", explode=True, required=True), [1, 2]),
        (parameter("v", schema=array(WHOLE), style="spaceDelimited", required=True), [1, 2]),
        (parameter("v", schema=record(a=WHOLE), required=True), {"a": 1}),
    ],
)
def test_what_openapi_core_reads_its_own_way_is_no_drift(declared, value):
    path = "/a{v}" if declared["in"] == "path" else "/a"
    spec = document({path: {"get": {"parameters": [declared], "responses": {"200": {}}}}})
    assert findings(spec, {"v": value}, {}) == []


def test_a_format_that_the_adapter_does_not_enforce_is_reported():
    operation = {"parameters": [parameter("v", schema=TEXT | {"format": "uuid"})], "responses": {"200": {}}}
    assert findings(document({"/a": {"get": operation}}), {"v": "x"}, {}) == ['v: breaks `format "uuid"`']


def test_the_checker_is_given_no_reference_that_it_could_fetch():
    far = "https://api.invalid/pet.json"
    schema = record(a={"$ref": far}) | {"$id": far, "discriminator": {"propertyName": "a", "mapping": {"x": far}}}
    spec = document({"/a": {"get": {"responses": {"200": content(schema)}}}})
    part = excerpt("specs/api.yaml", lambda _: json.dumps(spec).encode(), "specs", capability(spec).operation)
    assert far not in json.dumps(part)
