"""Where in an operation's calls a caller could write a pinned or omitted name."""

from dataclasses import dataclass, field

from adapter.model.binding import Layout
from adapter.model.values import JsonObject
from adapter.schema.lookalike_names import plain
from adapter.schema.name_search import NameMatch, NameSearch
from adapter.schema.normalise import Fields

_MAX_VISITED = 4000


@dataclass(slots=True)
class Appearances:
    as_argument: set[str] = field(default_factory=set)
    """The names that a declared argument spells."""
    nested: set[str] = field(default_factory=set)
    """The names that a declared field inside an argument spells."""
    anywhere: bool = False
    """Whether a caller chooses keys somewhere, and so could write any name."""

    def includes(self, name: str) -> bool:
        return self.anywhere or name in self.as_argument or name in self.nested


class SchemaSurvey:
    """For the operations of one source, which share their definitions."""

    def __init__(self) -> None:
        self._cache: dict[object, Fields] = {}

    def appearances(
        self, schema: JsonObject, layout: Layout, search: NameSearch, *, stop_if_anywhere: bool = False
    ) -> Appearances:
        top = Fields([schema], schema.get("$defs", {}), self._cache)
        found = Appearances(anywhere=layout.patch or bool(schema.get("additionalProperties")))
        pending: list[tuple[Fields, NameMatch]] = []
        for name in top.declared:
            match = search.argument(name)
            is_whole_name = plain(layout.beside.get(name, name)) in map(plain, match.names)
            (found.as_argument if is_whole_name else found.nested).update(match.names, match.inside)
            pending.append((top.field(name), match))
        seen: set[tuple[Fields, NameMatch]] = set()
        while pending and not (found.anywhere and stop_if_anywhere):
            if (visit := pending.pop()) in seen:
                continue
            if len(seen) >= _MAX_VISITED:
                found.anywhere = True
                break
            seen.add(visit)
            fields, match = visit
            as_xml = search.with_xml_name(NameMatch(), NameMatch(), fields)
            found.nested.update(as_xml.names, as_xml.inside)
            if not fields.types or "array" in fields.types:
                pending.append((fields.items, match))
            if not fields.types or "object" in fields.types:
                found.anywhere |= takes_any_name(fields)
                pending += [] if fields.closed else [(fields.others, NameMatch())]
                for key in (key for key in fields.declared if not fields.field(key).read_only):
                    member = search.member(match, key)
                    found.nested.update(member.names, member.inside)
                    pending.append((fields.field(key), member))
        return found


def takes_any_name(fields: Fields) -> bool:
    """An open object does, and so does a step of a JSON Patch, in its `path`."""
    if fields.types and "object" not in fields.types:
        return False
    return not fields.closed or {"op", "path"} <= set(map(plain, fields.declared))
