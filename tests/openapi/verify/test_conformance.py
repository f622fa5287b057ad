import json

import pytest

from adapter.openapi.verify.conformance import check_conformance
from tests.support.catalogs import document_of, json_response
from tests.support.loopback import Api

HEAD = 'openapi: 3.0.3\ninfo: {title: A, version: "1"}\npaths:\n'


def check(files):
    def read(name):
        if name not in files:
            raise FileNotFoundError(2, "No such file")
        return files[name].encode()

    return check_conformance("specs/api.yaml", read, "specs")


def test_a_conforming_spec_in_many_recursive_files_has_no_findings():
    node = "type: object\nproperties: {next: {$ref: node.yaml}}"
    get = "responses: {'200': {description: A, content: {application/json: {schema: {$ref: node.yaml}}}}}"
    entry = HEAD + "  /a/{id}: {$ref: item.yaml}\n"
    item = "parameters: [{name: id, in: path, required: true, schema: {type: string}}]\nget: {$ref: get.yaml}"
    assert (
        check({"specs/api.yaml": entry, "specs/item.yaml": item, "specs/get.yaml": get, "specs/node.yaml": node}) == []
    )


def test_every_violation_is_advice_at_its_own_file_and_line():
    entry = HEAD + "  /a:\n    get: {}\n  /b:\n    get: {$ref: b.yaml}\n"
    found = check({"specs/api.yaml": entry, "specs/b.yaml": "responses: {'200': {description: A}}\ntags: 7\n"})
    assert [(str(d.location), d.severity) for d in found] == [
        ("specs/api.yaml:5", "advice"),
        ("specs/b.yaml:2", "advice"),
    ]
    assert found[0].message.replace("'", '"') == 'at paths./a.get: "responses" is a required property'


@pytest.mark.parametrize("version", ["3.0.3", "3.1.0"])
def test_nothing_remote_is_fetched(version):
    with Api() as api:
        remote, local = f"{api.url}/schema.json", {"$ref": "#/components/schemas/Any"}
        choice = {"oneOf": [local], "discriminator": {"propertyName": "k", "mapping": {"a": remote}}}
        schemas = [
            {"$ref": remote},
            {"$ref": remote.removeprefix("http:")},
            {"$id": remote, "properties": {"a": local}, "default": {"a": 1}},
            {"id": remote, "properties": {"a": local}, "default": {"a": 1}},
            {"$schema": remote, "default": 1},
            {"$dynamicRef": remote, "default": 1},
            choice | {"default": {"k": "a"}},
            {"properties": {"a": local}, "default": {"$ref": remote}},
        ]
        operations = {f"GET /a{n}": {"responses": json_response(schema)} for n, schema in enumerate(schemas)}
        document = document_of(operations) | {"openapi": version, "components": {"schemas": {"Any": {}}}}
        found = check({"specs/api.yaml": json.dumps(document | {"jsonSchemaDialect": remote})})
        assert any("never fetched" in diagnostic.message for diagnostic in found)
        assert not any("stopped early" in diagnostic.message for diagnostic in found)
        assert api.requests == []
