"""Runs ACC's v1 conformance vectors through the reader, the catalog, a route and `decide`.

Usage: python -m benchmarks.acc VECTORS, where VECTORS is conformance/v1/vectors.json of
https://github.com/agent-capability/agent-capability-contract.
"""

import argparse
import json
from collections.abc import Callable
from pathlib import Path

from adapter.catalog.build import SourceInput, build_catalog
from adapter.config.route_file import RouteFile
from adapter.config.strict import parse
from adapter.model.capability import Capability, Catalog
from adapter.model.principal import Principal
from adapter.model.route import Restrictions
from adapter.model.values import JsonObject
from adapter.openapi.read.spec import read_spec
from adapter.policy.compile_route import compile_route
from adapter.policy.decide import decide, encoded
from adapter.policy.decision import Allow, Attempt, Decision, Deny
from adapter.policy.tool import tools_of

LEVELS = {"read": "low", "write": "medium", "dangerous": "high"}


def _compile(given: JsonObject) -> tuple[Catalog, Capability]:
    """The path says nothing, so the declaration alone decides."""
    operation: JsonObject = {"x-agent-capability": given["declaration"], "responses": {}}
    if "parameter_schema" in given:
        operation["requestBody"] = {"content": {"application/json": {"schema": given["parameter_schema"]}}}
    document = {"openapi": "3.1.0", "paths": {"/things": {given.get("http_method", "POST").lower(): operation}}}
    catalog = build_catalog([SourceInput("api", read_spec("api.json", lambda _: json.dumps(document).encode()))])
    return catalog, next(iter(catalog.capabilities.values()))


def _decide(given: JsonObject) -> Decision:
    catalog, tool = _compile(given)
    grant = {"to": "anyone", "source": "api", "allow": [tool.scope] if given.get("scope_allowed", True) else []}
    if tool.risk != "read":
        grant[tool.risk] = [tool.name]
    written = json.dumps({"grants": [grant], "approvers": "anyone"}).encode()
    route, _ = compile_route("agent", parse(RouteFile, "agent.yaml", written), tools_of(catalog), ["api"])
    attempt = Attempt(tool.name, given.get("args", {}))
    return encoded(decide(route, Principal.from_claims({"sub": "someone"}), attempt, Restrictions(), 0))


def _declaration(given: JsonObject) -> JsonObject:
    codes = [diagnostic.code.removeprefix("acc-").replace("-", "_") for diagnostic in _compile(given)[0].diagnostics]
    return {"valid": False, "diagnostic": codes[0]} if codes else {"valid": True}


def _approval(given: JsonObject) -> JsonObject:
    decision = _decide(given)
    if isinstance(decision, Deny):
        return {"decision": f"reject_{decision.failure.code}"}
    return {"decision": "allow" if isinstance(decision, Allow) else "approval_required"}


KINDS: dict[str, Callable[[JsonObject], JsonObject]] = {
    "declaration": _declaration,
    "exposure": lambda given: {"exposed": not isinstance(_decide(given), Deny)},
    "approval": _approval,
    "risk-default": lambda given: {"effective_risk": LEVELS[_compile(given)[1].risk]},
    "audit-hint": lambda given: {"audit_sensitive": "*" in _compile(given)[1].sensitive},
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vectors", type=Path)
    vectors = json.loads(parser.parse_args().vectors.read_bytes())["vectors"]
    passed = skipped = 0
    for vector in vectors:
        if vector["input"].get("trusted_subject") is False:
            skipped += 1
            print(f"{vector['id']}: not run; a caller without a verified subject gets 401 before any route")
            continue
        got = KINDS[vector["kind"]](vector["input"]) if vector["kind"] in KINDS else "an unknown kind of vector"
        passed += got == vector["expected"]
        if got != vector["expected"]:
            print(f"{vector['id']}: got {got}, expected {vector['expected']}")
    print(f"{passed} of {len(vectors)} vectors pass, {skipped} not run")
    return int(passed + skipped < len(vectors))


if __name__ == "__main__":
    raise SystemExit(main())
