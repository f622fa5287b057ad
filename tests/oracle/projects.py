"""Small random projects, as plain values by file name, and ways to find their parts."""

SETTINGS, ROUTE = "adapter.yaml", "routes/desk.yaml"
SPEC, POLICY = "specs/shop.json", "policies/shop.yaml"
JSON = "application/json"
REASON = "Agreed with the API's owners."

OPERATIONS = {
    "GET /orders": ("order_list", "read"),
    "GET /orders/{id}": ("order_get", "read"),
    "POST /orders": ("order_create", "write"),
    "PATCH /orders/{id}": ("order_update", "write"),
    "POST /tenants/{tenant_id}/refunds": ("refund_apply", "dangerous"),
}
PLAIN_FIELDS = {
    "tenant_id": [{"type": "string"}, {"type": "string"}, {"type": "string", "enum": ["acme"]}],
    "owner": [{"type": "string"}, {"type": "string", "maxLength": 3}],
    "amount": [{"type": "integer"}, {"type": "number", "maximum": 100}, {"type": "integer", "default": 500}],
    "status": [
        {"type": "string", "enum": ["open", "paid"]},
        {"type": "string", "enum": ["open", "paid", "void"], "default": "paid"},
        {"type": "string", "pattern": "^[a-z]+$"},
    ],
    "debug": [{"type": "boolean"}, {"type": "boolean", "default": True}],
}
FIELDS = (*PLAIN_FIELDS, "tags", "target", "lines", "part")
SHOWN_FIELDS = ("id", "total", "iban", "customer", "rows")
AUDIENCES = [
    {"scopes": ["support"]},
    {"scopes": ["support", "refunds"]},
    {"claims": {"groups": ["lead"]}},
    {"claims": {"groups": ["lead", "senior"]}},
    {"scopes": ["support"], "claims": {"groups": ["senior"]}},
    {"claims": {"region": ["eu"]}},
    {"claims": {"tenant": ["acme", "globex"]}},
    {"rollout": 30},
    {"rollout": 70},
]
CREDENTIALS = [
    {"type": "none"},
    {"type": "bearer", "token": "${TOKEN}"},
    *({"type": "assertion", "key": "${KEY}", "claims": claims} for claims in ([], ["tenant"], ["tenant", "region"])),
]


def bare_project(operations):
    """One route that opens these operations of the source `shop` to anyone, and a source `crm` with one read."""
    source = {"base_url": "https://api.example", "credential": {"type": "none"}}
    project = {
        SETTINGS: {
            "version": 1,
            "identity": "dev",
            "sources": {name: source | {"spec": f"specs/{name}.json"} for name in ("shop", "crm")},
        },
        SPEC: _spec({}),
        POLICY: {"operations": {}},
        "specs/crm.json": _spec({"/contacts": {"get": {"responses": {"200": {"description": "The contacts."}}}}}),
        ROUTE: {
            "grants": [{"to": "anyone", "source": "shop", "allow": ["*"]}],
            "approvers": {"claims": {"groups": ["lead"]}},
        },
    }
    for key, operation in operations.items():
        add_operation(project, key, operation)
    return project


def random_project(rng):
    keys = [rng.choice(list(OPERATIONS)[:2]), rng.choice(list(OPERATIONS)[2:])]
    project = bare_project({key: random_operation(rng, key) for key in keys})
    project[SPEC]["components"]["schemas"] = {"Part": random_object(rng, 2), "Customer": random_response(rng, 2)}
    return project


def _spec(paths):
    return {"openapi": "3.1.0", "info": {"title": "API", "version": "1"}, "paths": paths, "components": {"schemas": {}}}


def add_operation(project, key, operation):
    (method, path), (name, risk) = key.split(), OPERATIONS[key]
    project[SPEC]["paths"].setdefault(path, {})[method.lower()] = operation
    entry = {"name": name, "scope": name.replace("_", "."), "risk": risk, "reason": REASON}
    project[POLICY]["operations"][key] = entry
    for grant in project[ROUTE]["grants"]:
        if risk != "read" and (grant["source"], grant["allow"]) == ("shop", ["*"]):
            grant.setdefault(risk, []).append(name)


def random_operation(rng, key):
    in_path = [step.strip("{}") for step in key.split("/") if "{" in step]
    parameters = [{"name": name, "in": "path", "required": True, "schema": {"type": "string"}} for name in in_path]
    others = [random_parameter(rng) for _ in range(rng.randint(1, 3) if key.startswith("GET") else rng.randint(0, 1))]
    parameters += {(each["name"], each["in"]): each for each in others}.values()
    operation = {"parameters": parameters, "responses": {"200": {"description": "", **content(random_response(rng))}}}
    return operation if key.startswith("GET") else operation | {"requestBody": random_body(rng)}


