"""Mutations of the spec."""

from tests.oracle import projects
from tests.oracle.editing import mutation, pick, toggle, vary
from tests.oracle.projects import POLICY, ROUTE, SPEC, nested, operations, request_schemas, schema_in

_NUMBER_KEYWORDS = {
    "type": ["integer", "number", "string", ["integer", "null"]],
    "maximum": [10, 100, 500],
    "exclusiveMaximum": [10, 100],
    "minimum": [1, 10],
    "multipleOf": [5, 10],
    "enum": [[1, 10], [1, 10, 500]],
    "default": [1, 500],
}
KEYWORDS = {
    "integer": _NUMBER_KEYWORDS,
    "number": _NUMBER_KEYWORDS,
    "string": {
        "type": ["string", "integer", ["string", "null"], ["string", "integer"]],
        "enum": [["open"], ["open", "paid"], ["open", "paid", "void"], ["acme"], ["acme", "globex"]],
        "const": ["open", "acme"],
        "pattern": ["^[a-z]+$", "^[a-o]", r"^\p{Unknown}+$"],
        "maxLength": [3, 4, 6],
        "minLength": [1, 4],
        "not": [{"const": "paid"}, {"enum": ["paid", "globex"]}],
        "default": ["open", "paid"],
        "readOnly": [True],
    },
    "boolean": {"const": [False, True], "default": [False, True], "readOnly": [True]},
    "array": {"maxItems": [1, 2], "minItems": [1, 2], "uniqueItems": [True]},
    "object": {"additionalProperties": [True, False, {"type": "string"}], "minProperties": [1], "maxProperties": [2]},
}


def _operation(rng, project):
    return pick(rng, operations(project).values())


def _request_schemas(rng, project):
    return [schema for _, schema in request_schemas(project, _operation(rng, project))]


def _request_object(rng, project):
    return pick(rng, (schema for schema in _request_schemas(rng, project) if "properties" in schema))


def _response_schemas(rng, project):
    return [schema for _, schema in nested(project, schema_in(_operation(rng, project)["responses"]["200"]))]


def _parameter(rng, operation):
    return pick(rng, (each for each in operation["parameters"] if each["in"] != "path"))


@mutation(12)
def constraint(rng, project):
    schema = pick(rng, (schema for schema in _request_schemas(rng, project) if "type" in schema))
    keywords = KEYWORDS[schema["type"] if isinstance(schema["type"], str) else schema["type"][0]]
    present = [word for word in keywords if word in schema and word != "type"]
    word = pick(rng, present if present and rng.random() < 0.5 else keywords)
    vary(rng, schema, word, keywords[word])


@mutation(3)
def add_field(rng, project):
    schema, name = _request_object(rng, project), pick(rng, [*projects.PLAIN_FIELDS, "tags", "target", "lines"])
    schema["properties"][name] = projects.random_field(rng, name)


@mutation(4)
def remove_field(rng, project):
    schema = _request_object(rng, project)
    del schema["properties"][name := pick(rng, schema["properties"])]
    if name in schema.get("required", ()) and rng.random() < 0.9:
        schema["required"].remove(name)


@mutation(3)
def require_field(rng, project):
    schema = _request_object(rng, project)
    toggle(rng, schema, "required", schema["properties"])


@mutation(2)
def add_parameter(rng, project):
    operation, new = _operation(rng, project), projects.random_parameter(rng)
    kept = [each for each in operation["parameters"] if (each["name"], each["in"]) != (new["name"], new["in"])]
    operation["parameters"] = [*kept, new]


@mutation(3)
def remove_parameter(rng, project):
    operation = _operation(rng, project)
    operation["parameters"].remove(_parameter(rng, operation))


@mutation(2)
def require_parameter(rng, project):
    parameter = _parameter(rng, _operation(rng, project))
    parameter["required"] = not parameter["required"]


@mutation(1)
def send_parameter_otherwise(rng, project):
    parameter = _parameter(rng, _operation(rng, project))
    parameter.update(pick(rng, [{"in": "query"}, {"in": "header"}, {"explode": False}, {"name": "tenantId"}]))


@mutation(2)
def body(rng, project):
    operation = pick(rng, (each for key, each in operations(project).items() if not key.startswith("GET")))
    old, how = operation.get("requestBody"), pick(rng, ["replace", "remove", "require", "require", "media type"])
    if not old or how == "replace":
        operation["requestBody"] = projects.random_body(rng)
    elif how == "remove":
        del operation["requestBody"]
    elif how == "require":
        old["required"] = not old["required"]
    else:
        old.update(projects.content(schema_in(old), pick(rng, [projects.JSON, "application/merge-patch+json"])))


@mutation(3)
def response_field(rng, project):
    fields = pick(rng, (schema["properties"] for schema in _response_schemas(rng, project) if "properties" in schema))
    name = pick(rng, projects.SHOWN_FIELDS)
    vary(rng, fields, name, [{"type": "string"}, {"type": "object"}, projects.random_response(rng, 1)])


@mutation(1)
def open_response(rng, project):
    vary(rng, pick(rng, _response_schemas(rng, project)), "additionalProperties", [True, {"type": "string"}])


@mutation(1)
def add_operation(rng, project):
    key = pick(rng, (key for key in projects.OPERATIONS if key not in operations(project)))
    projects.add_operation(project, key, projects.random_operation(rng, key))


@mutation(1)
def remove_operation(rng, project):
    key = pick(rng, list(operations(project)) if len(operations(project)) > 1 else ())
    method, path = key.split()
    del project[SPEC]["paths"][path][method.lower()]
    name = project[POLICY]["operations"].pop(key)["name"]
    for grant in project[ROUTE]["grants"]:
        for listed in (grant.get(kind, []) for kind in ("write", "dangerous", "system")):
            listed[:] = [each for each in listed if each != name]


@mutation(1)
def sibling_path(rng, project):
    """While the spec has it, no value of `id` may form this path. No policy exposes it."""
    operation = {"parameters": [], "deprecated": True, "responses": {"200": {"description": ""}}}
    vary(rng, project[SPEC]["paths"], "/orders/open", [{"get": operation, "patch": operation}])
