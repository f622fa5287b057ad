"""Routes compiled in memory, for tests of pure code."""

import json

from adapter.catalog.build import SourceInput, build_catalog
from adapter.config.policy_file import PolicyFile
from adapter.config.route_file import RouteFile
from adapter.config.strict import parse
from adapter.model.principal import Principal
from adapter.openapi.read.spec import read_spec
from adapter.policy.compile_route import compile_route
from adapter.policy.tool import tools_of
from tests.support.project import SHOP


def _bytes(content):
    return (content if isinstance(content, str) else json.dumps(content)).encode()


def catalog_of(spec=None, policy=None):
    """Of one source named shop. Each file is text or a JSON value, and by default the test shop's."""
    spec = spec or (SHOP / "specs/shop.yaml").read_text("utf-8")
    policy = (SHOP / "policies/shop.yaml").read_text("utf-8") if policy is None else policy
    parsed = parse(PolicyFile, "policies/shop.yaml", _bytes(policy))
    catalog = build_catalog([SourceInput("shop", read_spec("shop.yaml", lambda _: _bytes(spec)), parsed)])
    assert not [d for d in (*parsed.diagnostics, *catalog.diagnostics) if d.severity == "error"]
    return catalog


def compiled(route, catalog):
    """The route and its errors."""
    parsed = parse(RouteFile, "routes/support.yaml", _bytes(route))
    result, diagnostics = compile_route("support", parsed, tools_of(catalog), ["shop"])
    return result, sorted(d for d in (*parsed.diagnostics, *diagnostics) if d.severity == "error")


def route_of(route=None, catalog=None):
    result, errors = compiled(route or (SHOP / "routes/support.yaml").read_text("utf-8"), catalog or catalog_of())
    assert errors == []
    return result


def principal(**claims):
    claims = {"sub": "agent", "scope": "support", "tenant": "acme"} | claims
    return Principal.from_claims({name: value for name, value in claims.items() if value is not None})
