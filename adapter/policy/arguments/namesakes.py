"""What an API may take an argument to be, besides the value at its own path: a namesake, or a default."""

from collections.abc import Iterator
from dataclasses import replace

from adapter.model.binding import Layout
from adapter.model.capability import Capability
from adapter.model.values import Json, JsonObject
from adapter.policy.arguments.json_patch import patch_step, pointer_keys
from adapter.schema.lookup import fields_at, through_arrays
from adapter.schema.name_search import NameMatch, NameSearch, leads_into
from adapter.schema.normalise import MAX_DEPTH, Fields

_ABSENT = object()
_ANYTHING = Fields([], {}, {})


class Namesakes:
    """For the arguments that a tool's rules read."""

    def __init__(self, tool: Capability, layout: Layout) -> None:
        schema, self._layout, self._omitted = tool.operation.schema, layout, tool.omitted
        self._schema = schema
        self._fields = Fields([schema], schema.get("$defs", {}), {})
        params = tool.judged_paths
        self._searches = {
            param: NameSearch.for_namesakes(layout, {param, self._as_xml(param)}, at_any_depth=False)
            for param in params
        }

    def arguments(self) -> set[str]:
        """The declared arguments that are namesakes themselves."""
        searches = self._searches.values()
        return {name for name in self._fields.declared if any(search.argument(name).names for search in searches)}

    def read(self, param: str, values: JsonObject) -> tuple[list[Json], list[Json]]:
        """The values that are sent under this name, in any place and spelling, and the defaults of those left out."""
        given: list[Json] = []
        defaults: list[Json] = []
        for value, is_default in self._found(param, values):
            (defaults if is_default else given).append(value)
        return given, defaults

    def _found(self, param: str, values: JsonObject) -> Iterator[tuple[Json, bool]]:
        search = self._searches[param]

        def visit(
            value: Json, path: str, match: NameMatch, fields: Fields, is_default: bool
        ) -> Iterator[tuple[Json, bool]]:
            if not (match.names or match.begun) or path.count(".") > MAX_DEPTH:
                return
            if path in self._omitted and not f"{param}.".startswith(f"{path}."):
                return  # No caller could change that default, so every call would ask.
            readings = [] if value is _ABSENT else [(value, is_default)]
            if value is _ABSENT or (not is_default and self._sends_nothing(path, value)):
                readings += [(branch["default"], True) for branch in fields.branches if "default" in branch]
            if match.names:
                yield from readings
                return
            # The fields of an absent object have their defaults too.
            for each, by_default in readings or [({}, True)]:
                for record, inner in _records({} if each is None else each, fields):
                    for key in record.keys() | inner.declared.keys():
                        field = inner.field(key)
                        member = search.member(match, key)
                        if self._layout.as_text:
                            member = _with_xml_names(search, member, match, key, field)
                        yield from visit(record.get(key, _ABSENT), f"{path}.{key}", member, field, by_default)

        for name in values.keys() | self._fields.declared.keys():
            match, field = search.argument(name), self._fields.field(name)
            if self._layout.as_text and name not in self._layout.beside and name != self._layout.whole:
                match = _with_xml_names(search, match, search.top, name, field)
            if match.names or match.begun:
                yield from visit(values.get(name, _ABSENT), name, match, field, False)
        for match, value in _patched(search, param.removeprefix(f"{self._layout.whole}."), values):
            if value is _ABSENT:  # What the field will hold is unknown, so it counts as cleared.
                yield None, False
            else:
                yield from visit(value, "", match, _ANYTHING, False)

    def _as_xml(self, param: str) -> str:
        """The path that an XML body has it under."""
        found = fields_at(self._schema, param) if self._layout.as_text else None
        names, fields = [], self._fields
        for key in found[0] if found else [param]:
            fields = next((each for each in through_arrays(fields) if key in each.declared), fields).field(key)
            is_renamed = found and key != self._layout.whole
            names.append(next(_xml_names(fields), key) if is_renamed else key)
        return ".".join(names)

    def _sends_nothing(self, path: str, value: Json) -> bool:
        """A null leaves a field to its default, and a query or a form cannot carry an empty list or object."""
        is_text = self._layout.as_text or path.partition(".")[0] in self._layout.beside
        return value is None or (is_text and value in ([], {}))


def _xml_names(fields: Fields) -> Iterator[str]:
    branches = (branch for each in through_arrays(fields) for branch in each.branches)
    return (str(name) for branch in branches if (name := branch.get("xml", {}).get("name")))


def _with_xml_names(search: NameSearch, own: NameMatch, outer: NameMatch, key: str, fields: Fields) -> NameMatch:
    """XML sends a value under the name in its XML Object, and many servers ignore the prefix of a name."""
    for name in {key.rpartition(":")[2], *_xml_names(fields)} - {key}:
        sent = search.member(outer, name)
        own = replace(own, names=own.names | sent.names, begun=own.begun | sent.begun)
    return own


def _patched(search: NameSearch, path: str, value: Json) -> Iterator[tuple[NameMatch, Json]]:
    """What each step of a JSON Patch puts at the searched path, or at an object around it."""
    for item in value.values() if type(value) is dict else value:
        if type(item) is dict or type(item) is list:
            yield from _patched(search, path, item)
    if type(value) is dict and (step := patch_step(value, declared=False)):
        for key in (*step.paths, *step.origins):
            match, tokens = search.top, pointer_keys(value[key])
            for token in tokens:
                match = search.member(match, token)
            if match.names or not tokens or leads_into(match, path):
                is_set = step.sets_value and key in step.paths
                yield from ((match, value[each]) for each in step.values) if is_set else [(match, _ABSENT)]


def _records(value: Json, fields: Fields) -> Iterator[tuple[JsonObject, Fields]]:
    if type(value) is dict:
        yield value, fields
    for item in value if type(value) is list else ():
        yield from _records(item, fields.items)
