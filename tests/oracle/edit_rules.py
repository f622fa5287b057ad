"""Mutations of the policy, the route and adapter.yaml."""

from tests.oracle.editing import mutation, pick, toggle, vary
from tests.oracle.projects import AUDIENCES, CREDENTIALS, POLICY, ROUTE, SETTINGS, operations, request_schemas

PINS = {
    "tenant_id": [{"claim": "tenant"}] * 4 + [{"claim": "region"}, {"value": "acme"}, {"value": "globex"}],
    "owner": [{"claim": "sub"}, {"claim": "region"}],
    "amount": [{"value": 10}, {"value": 500}],
    "status": [{"value": "open"}, {"value": "void"}, {"claim": "region"}],
    "debug": [{"value": False}, {"value": True}],
    "tags": [{"value": ["open"]}, {"claim": "tenant"}],
    "id": [{"claim": "sub"}, {"value": "a/b"}],
}
PINS["tenantId"] = PINS["filter_tenant_id"] = PINS["tenant_id"]
CONDITIONS = {
    "amount": [(">", 10), (">", 100), (">=", 100), ("<", 10), ("==", 500), ("!=", 10)],
    "status": [("==", "paid"), ("!=", "open"), ("in", ["open", "paid"]), ("in", ["paid"]), ("contains", "p")],
    "tenant_id": [("!=", "acme"), ("==", "globex")],
    "debug": [("==", True), ("!=", False)],
    "tags": [("contains", "paid")],
}
RETURNED = ["id", "total", "iban", "customer", "customer.id", "customer.iban", "rows", "rows.total", "undeclared"]
_LISTS = ("write", "dangerous", "system")


def _entry(rng, project):
    return pick(rng, project[POLICY]["operations"].values())


def _entry_and_paths(rng, project):
    key, operation = pick(rng, operations(project).items())
    return project[POLICY]["operations"][key], sorted({path for path, _ in request_schemas(project, operation) if path})


def _leaf(path):
    return path.rpartition(".")[2]


def _vary_pin(rng, holder, paths):
    pins = holder.setdefault("pin", {})
    path = pick(rng, pins if pins and rng.random() < 0.4 else (path for path in paths if _leaf(path) in PINS))
    vary(rng, pins, path, PINS[_leaf(path)])
    if not pins:
        del holder["pin"]


def _list_of(entry):
    return "system" if entry.get("exposure") == "system" else entry["risk"]


def _relist(project, entry, was):
    """Moves a tool to the list that its new risk or exposure needs, in the grants that had it."""
    for grant in project[ROUTE]["grants"]:
        if entry["name"] in grant.get(was, ()):
            grant[was].remove(entry["name"])
        elif was != "read" or (grant["source"], grant["allow"]) != ("shop", ["*"]):
            continue
        if _list_of(entry) in _LISTS:
            grant.setdefault(_list_of(entry), []).append(entry["name"])


@mutation(9)
def pin(rng, project):
    _vary_pin(rng, *_entry_and_paths(rng, project))


@mutation(4)
def pin_in_source(rng, project):
    _vary_pin(rng, project[POLICY], _entry_and_paths(rng, project)[1])


@mutation(6)
def omit(rng, project):
    entry, paths = _entry_and_paths(rng, project)
    toggle(rng, entry, "omit", paths)


@mutation(2)
def omit_in_source(rng, project):
    toggle(rng, project[POLICY], "omit", _entry_and_paths(rng, project)[1])


@mutation(2)
def pin_what_was_omitted(rng, project):
    entry = _entry(rng, project)
    path = pick(rng, (path for path in entry.get("omit", []) + project[POLICY].get("omit", []) if _leaf(path) in PINS))
    entry["omit"] = [each for each in entry.get("omit", ()) if each != path]
    entry.setdefault("pin", {})[path] = pick(rng, PINS[_leaf(path)])


@mutation(2)
def pin_and_loosen(rng, project):
    """The schema of a pinned argument is hidden from callers, so the two edits can pass for one narrowing."""
    key, operation = pick(rng, operations(project).items())
    bounded = (each for each in request_schemas(project, operation) if each[1].keys() & {"enum", "maximum"})
    path, schema = pick(rng, (each for each in bounded if _leaf(each[0]) in PINS))
    schema.pop("enum", None)
    schema.pop("maximum", None)
    project[POLICY]["operations"][key].setdefault("pin", {})[path] = pick(rng, PINS[_leaf(path)])


@mutation(6)
def free(rng, project):
    entry, paths = _entry_and_paths(rng, project)
    hidden = [path for holder in (entry, project[POLICY]) for key in ("pin", "omit") for path in holder.get(key, ())]
    toggle(rng, entry, "free", (path for path in paths if path not in hidden and _leaf(path) in map(_leaf, hidden)))


@mutation(2)
def approval(rng, project):
    vary(rng, _entry(rng, project), "approval", ["always", "never"])


