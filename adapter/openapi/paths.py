"""Paths as specs write them, and the sibling paths that a path value could be mistaken for."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from urllib.parse import quote, unquote

VARIABLE = re.compile(r"\{((?:[^{}]|\{[^{}]*\})+)\}")

_ORDINARY = re.compile(r"/[\w/.-]*(\{[\w.-]+\}[\w/.-]*)*")
_COLON_VARIABLE = re.compile(r"(?<=/):([A-Za-z_]\w*)\??(?=[/.]|$)|(?<=/):([A-Za-z_]\w*)")
_QUERY_TEMPLATE = re.compile(r"\{[?&][^{}]*\}")
_BEFORE_QUERY = re.compile(r"(?:\{(?:[^{}]|\{[^{}]*\})+\}|[^?#])*")
_DECORATION = re.compile(r"^[+*]+|[:=].*$|[+*?]$", re.S)
_SAFE = "/%:@!$&'()*+,;=~"


@dataclass(frozen=True, slots=True)
class PathTemplate:
    pieces: tuple[str, ...]
    """Literal text and the names of variables by turns, starting and ending with text."""
    query: tuple[str, ...]
    """Each `name=value` written after a question mark."""

    @property
    def variables(self) -> tuple[str, ...]:
        return self.pieces[1::2]

    def template(self, arguments: Mapping[str, str]) -> str:
        pieces = enumerate(self.pieces)
        return "".join([f"{{{arguments[piece]}}}" if n % 2 else _encoded(piece) for n, piece in pieces])

    def outline(self) -> str:
        """Decoded, with `{}` for each variable."""
        return unquote("{}".join(self.pieces[::2]))

    def segments(self) -> list[str]:
        """Of the outline, in lower case because many servers ignore it."""
        return self.outline().casefold().strip("/").split("/")


@lru_cache(maxsize=4096)
def parse_path(written: str) -> PathTemplate:
    text = "/" + written.strip().lstrip("/")
    if _ORDINARY.fullmatch(text):
        return PathTemplate(tuple(text.replace("}", "{").split("{")), ())
    text = _QUERY_TEMPLATE.sub("", text)
    text = _COLON_VARIABLE.sub(lambda match: f"{{{match[1] or match[2]}}}", text)
    end = match.end() if (match := _BEFORE_QUERY.match(text)) else 0
    query = text[end:].partition("#")[0].removeprefix("?")
    return PathTemplate(tuple(VARIABLE.split(text[:end])), tuple(filter(None, query.split("&"))))


@lru_cache(maxsize=4096)
def _encoded(text: str) -> str:
    return quote(text, _SAFE)


def bare_name(variable: str) -> str:
    """A variable without what routers add to it, as in `{id:int}`, `{+path}` and `{name=books/*}`."""
    return _DECORATION.sub("", variable).strip() or variable


def encode_query(pairs: Iterable[str]) -> str:
    return "&".join(quote(pair, _SAFE + "?") for pair in pairs)


def segment_fits(pattern: str, text: str) -> bool:
    """Whether a segment with `{}` for its variables matches the text. It never backtracks."""
    first, *rest = pattern.split("{}")
    if not rest or not text.startswith(first):
        return pattern == text
    offset = len(first)
    for piece in rest[:-1]:
        if (offset := text.find(piece, offset + 1)) < 0:
            return False
        offset += len(piece)
    return len(text) - len(rest[-1]) > offset and text.endswith(rest[-1])


@dataclass(slots=True)
class _Branch:
    literal: dict[str, "_Branch"] = field(default_factory=dict)
    variable: dict[str, "_Branch"] = field(default_factory=dict)
    ends: list[tuple[str, list[str]]] = field(default_factory=list)


class Siblings:
    """The paths of one method."""

    def __init__(self, written: Iterable[str]) -> None:
        self.paths = tuple(sorted(written))
        self._root = _Branch()
        for path in self.paths:
            branch, segments = self._root, parse_path(path).segments()
            for segment in segments:
                children = branch.variable if "{}" in segment else branch.literal
                branch = children.get(segment) or children.setdefault(segment, _Branch())
            branch.ends.append((path, segments))

    def literals(self, path: PathTemplate, arguments: Mapping[str, str]) -> dict[str, tuple[str, ...]]:
        """For each path argument, the paths that have more literal text in its place and could otherwise match."""
        own = path.segments()
        rivals = [end for end in self._overlapping(own) if end[1] != own] if path.variables else []
        if not rivals:
            return {}
        found: dict[str, set[str]] = {}
        variables = iter(path.variables)
        for n, segment in enumerate(own):
            closer = {written for written, other in rivals if _is_more_literal(other[n], segment)}
            for _, variable in zip(range(segment.count("{}")), variables, strict=False):
                found.setdefault(arguments[variable], set()).update(closer)
        return {argument: tuple(sorted(paths)) for argument, paths in sorted(found.items()) if paths}

    def _overlapping(self, segments: list[str]) -> list[tuple[str, list[str]]]:
        level = [self._root]
        for segment in segments:
            following: list[_Branch] = []
            for branch in level:
                if "{}" in segment:
                    following += branch.variable.values()
                    literal = branch.literal.items()
                    following += [child for text, child in literal if segment == "{}" or segment_fits(segment, text)]
                else:
                    following += [child for pattern, child in branch.variable.items() if segment_fits(pattern, segment)]
                    following += [branch.literal[segment]] if segment in branch.literal else []
            level = following
        return [end for branch in level for end in branch.ends]


def _is_more_literal(other: str, own: str) -> bool:
    return "{}" not in other or (len(other.replace("{}", "")) > len(own.replace("{}", "")) and segment_fits(own, other))
