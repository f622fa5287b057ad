"""Small specs and policy files, compiled in this process."""

import json

from adapter.catalog.build import SourceInput, build_catalog
from adapter.config.policy_file import PolicyFile
from adapter.config.strict import parse
from adapter.openapi.read.spec import read_spec


def document_of(operations):
    """`operations` maps "METHOD /path" to an Operation Object."""
    paths = {}
    for key, operation in operations.items():
        method, path = key.split(" ", 1)
        paths.setdefault(path, {})[method.lower()] = {"responses": {"200": {"description": "Done"}}, **operation}
    return {"openapi": "3.1.0", "info": {"title": "Test", "version": "1"}, "paths": paths}


def source_of(operations, policy=None, name="shop", prefix=None):
    spec = read_spec(f"specs/{name}.json", lambda _: json.dumps(document_of(operations)).encode(), "specs")
    parsed = None if policy is None else parse(PolicyFile, f"policies/{name}.yaml", policy.encode())
    return SourceInput(name, spec, parsed, prefix)


def catalog_of(operations, policy=None, held=None):
    return build_catalog([source_of(operations, policy)], held or {})


def only_tool(catalog):
    (tool,) = catalog.capabilities.values()
    return tool


def names_of(catalog):
    return {tool.operation.key: name for name, tool in catalog.capabilities.items()}


def query(name, type="string", **more):
    return {"name": name, "in": "query", "schema": {"type": type}, **more}


def json_body(required=(), **properties):
    schema = {"type": "object", "properties": properties, "required": list(required)}
    return {"content": {"application/json": {"schema": schema}}}


def json_response(schema):
    return {"200": {"description": "Done", "content": {"application/json": {"schema": schema}}}}
