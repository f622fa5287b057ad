"""A body's value as bytes, in each kind of media type."""

import binascii
import hashlib
import re
from collections.abc import Callable, Iterator
from typing import TypeAlias

from adapter.model import jsontext
from adapter.model.binding import Body, Parameter
from adapter.model.values import Json, JsonObject
from adapter.openapi import media, styles
from adapter.openapi.request.xml import to_xml
from adapter.openapi.styles import Unsendable
from adapter.schema.normalise import Fields

Spread: TypeAlias = Callable[[str, str], None]
"""Told each field of a form, and each other name that its value is sent under. It may raise Unsendable."""

_URL_SAFE = str.maketrans("-_", "+/", " \t\r\n")
_DATA_URL = re.compile(r"data:[^,]{0,200};base64,")
# As browsers write the name of a part.
_IN_QUOTES = str.maketrans({'"': "%22", "\r": "%0D", "\n": "%0A", "\\": "%5C"})


def encode_body(body: Body, value: Json, fields: Fields, spread: Spread) -> tuple[str, bytes]:
    """The Content-Type and the content. Keys are sorted, so the same value always gives the same bytes."""
    kind = media.kind_of(body.media_type)
    if body.binary:
        content = _decoded(value)
        return _file_type(content, body.media_type), content
    if kind == "form" and type(value) is dict:
        return body.media_type, form_text(value, body, spread).encode()
    if kind == "multipart":
        return _multipart(body, value, spread)
    if kind == "lines" and type(value) is list:
        start = b"\x1e" if "json-seq" in body.media_type else b""
        return body.media_type, b"".join(start + jsontext.dumps(item, sort_keys=True) + b"\n" for item in value)
    if kind == "xml" and type(value) is not str:
        value = to_xml(value, fields, body.xml)
    content = jsontext.dumps(value, sort_keys=True) if kind == "json" else styles.spell(value).encode()
    if (charset := media.charset_of(body.media_type)) == "utf-8":
        plain_text = body.media_type.startswith("text/") and ";" not in body.media_type and not content.isascii()
        return body.media_type + "; charset=utf-8" * plain_text, content
    try:
        return body.media_type, content.decode().encode(charset)
    except UnicodeError:
        raise Unsendable(f"is sent in {charset}, which lacks one of its characters") from None


def form_text(value: JsonObject, body: Body, spread: Spread) -> str:
    pairs = []
    for name, item in sorted(value.items()):
        encoding = body.encoding.get(name, {})
        if item is None:
            continue
        if "style" in encoding:
            found = styles.query_pairs(_as_parameter(name, encoding), item)
        elif media.kind_of(encoding.get("contentType", "text/plain")) == "json":
            found = [(name, styles.encode(jsontext.dumps(item, sort_keys=True).decode()))]
        else:
            found = [(name, styles.encode(styles.spell(each))) for each in _each(item)]
        for key, _ in found:
            spread(name, key)
        pairs += found
    return "&".join(f"{styles.encode(key)}={text}" for key, text in pairs)


def _as_parameter(name: str, encoding: JsonObject) -> Parameter:
    return Parameter(name, name, "query", encoding["style"], encoding["explode"], encoding.get("allowReserved", False))


def _each(value: Json) -> list[Json]:
    return [item for item in (value if type(value) is list else [value]) if item is not None]


def _multipart(body: Body, value: Json, spread: Spread) -> tuple[str, bytes]:
    members = sorted(value.items()) if type(value) is dict else [("file", value)]
    # Files go last, because servers that stream an upload need the other fields first.
    members.sort(key=lambda member: body.encoding.get(member[0], {}).get("binary", False))
    parts: list[bytes] = []
    for name, item in members:
        try:
            parts += _parts(name, item, body.encoding.get(name, {}), spread)
        except Unsendable as problem:
            raise Unsendable(str(problem), name) from None
    # No content can hold its own hash, so this boundary is safe, and it is the same for the same content.
    boundary = hashlib.sha256(b"".join(parts)).hexdigest()[:40]
    rule = f"--{boundary}".encode()
    content = b"".join(b"%s\r\n%s\r\n" % (rule, part) for part in parts) + rule + b"--\r\n"
    return f"{media.essence(body.media_type)}; boundary={boundary}", content


def _parts(name: str, value: Json, encoding: JsonObject, spread: Spread) -> Iterator[bytes]:
    declared = encoding.get("contentType", "")
    if "style" in encoding and value is not None:
        for key, text in styles.plain_pairs(_as_parameter(name, encoding), value):
            spread(name, key)
            yield _part(key, text.encode())
        return
    as_json = media.kind_of(declared.split(",")[0]) == "json"
    for item in [value] if as_json and value is not None and not encoding.get("binary") else _each(value):
        if encoding.get("binary") and type(item) is str:
            content = _decoded(item)
            # On a part, octet-stream is only what generators write for "a file".
            media_type = _file_type(content, declared.replace(media.BYTES, ""))
            yield _part(name, content, media_type, name.removesuffix("[]") + media.EXTENSIONS.get(media_type, ""))
        else:
            default = media.JSON if type(item) in (dict, list) else ""
            yield _part(name, styles.spell(item).encode(), media.sendable(declared.split(",")[0], default))


def _file_type(content: bytes, declared: str) -> str:
    """The declared type, unless the content tells which of several, or which kind of image, it is."""
    offered = [name.strip() for name in declared.split(",") if media.sendable(name, "")]
    sniffed = media.sniff(content)
    if sniffed and (not offered or sniffed in offered or sniffed[:6] == offered[0][:6] == "image/"):
        return sniffed
    return offered[0] if offered else media.BYTES


def _part(name: str, content: bytes, media_type: str = "", filename: str = "") -> bytes:
    head = f'Content-Disposition: form-data; name="{name.translate(_IN_QUOTES)}"'
    head += f'; filename="{filename.translate(_IN_QUOTES)}"' if filename else ""
    head += f"\r\nContent-Type: {media_type}" if media_type else ""
    return f"{head}\r\n\r\n".encode() + content


def _decoded(text: str) -> bytes:
    start = match.end() if (match := _DATA_URL.match(text)) else 0
    digits = text[start:].translate(_URL_SAFE).rstrip("=")
    try:
        return binascii.a2b_base64(digits + "=" * (-len(digits) % 4), strict_mode=True)
    except ValueError:
        raise Unsendable("is binary content, so it must be given as base64") from None
