"""Tables of error codes. The codes are found in the source, and codes.toml says what each means."""

import ast
import re
import tomllib
import typing
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path

import adapter
from adapter.catalog.lint.digest import KINDS
from adapter.model.result import ErrorCode
from manual.markdown import table

CALLS = "calls"
MEANINGS = tomllib.loads(Path(__file__).with_name("codes.toml").read_text("utf-8"))

_OTHER_PACKAGES = ("client", "gateway", "identity", "server", "store", "upstream")
"""A `code` in these packages is OAuth's, SQL's or a call's."""


def codes_table(group: str) -> str:
    if group == CALLS:
        _match(set(typing.get_args(ErrorCode)), set(MEANINGS[CALLS]))
        return table(["Code", "When"], [(f"`{code}`", text) for code, text in MEANINGS[CALLS].items()])
    groups = [severities for name, severities in MEANINGS.items() if name != CALLS]
    _match(diagnostic_codes(), {code for severities in groups for codes in severities.values() for code in codes})
    rows = [(f"`{code}`", level, text) for level, codes in MEANINGS[group].items() for code, text in codes.items()]
    return table(["Code", "Severity", "Cause"], rows)


def _match(in_source: set[str], explained: set[str]) -> None:
    if in_source != explained:
        lacking, extra = sorted(in_source - explained), sorted(explained - in_source)
        raise ValueError(f"manual/codes.toml lacks {lacking}, and the source lacks {extra}")


@cache
def diagnostic_codes() -> set[str]:
    """Lint's kinds, and every literal that is given to a parameter, a field or a variable named `code`."""
    package = Path(adapter.__file__).parent
    files = [path for path in package.rglob("*.py") if path.relative_to(package).parts[0] not in _OTHER_PACKAGES]
    nodes = [node for path in files for node in ast.walk(ast.parse(path.read_bytes()))]
    places = defaultdict(set)
    for node in nodes:
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and "code" in (names := _parameters(node)):
            places[node.name].add(names.index("code"))
    del places["Suggestion"]  # A finding of `adapter stats`.
    literals = {text for node in nodes for value in _given_as_code(node, places) for text in _literals(value)}
    literals -= set(typing.get_args(ErrorCode))
    return {text for text in literals if re.fullmatch(r"[a-z]+(-[a-z]+)*", text)} | set(KINDS)


def _parameters(node: ast.FunctionDef | ast.ClassDef) -> list[str]:
    if isinstance(node, ast.FunctionDef):
        return [each.arg for each in node.args.args if each.arg != "self"]
    for each in node.body:
        if isinstance(each, ast.FunctionDef) and each.name == "__init__":
            return _parameters(each)
    return [ast.unparse(each.target) for each in node.body if isinstance(each, ast.AnnAssign)]


def _given_as_code(node: ast.AST, places: Mapping[str, set[int]]) -> Iterator[ast.expr]:
    match node:
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name), args=given):
            yield from (given[place] for place in places.get(name, ()) if place < len(given))
        case ast.keyword(arg="code", value=value) | ast.Assign(targets=[ast.Name(id="code")], value=value):
            yield value
        case ast.arguments(args=[*_, ast.arg(arg="code")], defaults=[*_, value]):
            yield value


def _literals(value: ast.expr) -> list[str]:
    if isinstance(value, ast.IfExp):
        return _literals(value.body) + _literals(value.orelse)
    return [value.value] if isinstance(value, ast.Constant) and isinstance(value.value, str) else []
