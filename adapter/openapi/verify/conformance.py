"""Strict conformance of a spec to OpenAPI, as advice. The validator is given one document with no way out of it."""

import json
import re
from collections.abc import Callable, Iterator
from itertools import islice
from urllib.parse import quote, unquote

from jsonschema.exceptions import ValidationError
from openapi_spec_validator.shortcuts import get_validator_cls
from prance import BaseParser

from adapter.config.document import Document
from adapter.model.diagnostic import Diagnostic, Location
from adapter.model.values import Json, JsonObject
from adapter.openapi.read.file import parse_file
from adapter.openapi.read.refs import Broken, References, is_reference

MAX_FINDINGS = 50

_Path = tuple[str | int, ...]
_ADDRESSES = frozenset({"$id", "id", "$schema", "$dynamicRef", "$recursiveRef", "jsonSchemaDialect", "$self"})
_FIX = "the adapter serves it anyway; stricter tools may not, so tell the API's owner"


def check_conformance(file: str, read: Callable[[str], bytes], root: str) -> list[Diagnostic]:
    """`read` and `root` are as for `read_spec`."""
    bundle = _Bundle(References(parse_file(file, read(file)), read, root))
    found: set[Diagnostic] = set()
    try:
        found.update(islice(_violations(bundle), MAX_FINDINGS + 1))
    except Exception as error:  # The validator takes a well-formed spec for granted, and fails in many ways on others.
        message = f"strict validation stopped early: {type(error).__name__}: {str(error).partition(chr(10))[0]:.200}"
        found.add(Diagnostic(Location(file), "nonconforming", message, _FIX, "advice"))
    if len(found) > MAX_FINDINGS:
        found.add(Diagnostic(Location(file), "nonconforming", "there are more than are listed here", _FIX, "advice"))
    return sorted(found | bundle.broken)


def _violations(bundle: "_Bundle") -> Iterator[Diagnostic]:
    if _prance_accepts(bundle.data):
        return
    # prance stops at the first violation, so the list comes from its backend.
    for error in get_validator_cls(bundle.data)(bundle.data).iter_errors():
        deepest = _deepest(error)
        said, path = deepest.message.partition("\n")[0], tuple(deepest.absolute_path)
        place = f"at {'.'.join(map(str, path[-5:]))}: " if path else ""
        if not path:  # A rule that is not in the schema has no place, but its message may quote one.
            path = next((("paths", quoted) for quoted in re.findall("'(/[^']*)'", said)), ())
        if len(said) > 200:  # It starts with the whole offending value.
            said = f"{said[:80]} … {said[-110:]}"
        yield Diagnostic(bundle.locate(path), "nonconforming", place + said, _FIX, "advice")


def _deepest(error: ValidationError) -> ValidationError:
    """Of the alternatives that a value failed, the one that got furthest. "It is not a reference" never helps."""
    causes = [_deepest(cause) for cause in error.context or () if cause.validator_value != ["$ref"]]
    return max(causes, key=lambda cause: len(cause.absolute_path), default=error)


def _prance_accepts(data: JsonObject) -> bool:
    parser = BaseParser(spec_string=json.dumps(data), lazy=True, backend="openapi-spec-validator")
    parser.url = None  # Its placeholder ends in .yaml, which selects a parser that is a hundred times slower.
    try:
        parser.parse()
    except Exception:  # Whatever it is, the backend meets it again and it is reported there.
        return False
    return True


class _Bundle:
    """A spec's files as one document. A part of another file is put where it is first used."""

    def __init__(self, references: References) -> None:
        self._references = references
        self._placed: dict[tuple[str, str], _Path] = {}
        self._origins: dict[_Path, tuple[Document, _Path]] = {(): (references.entry, ())}
        self.broken: set[Diagnostic] = set()
        self.data: JsonObject = self._copy(references.entry.data, ())

    def locate(self, path: _Path) -> Location:
        end = next(end for end in range(len(path), -1, -1) if path[:end] in self._origins)
        document, start = self._origins[path[:end]]
        return document.locate(*start, *path[end:])

    def _copy(self, node: Json, path: _Path) -> Json:
        if isinstance(node, list):
            return [self._copy(item, (*path, index)) for index, item in enumerate(node)]
        if not isinstance(node, dict):
            return node
        if is_reference(node):
            return self._reference(node, path)
        kept = ((key, value) for key, value in node.items() if not _leads_away(key, value, path))
        return {key: self._copy(value, (*path, key)) for key, value in kept}

    def _reference(self, node: JsonObject, path: _Path) -> Json:
        target = self._references.target(node)
        if isinstance(target, Broken):
            message = f'the reference "{node["$ref"]:.120}" {target.reason}'
            self.broken.add(Diagnostic(self.locate(path), "nonconforming", message, _FIX, "advice"))
            return {}
        steps = tuple(step.replace("~1", "/").replace("~0", "~") for step in unquote(target.pointer).split("/")[1:])
        if target.document is self._references.entry and target.pointer.startswith("/"):
            return _pointing_to(steps)
        first = self._placed.setdefault((target.document.file, target.pointer), path)
        if first is not path:
            return _pointing_to(first)
        self._origins[path] = target.document, steps
        return self._copy(target.node, path)


def _pointing_to(path: _Path) -> JsonObject:
    return {"$ref": "#" + "".join("/" + quote(str(step).replace("~", "~0").replace("/", "~1")) for step in path)}


def _leads_away(key: str, value: Json, path: _Path) -> bool:
    """Whether the validator would take this for the address of another document."""
    is_address = key in _ADDRESSES or path[-2:] == ("discriminator", "mapping")
    return is_address and isinstance(value, str) and not value.startswith("#") and (":" in value or "/" in value)
