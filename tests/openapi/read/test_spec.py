import json

import pytest
import yaml

from adapter.model.diagnostic import ProjectError
from adapter.model.operation import SecurityScheme
from adapter.openapi.read import file
from adapter.schema.lookup import at
from tests.support.specs import TEXT, WHOLE, array, content, document, parameter, read, record, ref, tool

GOOD = {"/good": {"get": {"summary": "茶 😀"}}}
AS_JSON = json.dumps(document(GOOD), indent="\t")
AS_YAML = yaml.safe_dump(document(GOOD), allow_unicode=True)


def refusal(main, **others):
    with pytest.raises(ProjectError) as caught:
        read(main, **others)
    return str(caught.value)


def posting(schema, **options):
    return document({"/a": {"post": {"requestBody": content(schema)}}} | GOOD, **options)


def outline(spec):
    return [each.key for each in spec.operations], [each.code for each in spec.diagnostics]


@pytest.mark.parametrize("text", [AS_JSON, AS_YAML], ids=["json", "yaml"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_spec_loads_however_it_was_saved(text, encoding, line_end):
    (operation,) = read(text.replace("\n", line_end).encode(encoding)).operations
    line = next(n for n, written in enumerate(text.splitlines(), 1) if "get" in written)
    assert (operation.summary, operation.location.line) == ("茶 😀", line)


@pytest.mark.parametrize(
    "summary", ['"a \\ud83d\\ude00"', '"a \x92"', "a \u2028 b", "|\n        \t\n        a", "|\n        \ta"], ids=ascii
)
def test_prose_that_only_other_yaml_parsers_take_loads(summary):
    spec = read(f"openapi: 3.0.0\npaths:\n  /a:\n    get:\n      summary: {summary}\n")
    assert spec.operations[0].summary.startswith("a")


def test_json_keeps_big_integers_and_loses_half_surrogates():
    spec = read(posting(record(a={"const": 10**30, "description": "\ud83d"})))
    assert spec.operations[0].schema["properties"]["a"] == {"const": 10**30, "description": "\ufffd"}


def test_json_lines_are_those_of_the_operations_own_keys():
    paths = {"/a": {"post": {"requestBody": content(record(get=TEXT))}, "get": {}}}
    text = json.dumps(document(paths), indent=2).replace("/a", "\\/a")
    assert text.splitlines()[read(text).operations[1].location.line - 1] == '      "get": {}'


def test_a_repeated_path_is_reported():
    text = '{\n "openapi": "3.0.0",\n "paths": {\n  "/a": {"get": {}},\n  "/a": {"put": {}}\n }\n}'
    assert outline(read(text)) == (["PUT /a"], ["duplicate-key"])


BOMB = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1},' * 9}]\n" for n in range(1, 12))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("# nothing\n", "empty"),
        ("<!DOCTYPE html><html>", "HTML page"),
        ('{"info": {"_postman_id": "1"}, "item": []}', "Postman"),
        ("asyncapi: 3.0.0", "AsyncAPI"),
        ("just a sentence", "not an OpenAPI spec"),
        ("openapi: 4.0.0", 'version "4.0.0"'),
        ("openapi: 3.1.0\npaths: {}", "no usable operation"),
        (AS_JSON[:-20], "not valid JSON"),
        ('{/* c */ "openapi": "3.0.0"}', "not valid JSON"),
        ("openapi: 3.0.0\npaths: [\n", "not valid YAML"),
        (AS_YAML.replace("😀", "").encode("gbk"), "UTF-8"),
        (b"\x1f\x8b\x08", "archive"),
        ("[" * 100_000, "nested"),
        ("a: " + "[" * 300 + "]" * 300, "nested"),
        (BOMB, "aliases expand"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_what_is_no_spec_is_refused_by_name(text, cause):
    assert cause in refusal(text)


def test_a_file_past_the_size_limit_is_refused(monkeypatch):
    monkeypatch.setattr(file, "MAX_FILE_SIZE", 1 << 20)
    assert "larger than 1 MB" in refusal(AS_YAML + "#" * (1 << 20))


def test_references_cross_files_relative_to_where_they_are_written():
    others = {
        "specs/paths/a b.yaml": {"post": {"requestBody": content({"$ref": "../models/all.json#/a~1b"})}},
        "specs/models/all.json": {"a/b": record(next={"$ref": "#/a~1b"}, n={"$ref": "../api.yaml#/x-n"})},
    }
    spec = read(document({"/a": {"$ref": "paths/a%20b.yaml"}}, **{"x-n": WHOLE}), **others)
    assert at(spec.operations[0].schema, "next.next.n") == WHOLE and not spec.diagnostics


@pytest.mark.parametrize(
    "written",
    ["Page«a/b»", "#/definitions/Page«a/b»", "#/components/schemas/Page%C2%ABa~1b%C2%BB", "#n", "urn:example:n"],
)
def test_references_are_found_as_generators_write_them(written):
    schemas = {"Page«a/b»": WHOLE | {"$anchor": "n", "$id": "urn:example:n"}}
    assert at(read(posting(record(n={"$ref": written}), schemas=schemas)).operations[0].schema, "n") == WHOLE


@pytest.mark.parametrize(
    "written", ["../secret.yaml", "a/../../secret.yaml", "%2e%2e/secret.yaml", "..\\secret.yaml", "/secret.yaml",
                "file:///secret.yaml", "https://api.invalid/a.yaml", "//api.invalid/a.yaml"]
)  # fmt: skip
def test_a_reference_that_leaves_the_folder_is_refused_and_costs_its_operation(written):
    spec = read(posting(ref("A"), schemas={"A": record(a={"$ref": written})}), **{"secret.yaml": TEXT})
    assert outline(spec) == (["GET /good"], ["outside-reference"] * 2)


def test_a_dangling_reference_accepts_anything_in_a_request_and_costs_nothing_in_a_response():
    spec = read(posting(record(a=ref("Missing"))))
    assert spec.operations[0].schema["properties"] == {"a": {}} and outline(spec)[1] == ["dangling-reference"]
    assert outline(read(document({"/a": {"get": {"responses": {"200": content(ref("Missing"))}}}}))) == (["GET /a"], [])


def test_long_chains_and_loops_of_schemas_load():
    schemas = {f"S{n}": record(next=ref(f"S{(n + 1) % 3000}"), loop=ref("Loop")) for n in range(3000)}
    found = tool(body=content(ref("S0")), response=ref("S0"), schemas=schemas | {"Loop": ref("Loop")})
    assert len(found.schema["$defs"]) == 3001 and found.operation.response.fields["next"].name == "S1"


def nested(depth):
    return record(a=nested(depth - 1)) if depth else TEXT


@pytest.mark.parametrize(
    ("paths", "code"),
    [
        ({"/a": {"get": "soon"}}, "bad-operation"),
        ({"/a": ["get"]}, "bad-operation"),
        ({"/a/../b": {"get": {}}}, "bad-path"),
        ({"https://api.invalid/a": {"get": {}}}, "bad-path"),
        ({"/a": {"$ref": "#/paths/~1a"}}, "reference-loop"),
        ({"/a": {"post": {"requestBody": content(nested(70))}}}, "too-deep"),
    ],
)
def test_a_flaw_costs_only_its_operation(paths, code):
    assert outline(read(document(paths | GOOD))) == (["GET /good"], [code])


def test_path_parameters_are_made_to_match_the_path():
    spec = read(document({"/a/{id}": {"get": {"parameters": [parameter("other", "path")]}}}))
    assert spec.operations[0].schema == {"type": "object", "properties": {"id": TEXT}, "required": ["id"]}
    assert outline(spec)[1] == ["stray-path-parameter", "undeclared-path-variable"]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ({"type": "Long", "maximum": "9", "required": True}, {"type": "integer", "maximum": 9}),
        ({"type": "int", "enum": ["1", "2", 2]}, {"type": "integer", "enum": [1, 2]}),
        ({"type": "string", "enum": [1, True], "maxLength": -1}, {"type": "string", "enum": ["1", "true"]}),
        ({"type": "string", "enum": [], "description": {}, "example": {"$ref": "x"}}, TEXT),
        ({"type": "array", "enum": ["a"], "items": TEXT}, array(TEXT | {"enum": ["a"]})),
        ({"maximum": 1, "exclusiveMaximum": True, "minimum": 0}, {"exclusiveMaximum": 1, "minimum": 0}),
        ({"type": "string", "x-nullable": True}, {"type": ["string", "null"]}),
        ({"type": "model.User", "properties": [], "allOf": None, "multipleOf": 0}, {}),
        ({"type": "integer", "enum": ["0 (Off)"]}, {"type": "integer", "description": "Values: 0 (Off)."}),
        ("string", TEXT),
    ],
)
def test_flawed_keywords_are_read_as_they_were_meant(written, meant):
    assert tool(body=content(record(a=written))).schema["properties"]["a"] == meant


