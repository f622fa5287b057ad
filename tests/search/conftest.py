import json

import pytest

from adapter.catalog.build import SourceInput, build_catalog
from adapter.config.policy_file import PolicyFile
from adapter.config.strict import parse
from adapter.openapi.read.spec import read_spec
from adapter.policy.route import Surface
from adapter.policy.surface import whole_surface
from adapter.project.load import load_project
from tests.support.project import REPOSITORY


def _surface(tools):
    tools = {tool.name: tool for tool in sorted(tools, key=lambda tool: tool.name)}
    return Surface(tools, {}, frozenset(tool.risk for tool in tools.values()))


def _tools(operations, source="api"):
    """From {"GET /orders": ("order_list", "List orders", {more of its policy entry})}."""
    paths, policy = {}, {}
    for key, (name, summary, *more) in operations.items():
        method, path = key.split()
        paths.setdefault(path, {})[method.lower()] = {"summary": summary, "responses": {"200": {"description": "ok"}}}
        policy[key] = {"name": name, **(more[0] if more else {})}
    spec = json.dumps({"openapi": "3.0.3", "info": {"title": "t", "version": "1"}, "paths": paths}).encode()
    parsed = parse(PolicyFile, "policy.yaml", json.dumps({"operations": policy}, ensure_ascii=False).encode())
    catalog = build_catalog([SourceInput(source, read_spec("api.json", lambda _: spec), parsed)])
    return list(catalog.capabilities.values())


@pytest.fixture(scope="session")
def surface_with():
    return _surface


@pytest.fixture(scope="session")
def tools_of():
    return _tools


@pytest.fixture(scope="session")
def example():
    return load_project(REPOSITORY)


@pytest.fixture(scope="session")
def support(example):
    return whole_surface(example.routes["support"])
