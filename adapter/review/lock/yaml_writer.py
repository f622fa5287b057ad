"""JSON values as YAML text that is the same on every machine, and reads the same as YAML 1.1 and 1.2."""

import re
from functools import lru_cache

from adapter.model.values import Json

WIDTH = 120
_MAX_SIMPLE_KEY = 1000
_COLLECTION = (dict, list)

# Controls and characters that hide or reorder text. Listed, because `str.isprintable` varies with Python's version.
_HIDDEN = (
    "\x00-\x1f\x7f-\xa0\xad\u034f\u061c\u115f\u1160\u180e\u2000-\u200f\u2028-\u202f\u205f-\u206f\u3164"
    "\ufe00-\ufe0e\ufeff\uffa0\ufff9-\ufffb\ufffe\uffff\U000e0000-\U000e0fff"
)
_HAS_HIDDEN = re.compile(f"[{_HIDDEN}]")
_TO_ESCAPE = re.compile(f'["\\\\{_HIDDEN}]')
_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\t": "\\t", "\r": "\\r"}
_PLAIN_START = re.compile(r"[A-Za-z_/$\u00c0-\ud7ff]|[0-9]+(?:/[a-z0-9]|[dhms]|[KM]?B)")
_ENDS_PLAIN = re.compile(rf": | #|[ :]\Z|[{_HIDDEN}]")
_ENDS_PLAIN_IN_FLOW = re.compile(r"[][{},?:]")
_WORDS = frozenset({"y", "n", "yes", "no", "on", "off", "true", "false", "null"})


class BlockMapping(dict[str, Json]):
    """A mapping whose keys each get a line even where one would do, so that a change is one line of a git diff."""


def emit(mapping: dict[str, Json], indent: int = 0) -> str:
    """Keeps the order of keys."""
    lines: list[str] = []
    _mapping(mapping, " " * indent, lines)
    return "\n".join(lines) + "\n"


def inline(value: Json) -> str:
    """A value on one line, however long."""
    return _flow(value, 1 << 30) or ""


def visible(text: str) -> str:
    """Text on one line, with what would be invisible written as an escape."""
    return _HAS_HIDDEN.sub(_escape, text)


def _mapping(mapping: dict[str, Json], margin: str, lines: list[str]) -> None:
    for key, value in mapping.items():
        name = _text(key, False)
        if len(name) > _MAX_SIMPLE_KEY:
            lines.append(f"{margin}? {name}")
            name = ""
        _value(f"{margin}{name}:", value, margin + "  ", lines)


def _value(lead: str, value: Json, margin: str, lines: list[str]) -> None:
    if isinstance(value, str):
        if "\n" in value:
            _prose(lead, value, margin, lines)
        else:
            lines.append(f"{lead} {_text(value, False)}")
    elif not value or not isinstance(value, _COLLECTION):
        lines.append(f"{lead} {inline(value)}")
    elif short := _flow(value, WIDTH - len(lead) - 1):
        lines.append(f"{lead} {short}")
    elif isinstance(value, list):
        lines.append(lead)
        for item in value:
            _value(f"{margin}-", item, margin + "  ", lines)
    elif lead.endswith("-"):
        first = len(lines)
        _mapping(value, margin, lines)
        lines[first] = lead + lines[first][len(lead) :]
    else:
        lines.append(lead)
        _mapping(value, margin, lines)


def _prose(lead: str, text: str, margin: str, lines: list[str]) -> None:
    body = text.removesuffix("\n")
    # Spaces at the ends of lines are quoted, so that an editor that trims them changes nothing.
    literal = "\n" in body and body == body.strip() and " \n" not in body
    if literal and not _HAS_HIDDEN.search(body.replace("\n", "")):
        lines.append(f"{lead} {'|-' if body == text else '|'}")
        lines += [line and margin + line for line in body.split("\n")]
    else:
        lines.append(f"{lead} {_text(text, False)}")


def _flow(value: Json, room: int) -> str | None:
    """None when it needs more room."""
    if isinstance(value, str):
        return text if len(value) <= room and len(text := _text(value, True)) <= room else None
    if not isinstance(value, _COLLECTION):
        return _literal(value)
    if isinstance(value, BlockMapping) and room <= WIDTH:
        return None
    keyed = isinstance(value, dict)
    parts = []
    for item in value:
        lead = _text(item, True) + ": " if keyed else ""
        room -= len(lead) + 2
        if room < 0 or (part := _flow(value[item] if keyed else item, room)) is None:
            return None
        room -= len(part)
        parts.append(lead + part)
    return "{" + ", ".join(parts) + "}" if keyed else "[" + ", ".join(parts) + "]"


def _literal(value: bool | int | float | None) -> str:
    if value is None or isinstance(value, bool):
        return "null" if value is None else str(value).lower()
    text = repr(value).removesuffix(".0")
    return text if "." in text else text.replace("e", ".0e")


@lru_cache(maxsize=16_384)
def _text(text: str, in_flow: bool) -> str:
    plain = _PLAIN_START.match(text) and not _ENDS_PLAIN.search(text) and text.lower() not in _WORDS
    if plain and not (in_flow and _ENDS_PLAIN_IN_FLOW.search(text)):
        return text
    return f'"{_TO_ESCAPE.sub(_escape, text)}"'


def _escape(match: re.Match[str]) -> str:
    code = ord(match[0])
    return _ESCAPES.get(match[0]) or (f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}")
