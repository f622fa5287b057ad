"""The text by which a tool is found."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from adapter.model.capability import Capability
from adapter.model.values import Json

MAX_DESCRIPTION = 600
MAX_ARGUMENTS = 40
MAX_ARGUMENT_TEXT = 100
MAX_VALUES = 20

_MARKUP = re.compile(r"\]\([^)\s]*\)|https?://\S+|</?[a-zA-Z][^<>]{0,200}>")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s|[。\n]")
_VARIABLE = re.compile(r"\{[^{}]*\}")


@dataclass(frozen=True, slots=True)
class ToolText:
    name: str
    title: str
    description: str
    place: str
    """Its path, tags and domain."""
    source: str
    arguments: str
    results: str
    keywords: str
    examples: str


def document_of(capability: Capability) -> ToolText:
    operation = capability.operation
    description = _prose(capability.description, MAX_DESCRIPTION)
    title = _prose(operation.summary, 200) or _SENTENCE_END.split(description, 1)[0]
    description = description.removeprefix(title)
    if len(description) < 2 and operation.description != title:
        description = _prose(operation.description, MAX_DESCRIPTION).removeprefix(title)
    return ToolText(
        name=capability.name.replace("_", " "),
        title=title,
        description=description,
        place=" ".join([_VARIABLE.sub("", operation.binding.path), *operation.tags, capability.domain]),
        source=capability.source,
        arguments=" ".join(_argument_texts(capability.schema.get("properties", {}))),
        results=" ".join(_result_fields(capability)[:MAX_ARGUMENTS]),
        keywords="\n".join(capability.keywords),
        examples="\n".join(capability.examples),
    )


def _prose(text: str, length: int) -> str:
    return _MARKUP.sub(" ", text[: 3 * length])[:length].strip()


def _argument_texts(properties: dict[str, Json]) -> Iterator[str]:
    for name, schema in list(properties.items())[:MAX_ARGUMENTS]:
        yield name
        if isinstance(schema, dict):
            yield str(schema.get("description", ""))[:MAX_ARGUMENT_TEXT]
            yield from (value[:40] for value in schema.get("enum", ())[:MAX_VALUES] if isinstance(value, str))


def _result_fields(capability: Capability) -> list[str]:
    """Only those that the policy lets through, so that a match never tells of a withheld field."""
    if isinstance(capability.returns, tuple):
        return list(capability.returns)
    response = capability.operation.response
    return list(response.fields) if response and capability.risk == "read" else []