@mutation(7)
def approval_condition(rng, project):
    entry, paths = _entry_and_paths(rng, project)
    conditions = [{"param": path, "op": "exists"} for path in paths]
    for path in paths:
        conditions += [{"param": path, "op": op, "value": value} for op, value in CONDITIONS.get(_leaf(path), ())]
    written = entry["approval"] if isinstance(entry.get("approval"), dict) else {}
    if written and rng.random() < 0.4:
        replaced = written["when"].pop()
        written["when"].append(pick(rng, (each for each in conditions if each["param"] == replaced["param"])))
    else:
        toggle(rng, written, "when", conditions)
    entry["approval"] = written or "never"


@mutation(4)
def returns(rng, project):
    entry = _entry(rng, project)
    if isinstance(entry.get("returns"), list) and rng.random() < 0.7:
        toggle(rng, entry, "returns", RETURNED)
    else:
        vary(rng, entry, "returns", ["all", "declared", rng.sample(RETURNED, 2), rng.sample(RETURNED, 3)])


@mutation(1)
def returns_in_source(rng, project):
    vary(rng, project[POLICY], "returns", ["declared"])


@mutation(4)
def switch(rng, project):
    entry, paths = _entry_and_paths(rng, project)
    values = {"open": [True], "idempotent": [True], "unpinned": [True], "enabled": [False], "allow_slash": [["id"]]}
    values["sensitive"] = [[path] for path in paths]
    key = pick(rng, [*values, "open", "idempotent"])
    vary(rng, entry, key, values[key])


@mutation(2)
def risk_or_exposure(rng, project):
    was = _list_of(entry := _entry(rng, project))
    if rng.random() < 0.7:
        entry["risk"] = pick(rng, ["read", "write", "dangerous"])
    else:
        vary(rng, entry, "exposure", ["system"])
    _relist(project, entry, was)


@mutation(1)
def scope(rng, project):
    _entry(rng, project)["scope"] = pick(rng, ["order.list", "order.create", "refund.apply"])


@mutation(3)
def audience(rng, project):
    pick(rng, project[ROUTE]["grants"])["to"] = pick(rng, ["anyone", *AUDIENCES])


@mutation(2)
def add_grant(rng, project):
    grant = {"to": pick(rng, ["anyone", *AUDIENCES]), "source": pick(rng, ["shop", "crm"]), "allow": ["*"]}
    if grant["source"] == "shop" and _list_of(entry := _entry(rng, project)) in _LISTS:
        grant[_list_of(entry)] = [entry["name"]]
    project[ROUTE]["grants"].append(grant)


@mutation(2)
def remove_grant(rng, project):
    grants = project[ROUTE]["grants"]
    grants.remove(pick(rng, grants if len(grants) > 1 else ()))


@mutation(2)
def granted_tools(rng, project):
    grant = pick(rng, (grant for grant in project[ROUTE]["grants"] if grant["source"] == "shop"))
    entry = _entry(rng, project)
    if _list_of(entry) in _LISTS:
        toggle(rng, grant, _list_of(entry), [entry["name"]])
    else:
        grant["allow"] = pick(rng, [["*"], ["order.*"], ["refund.*"], ["order.create", "order.update"]])


@mutation(3)
def deny(rng, project):
    names = [entry["name"] for entry in project[POLICY]["operations"].values()]
    toggle(rng, project[ROUTE], "deny", [*names, *(f"{name[:-1]}*" for name in names), "contact_*"])


@mutation(1)
def require_catalog_scope(rng, project):
    vary(rng, project[ROUTE], "require_catalog_scope", [True])


@mutation(3)
def approvers(rng, project):
    with_requester = [audience | {"allow_requester": True} for audience in AUDIENCES[:4]]
    vary(rng, project[ROUTE], "approvers", ["anyone", *AUDIENCES, *with_requester])


@mutation(2)
def tenant_claims(rng, project):
    vary(rng, project[SETTINGS], "tenant_claims", [[], ["tenant"], ["region"], ["tenant", "region"]])


@mutation(3)
def credential(rng, project):
    pick(rng, project[SETTINGS]["sources"].values())["credential"] = pick(rng, CREDENTIALS)


@mutation(2)
def not_applied(rng, project):
    vary(rng, project[SETTINGS]["sources"]["shop"], "not_applied", [[], [429], [503], [429, 503], [409, 429]])


@mutation(1)
def address_or_size(rng, project):
    key, values = pick(rng, [("base_url", ["https://api.example/v2"]), ("max_result_size", ["1KB", "1MB"])])
    vary(rng, project[SETTINGS]["sources"]["shop"], key, values)


@mutation(1)
def identity(rng, project):
    issuer = {"issuer": "https://id.example"}
    project[SETTINGS]["identity"] = pick(rng, ["dev", issuer, issuer | {"audience": "{route}"}])