@pytest.mark.parametrize(
    ("declared", "names"),
    [
        (
            ["created< query", "created>= query", "_id query", "a[b][c] query"],
            ["created_lt", "created_gt", "_id", "a_b_c"],
        ),
        (["id query", "id path", "id header"], ["id_query", "id", "id_header"]),
        (["a_b query", "a[b] query"], ["a_b_2", "a_b"]),
        (["姓名 query", "年龄 query"], ["query", "query_2"]),
        ([f"{'a' * 64}{end} query" for end in "xy"], ["a" * 64, "a" * 62 + "_2"]),
    ],
)
def test_argument_names_are_legal_and_do_not_depend_on_order(declared, names):
    parameters = [parameter(*each.split()) for each in declared]
    for order in (parameters, parameters[::-1]):
        found = tool(*order, path="/{id}" if "id path" in declared else "/").operation.binding.parameters
        named = {f"{each.name} {each.place}": each.argument for each in found}
        assert [named[each] for each in declared] == names


def test_a_parameter_named_body_gives_way_to_the_body():
    assert list(tool(parameter("body"), body=content(TEXT)).schema["properties"]) == ["body_query", "body"]


def test_credentials_and_transport_headers_are_not_arguments():
    headers = [parameter(name, "header") for name in ("authorization", "Content-Type", "X-KEY", "Host", "X-Other")]
    spec = document({"/a": {"get": {"parameters": headers}}}, "2.0", host="api.invalid", basePath="/v1/")
    spec["securityDefinitions"] = {"b": {"type": "basic"}, "k": {"type": "apiKey", "in": "header", "name": "X-Key"}}
    found = read(spec | {"security": [{"k": []}]})
    assert list(found.operations[0].schema["properties"]) == ["X-Other"]
    assert found.security == (SecurityScheme("api_key", "header", "X-Key"), SecurityScheme("basic"))
    assert found.servers == ("https://api.invalid/v1",)


