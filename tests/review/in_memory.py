"""A project of one source and one route, compiled from plain values with no files."""

import json
from dataclasses import dataclass

from adapter.catalog.build import SourceInput, build_catalog
from adapter.config.policy_file import PolicyFile
from adapter.config.route_file import RouteFile
from adapter.config.settings import Settings
from adapter.config.strict import parse
from adapter.model.diagnostic import ProjectError, has_errors
from adapter.openapi.read.spec import read_spec
from adapter.policy.compile_route import compile_route
from adapter.policy.route import Route
from adapter.policy.tool import tools_of
from adapter.review.diff.routes import diff_locks
from adapter.review.lock.file import Lock, split_lock
from adapter.review.lock.write import compile_locks

SETTINGS = Settings.model_validate(
    {
        "version": 1,
        "identity": "dev",
        "sources": {"api": {"spec": "api.json", "base_url": "http://127.0.0.1:1", "credential": {"type": "none"}}},
    }
)
READ_ALL = {"grants": [{"to": "anyone", "source": "api", "allow": ["*"]}]}


@dataclass
class Compiled:
    route: Route
    lock: Lock


def spec_of(paths, schemas=None):
    return {"openapi": "3.1.0", "info": {"title": "t"}, "paths": paths, "components": {"schemas": schemas or {}}}


def json_content(schema):
    return {"content": {"application/json": {"schema": schema}}}


def compiled(spec, policy=None, route=READ_ALL):
    """Raises ProjectError for any mistake."""
    policy = parse(PolicyFile, "policy.yaml", json.dumps(policy or {}).encode())
    parsed = parse(RouteFile, "route.yaml", json.dumps(route).encode())
    catalog = build_catalog([SourceInput("api", read_spec("api.json", lambda _: json.dumps(spec).encode()), policy)])
    route, diagnostics = compile_route("desk", parsed, tools_of(catalog), ["api"])
    if has_errors(found := [*policy.diagnostics, *parsed.diagnostics, *catalog.diagnostics, *diagnostics]):
        raise ProjectError(found)
    return Compiled(route, compile_locks(SETTINGS, {"desk": route})["desk"])


def between(old, new):
    """The old lock is read back from its bytes, as it is from git."""
    return diff_locks({"desk": split_lock("desk", old.lock.content)}, {"desk": new.lock})


def directions(old, new):
    return {change.direction for change in between(old, new)}
