"""Compiles under locks that another release wrote: what would be derived from a spec is taken from them instead."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from adapter.catalog.build import SourceInput, build_catalog
from adapter.model.binding import Body, HttpBinding
from adapter.model.capability import Catalog, KeptName
from adapter.model.diagnostic import Location
from adapter.model.operation import Operation, Shape
from adapter.model.values import Json, JsonObject
from adapter.policy.route import Route
from adapter.review.lock.definitions import ANYTHING, DEFS, OTHERS, field_name
from adapter.review.lock.file import Lock, lock_file, reading
from adapter.review.lock.tool_entry import PLAIN_JSON, usual_parameter

_Key = tuple[str, str]


def catalog_as_locked(sources: Iterable[SourceInput], held: Mapping[_Key, KeptName], locks: Iterable[Lock]) -> Catalog:
    """Policy files still apply, so a change to one still makes a lock stale."""
    held = dict(held)
    operations: dict[_Key, Operation] = {}
    for lock in locks:
        restorer = _Restorer(lock)
        with reading(lock.route):
            for entry in (entry.data for entry in lock.tools.values()):
                key = entry["source"], entry["operation"]
                if key in held and key not in operations:
                    held[key] = replace(held[key], risk=entry.get("derived_risk", entry["risk"]))
                    operations[key] = restorer.operation(entry)
    sources = [_with_operations(source, operations) for source in sources]
    described = {(source.name, key) for source in sources for key in _described(source)}
    catalog = build_catalog(sources, held)
    tools = dict(catalog.capabilities)
    for name, tool in tools.items():
        if (key := (tool.source, tool.operation.key)) in operations and key not in described:
            tools[name] = replace(tool, description=operations[key].description)
    return replace(catalog, capabilities=tools)


def held_back(route: Route, lock: Lock) -> tuple[Route, list[str]]:
    """The route without the tools that its globs now open beyond the lock, and their names."""
    locked: dict[tuple[str, ...], set[str]] = {}
    with reading(lock.route):
        for grant in lock.head.get("grants", []):
            locked.setdefault((grant["source"], *grant["allow"]), set()).update(grant["tools"])
    grants, withheld = [], set()
    for grant in route.grants:
        # Tools that are opened by name were chosen by a person, so there the difference is left to show.
        by_glob = {n for n in grant.tools if route.tools[n].risk == "read" and route.tools[n].exposure == "model"}
        new = by_glob - locked.get((grant.source, *sorted(set(grant.allow))), by_glob)
        grants.append(replace(grant, tools=grant.tools - new))
        withheld |= new
    kept = set().union(*(grant.tools for grant in grants))
    tools = {name: tool for name, tool in route.tools.items() if name in kept}
    claims = sorted({pin.claim for tool in tools.values() for pin in tool.pins if pin.claim})
    return replace(route, grants=tuple(grants), tools=tools, pin_claims=tuple(claims)), sorted(withheld)


def _described(source: SourceInput) -> list[str]:
    entries = source.policy.value.operations if source.policy else {}
    return [key for key, entry in entries.items() if entry.description]


def _with_operations(source: SourceInput, restored: Mapping[_Key, Operation]) -> SourceInput:
    operations = {operation.key: operation for operation in source.spec.operations}
    for (name, key), locked in restored.items():
        if name == source.name and (current := operations.setdefault(key, locked)) is not locked:
            operations[key] = _completed(locked, current)
    return replace(source, spec=replace(source.spec, operations=tuple(operations.values())))


def _completed(locked: Operation, current: Operation) -> Operation:
    """With what a lock leaves out, because it opens nothing."""
    unlocked = ("location", "operation_id", "tags", "summary", "acc", "returns_list")
    old, new = locked.binding, current.binding
    body = old.body
    if body and new.body and not body.read_only and "additionalProperties" not in locked.schema:
        body = replace(body, read_only=tuple(name for name in new.body.read_only if name not in body.arguments))
    accept = new.accept if {old.accept, new.accept} <= {"", PLAIN_JSON} else old.accept
    order = {(parameter.place, parameter.name): at for at, parameter in enumerate(new.parameters)}
    parameters = tuple(sorted(old.parameters, key=lambda p: order.get((p.place, p.name), len(order))))
    binding = replace(old, body=body, accept=accept, parameters=parameters)
    return replace(locked, binding=binding, **{field: getattr(current, field) for field in unlocked})


class _Restorer:
    """The reverse of `tool_entry`, for the part of an entry that comes from a spec."""

    def __init__(self, lock: Lock) -> None:
        self.lock = lock
        self.shapes: dict[str, Shape] = {}
        self.unfilled: list[tuple[Shape, Json]] = []

    def operation(self, entry: JsonObject) -> Operation:
        method, path = entry["operation"].split(" ", 1)
        pinned = {argument: pin.get("fits", {}) for argument, pin in entry.get("pins", {}).items()}
        properties = {**entry.get("arguments", {}), **pinned}
        root = {"type": "object", "properties": properties, **entry.get("constraints", {})}
        parameters = entry.get("parameters", {})
        binding = HttpBinding(
            method=method,
            path=path,
            parameters=tuple(
                usual_parameter(argument, how)
                if isinstance(how, str)
                else replace(usual_parameter(argument, how["place"]), **how)
                for argument, how in parameters.items()
            ),
            body=_body(entry["body"], [name for name in properties if name not in parameters])
            if "body" in entry
            else None,
            template=entry.get("sent_as", path),
            query=entry.get("query", ""),
            accept=entry.get("accept", PLAIN_JSON if "response" in entry else ""),
            reserved=tuple(entry.get("reserved", ())),
            peers=tuple(entry.get("longer_paths", ())),
            literals={argument: tuple(paths) for argument, paths in entry.get("not_paths", {}).items()},
        )
        return Operation(
            binding,
            Location(lock_file(self.lock.route)),
            description=entry.get("description", ""),
            schema=self.schema({**root, "required": entry["required"]} if "required" in entry else root),
            response=self.response(entry["response"]) if "response" in entry else None,
        )

    def schema(self, root: JsonObject) -> JsonObject:
        waiting: list[str] = []
        defs: JsonObject = {}
        schema: JsonObject = self.linked(root, waiting)
        while waiting:
            if (short := _short(name := waiting.pop())) not in defs:
                defs[short] = self.linked(self.lock.definitions[name].data, waiting)
        return {**schema, "$defs": defs} if defs else schema

    def linked(self, node: Json, waiting: list[str]) -> Json:
        if isinstance(node, list):
            return [self.linked(item, waiting) for item in node]
        if not isinstance(node, dict):
            return node
        linked = {key: self.linked(item, waiting) for key, item in node.items()}
        if isinstance(name := node.get("$ref"), str) and name in self.lock.definitions:
            waiting.append(name)
            linked["$ref"] = DEFS + _short(name)
        return linked

    def response(self, written: Json) -> Shape:
        root = self.shape(written)
        while self.unfilled:
            shape, fields = self.unfilled.pop()
            for field in fields:
                key, inner = (field, []) if isinstance(field, str) else next(iter(field.items()))
                if key == ANYTHING:
                    shape.anything = True
                elif key == OTHERS:
                    shape.others = self.shape(inner)
                else:
                    shape.fields[field_name(key)] = self.shape(inner)
        return root

    def shape(self, written: Json) -> Shape:
        if not isinstance(written, str):
            self.unfilled.append((shape := Shape(), written))
            return shape
        if written not in self.shapes:
            self.shapes[written] = Shape(_short(written))
            self.unfilled.append((self.shapes[written], self.lock.definitions[written].data))
        return self.shapes[written]


def _body(written: JsonObject, arguments: list[str]) -> Body:
    whole = written.get("whole")
    return Body(
        media_type=written["media_type"],
        required=written.get("required", False),
        flattened=not whole,
        arguments=(whole,) if whole else tuple(arguments),
        encoding=written.get("encoding", {}),
        binary=written.get("binary", False),
        read_only=tuple(written.get("read_only", ())),
        rules=written.get("rules", {}),
        xml=written.get("xml", {}),
    )


def _short(name: str) -> str:
    return name.split("/", 2)[2]