def random_parameter(rng):
    name = rng.choice([*PLAIN_FIELDS, "tenant_id", "tags", "filter"])
    parameter = {"name": name, "in": "query", "required": rng.random() < 0.3}
    if name == "filter":
        return parameter | {"style": "deepObject", "explode": True, "schema": random_object(rng, 2)}
    if name == "tenant_id":
        parameter["name"] = rng.choice([name, name, name, "tenantId", "filter[tenant_id]"])
    if "[" not in parameter["name"] and rng.random() < 0.15:
        parameter["in"] = "header"
    return parameter | {"schema": random_field(rng, name)}


def random_body(rng):
    kind = rng.choice(["object"] * 8 + ["array", "free-form", "shared", "either", "json-patch"])
    schema, media_type = random_object(rng), JSON
    if kind == "array":
        schema = {"type": "array", "items": random_object(rng, 1)}
    elif kind == "free-form":
        schema = {"type": "object"}
    elif kind == "shared":
        schema = shared("Part")
    elif kind == "either":
        schema = {rng.choice(["anyOf", "oneOf", "allOf"]): [random_object(rng, 2), random_object(rng, 2)]}
    elif kind == "json-patch":
        step = {"op": {"type": "string", "enum": ["add"]}, "path": {"type": "string"}, "value": {"type": "string"}}
        schema = {"type": "array", "items": {"type": "object", "properties": step, "required": list(step)}}
        media_type = "application/json-patch+json"
    return {"required": rng.random() < 0.7, **content(schema, media_type)}


def random_object(rng, depth=0):
    names = rng.sample(FIELDS if depth < 2 else list(PLAIN_FIELDS), rng.randint(1, 3 if depth else 4))
    schema = {"type": "object", "properties": {name: random_field(rng, name, depth + 1) for name in names}}
    if required := [name for name in names if rng.random() < 0.3]:
        schema["required"] = required
    return schema | ({"additionalProperties": True} if rng.random() < 0.15 else {})


def random_field(rng, name, depth=2):
    if name in PLAIN_FIELDS:
        return dict(rng.choice(PLAIN_FIELDS[name]))
    if name == "tags":
        return {"type": "array", "items": random_field(rng, "status")}
    if name == "part":
        return shared("Part")
    inner = random_object(rng, depth + rng.randint(0, 1))
    return {"type": "array", "items": inner} if name == "lines" else inner


def random_response(rng, depth=0):
    names = rng.sample(SHOWN_FIELDS[:3] if depth else SHOWN_FIELDS, rng.randint(1, 3))
    return {"type": "object", "properties": {name: random_shown_field(rng, name) for name in names}}


def random_shown_field(rng, name):
    if name == "customer":
        return rng.choice([shared("Customer"), random_response(rng, 1)])
    return {"type": "array", "items": random_response(rng, 1)} if name == "rows" else {"type": "string"}


def content(schema, media_type=JSON):
    return {"content": {media_type: {"schema": schema}}}


def shared(name):
    return {"$ref": f"#/components/schemas/{name}"}


def operations(project):
    paths, keys = project[SPEC]["paths"], project[POLICY]["operations"]
    return {key: paths[key.split()[1]][key.split()[0].lower()] for key in keys}


def schema_in(holder):
    return next(iter(holder["content"].values()))["schema"]


def nested(project, schema, path=""):
    """A schema and each one inside it, shared ones included, with its dotted path."""
    if "$ref" in schema:
        schema = project[SPEC]["components"]["schemas"][schema["$ref"].rpartition("/")[2]]
    yield path, schema
    for name, field in schema.get("properties", {}).items():
        yield from nested(project, field, f"{path}.{name}".lstrip("."))
    branches = [branch for word in ("anyOf", "oneOf", "allOf") for branch in schema.get(word, ())]
    for inner in [schema["items"], *branches] if "items" in schema else branches:
        yield from nested(project, inner, path)


def request_schemas(project, operation):
    """Each with the dotted path that a policy most likely knows it by. A wrong guess does not compile."""
    found = []
    for parameter in operation["parameters"]:
        found += nested(project, parameter["schema"], parameter["name"].replace("[", "_").rstrip("]"))
    if body := operation.get("requestBody"):
        _, top = next(nested(project, schema_in(body)))
        in_path = {each["name"] for each in operation["parameters"] if each["in"] == "path"}
        is_flat = top.get("properties") and in_path.isdisjoint(top["properties"])
        found += nested(project, top, "" if is_flat else "body")
    return found
