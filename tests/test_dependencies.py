"""pyproject.toml declares what is imported and nothing idle, and requirements.txt pins all of it."""

import ast
import sys
import tomllib
from functools import cache
from importlib.metadata import distribution, packages_distributions

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support.project import REPOSITORY

PROJECT = tomllib.loads((REPOSITORY / "pyproject.toml").read_text("utf-8"))["project"]
EXTRAS = PROJECT["optional-dependencies"]
FOLDERS = ("adapter", "benchmarks", "examples", "manual", "tests")
USED_WITHOUT_IMPORT = {
    "httptools": "uvicorn's HTTP parser, whose protocol the server extends",
    "uvloop": "uvicorn's event loop",
    "wordllama": "its files are the default search model",
}
DECLARED_AS = {
    "fastmcp-slim": "fastmcp",
    # Without the `hosts` extra, only the names of these modules are known.
    "agents": "openai-agents",
    "google": "google-genai",
    "pydantic-ai": "pydantic-ai-slim",
}


def requirements(lines):
    return {canonicalize_name(each.name): each for each in map(Requirement, lines)}


FOR_TESTS = {"dev", "hosts"}
RUNTIME = requirements(PROJECT["dependencies"] + [line for name in EXTRAS.keys() - FOR_TESTS for line in EXTRAS[name]])
EVERYTHING = RUNTIME | requirements(line for name in FOR_TESTS for line in EXTRAS[name])
installed = cache(packages_distributions)


def imported_modules(folder):
    for path in (REPOSITORY / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield from (f"{node.module}.{alias.name}" for alias in node.names)


def distribution_of(module):
    """Where several share a namespace, the one with the deepest of the module's packages. An extra may be absent."""
    parts = module.split(".")
    names = installed().get(parts[0], parts[:1])
    if len(set(names)) > 1:
        owners = {str(file): name for name in names for file in distribution(name).files}
        packages = ("/".join(parts[:depth]) + "/__init__.py" for depth in range(len(parts), 0, -1))
        names = [owners[package] for package in packages if package in owners] or parts[:1]
    name = canonicalize_name(names[0])
    return DECLARED_AS.get(name, name)


@cache
def imported(folder):
    own = sys.stdlib_module_names | set(FOLDERS)
    return {distribution_of(name) for name in set(imported_modules(folder)) if name.partition(".")[0] not in own}


@pytest.mark.parametrize("folder", FOLDERS)
def test_what_is_imported_is_declared(folder):
    assert imported(folder)
    assert imported(folder) - (RUNTIME if folder == "adapter" else EVERYTHING).keys() == set()


def test_what_is_declared_is_used():
    assert RUNTIME.keys() - imported("adapter") == USED_WITHOUT_IMPORT.keys()


def test_the_pins_are_plain_versions_that_meet_every_declaration():
    pins = requirements((REPOSITORY / "requirements.txt").read_text("utf-8").splitlines())
    assert [name for name, pin in pins.items() if pin.url or not str(pin.specifier).startswith("==")] == []
    versions = {name: str(pin.specifier).removeprefix("==") for name, pin in pins.items()}
    assert [name for name, declared in EVERYTHING.items() if versions[name] not in declared.specifier] == []


@pytest.mark.parametrize("name", ["aiohttp", "uvicorn"])
def test_a_library_whose_internals_are_used_is_held_to_its_minor_version(name):
    major, minor = distribution(name).version.split(".")[:2]
    assert f"{major}.{int(minor) + 1}" not in RUNTIME[name].specifier
