"""The CPU time of `lock`, `check` and `diff` with ten routes, as a multiple of one compile.

python -m benchmarks.review [SPEC] [--operations N] [--rounds N]
"""

import argparse
import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from adapter.model.values import Json, JsonObject
from adapter.openapi.read.file import parse_file
from adapter.project.load import load_catalog
from benchmarks.generated import generate_spec

ROUTES = 10
ADAPTER = [sys.executable, "-m", "adapter"]
GIT = ["git", "-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "commit.gpgsign=false"]
COMPILE = [sys.executable, "-c", "import pathlib, adapter.project.load as p; p.load_catalog(pathlib.Path())"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("spec", nargs="?", type=Path, help="a spec in one file; by default a generated one")
    parser.add_argument("--operations", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    spec = parse_file("spec", options.spec.read_bytes()).data if options.spec else generate_spec(options.operations)
    with tempfile.TemporaryDirectory() as folder:
        same, changed = Path(folder, "same"), Path(folder, "changed")
        tools = _make_project(same, spec)
        shutil.copytree(same, changed)
        _add_a_field(spec)
        (changed / "specs/api.json").write_text(json.dumps(spec))
        commands = {
            "compile": (same, COMPILE),
            "lock": (same, [*ADAPTER, "lock"]),
            "check": (same, [*ADAPTER, "check"]),
            "diff, no change": (same, [*ADAPTER, "diff"]),
            "diff, a new field in the most used schema": (changed, [*ADAPTER, "diff", "--format", "markdown"]),
            "diff, no project at the base": (same, [*ADAPTER, "diff", "--base", "HEAD~", "--format", "markdown"]),
        }
        rounds = [{name: _cpu(*command) for name, command in commands.items()} for _ in range(options.rounds)]
        lock = (same / "routes/route0.lock").read_bytes()
    print(f"{ROUTES} routes that each open all {tools:,} tools; a lock has {len(lock) / 1e6:.2f} MB", end="")
    print(f" in {len(lock.splitlines()):,} lines. Least CPU time of {options.rounds} rounds, in a new process:")
    least = {name: min(times[name] for times in rounds) for name in commands}
    for name, seconds in least.items():
        print(f"{name:<44}{seconds:6.2f} s{seconds / least['compile']:6.2f} x")


def _make_project(root: Path, spec: JsonObject) -> int:
    """Every route opens every tool, which is the most that ten routes can cost."""
    for folder in ("specs", "routes"):
        (root / folder).mkdir(parents=True)
    source = {"spec": "specs/api.json", "base_url": "${API_URL}", "credential": {"type": "none"}}
    (root / "adapter.yaml").write_text(json.dumps({"version": 1, "identity": "dev", "sources": {"api": source}}))
    (root / "specs/api.json").write_text(json.dumps(spec))
    tools = [tool for tool in load_catalog(root).catalog.capabilities.values() if tool.enabled]
    named = {risk: [tool.name for tool in tools if tool.risk == risk] for risk in ("write", "dangerous")}
    for number in range(ROUTES):
        grant = {"to": {"scopes": [f"team{number}"]}, "source": "api", "allow": ["*"], **named}
        test = {"name": "a stranger has nothing", "as": {"sub": "stranger"}, "only": []}
        route = {"grants": [grant], "approvers": {"scopes": ["approve"]}, "tests": [test]}
        (root / f"routes/route{number}.yaml").write_text(json.dumps(route))
    for command in (
        [*ADAPTER, "lock"],
        [*GIT, "init"],
        [*GIT, "commit", "--allow-empty", "-m", "Empty"],
        [*GIT, "add", "."],
        [*GIT, "commit", "-m", "Locked"],
    ):
        _cpu(root, command)
    return len(tools)


def _add_a_field(spec: JsonObject) -> None:
    schemas = spec.get("components", {}).get("schemas") or spec["definitions"]
    references = [reference.rpartition("/")[2] for reference in _references(spec)]
    name = max((name for name in schemas if "properties" in schemas[name]), key=references.count)
    schemas[name]["properties"]["national_id"] = {"type": "string"}


def _references(node: Json) -> Iterator[str]:
    if isinstance(node, dict) and isinstance(node.get("$ref"), str):
        yield node["$ref"]
    for item in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        yield from _references(item)


def _cpu(folder: Path, command: list[str]) -> float:
    """With the time of the git processes that it starts."""
    environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[1])}
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


if __name__ == "__main__":
    main()