def test_a_list_of_a_component_shares_its_shape():
    paths = {
        f"/{n}": {"get": {"responses": {"200": content(each)}}} for n, each in enumerate([ref("A"), array(ref("A"))])
    }
    one, many = read(document(paths, schemas={"A": record(id=TEXT)})).operations
    assert one.response is many.response and (one.returns_list, many.returns_list) == (False, True)


def places(node, path=()):
    members = node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ()
    return [place for key, inner in members for place in [(*path, key), *places(inner, (*path, key))]]


@pytest.mark.parametrize("junk", [None, True, -1, "", "x", [], [None], [[]], {}, {"$ref": "#"}, {"$ref": 1}], ids=str)
def test_junk_anywhere_costs_no_other_operation(junk):
    field = {"type": "string", "enum": ["a"], "pattern": "a", "maxLength": 3, "default": "a", "xml": {"name": "n"}}
    schemas = {"A": record("a", a=field, b=array(ref("A"))) | {"discriminator": {"propertyName": "a"}}}
    schemas["B"] = {"allOf": [ref("A"), {"oneOf": [record(c=TEXT), {"additionalProperties": TEXT}]}]}
    operation = {
        "tags": ["t"],
        "parameters": [parameter("id", "path", style="label"), parameter("Accept", "header", dict(field))],
        "requestBody": content(ref("B"), "multipart/form-data", encoding={"a": {"contentType": "a/b"}}),
        "responses": {"200": content(record(data=ref("B")))},
    }
    sound = document({"/a/{id}": {"post": operation}}, schemas=schemas, servers=[{"url": "/", "variables": {"a": {}}}])
    for *parents, last in places(sound):
        node = spec = json.loads(json.dumps(sound))
        for key in parents:
            node = node[key]
        node[last] = junk
        if (parents or last not in ("openapi", "paths")) and isinstance(spec["paths"], dict):
            spec["paths"] |= GOOD
            assert "GET /good" in outline(read(spec))[0]
