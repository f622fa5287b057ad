"""Inheritance as Java's generators write it: a parent with a discriminator, and children that extend it by `allOf`."""

from functools import cached_property

from adapter.model.values import Json, JsonObject
from adapter.openapi.read.refs import References, Target, is_reference
from adapter.schema import lenient


class Subtypes:
    def __init__(self, references: References) -> None:
        self._references = references

    def of(self, parent: Target) -> Target | None:
        """A schema with the fields that children add. Where the parent is asked for, any child may be sent."""
        node = parent.node
        if type(node) is not dict or "discriminator" not in node or "oneOf" in node or "anyOf" in node:
            return None
        fields: dict[str, list[Json]] = {}
        seen, pending = {id(node)}, [node]
        while pending:
            for child in self._children.get(id(pending.pop()), ()):
                if id(child) not in seen:
                    seen.add(id(child))
                    pending.append(child)
                    for name, field in _own_fields(child):
                        fields.setdefault(name, []).append(field)
        inherited = dict(_own_fields(node))
        added = {name: {"anyOf": options} for name, options in fields.items() if name not in inherited}
        return parent._replace(node={"properties": added}, name=f"{parent.name}--subtypes") if added else None

    @cached_property
    def _children(self) -> dict[int, list[JsonObject]]:
        data, found = self._references.entry.data, dict[int, list[JsonObject]]()
        schemas = lenient.mapping(lenient.mapping(data.get("components")).get("schemas") or data.get("definitions"))
        for name in sorted(schemas):
            child = lenient.mapping(self._resolved(schemas[name]))
            for part in filter(is_reference, lenient.listed(child.get("allOf"))):
                found.setdefault(id(self._resolved(part)), []).append(child)
        return found

    def _resolved(self, node: Json) -> Json:
        target = self._references.target(node) if is_reference(node) else None
        return target.node if isinstance(target, Target) else node


def _own_fields(schema: JsonObject) -> list[tuple[str, Json]]:
    parts = map(lenient.mapping, [schema, *lenient.listed(schema.get("allOf"))])
    return [pair for part in parts for pair in sorted(lenient.mapping(part.get("properties")).items())]
