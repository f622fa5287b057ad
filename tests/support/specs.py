"""Small specs, compiled in this process."""

import json

from adapter.catalog.build import SourceInput, build_catalog
from adapter.config.policy_file import PolicyFile
from adapter.config.strict import parse
from adapter.model.diagnostic import has_errors
from adapter.openapi.read.spec import read_spec

TEXT = {"type": "string"}
WHOLE = {"type": "integer"}


def read(main, **others):
    """`main` is specs/api.yaml; `others` are by path. Each is bytes, text or a value."""
    files = {"specs/api.yaml": main, **others}

    def content(name):
        if name not in files:
            raise FileNotFoundError(2, "No such file")
        value = files[name]
        value = value if isinstance(value, bytes | str) else json.dumps(value, indent=2)
        return value if isinstance(value, bytes) else value.encode()

    return read_spec("specs/api.yaml", content, "specs")


def document(paths, version="3.1.0", schemas=None, **top):
    if version == "2.0":
        return {"swagger": version, "paths": paths, "definitions": schemas or {}, **top}
    return {"openapi": version, "paths": paths, "components": {"schemas": schemas or {}}, **top}


def capability(spec, key=None, policy=None):
    spec = read(spec)
    key = key or spec.operations[0].key
    entry = {"name": "the_tool", "reason": "A test.", **(policy or {})}
    parsed = parse(PolicyFile, "policies/api.yaml", json.dumps({"operations": {key: entry}}).encode())
    catalog = build_catalog([SourceInput("api", spec, parsed)])
    assert not has_errors([*parsed.diagnostics, *catalog.diagnostics]), catalog.diagnostics
    return catalog.capabilities["the_tool"]


def tool(*parameters, body=None, response=None, path="/things", policy=None, version="3.1.0", schemas=None, **more):
    """POST `path`. `body` is a Request Body Object, and `response` the schema of the 200."""
    operation = {"parameters": list(parameters), "responses": {"200": content(response) if response else {}}, **more}
    operation |= {"requestBody": body} if body else {}
    return capability(document({path: {"post": operation}}, version, schemas), policy=policy)


def parameter(name, place="query", schema=TEXT, **more):
    return {"name": name, "in": place, "schema": schema, **more}


def content(schema, media_type="application/json", required=True, **more):
    return {"required": required, "content": {media_type: {"schema": schema, **more}}}


def record(*required, **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def array(items):
    return {"type": "array", "items": items}


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}
