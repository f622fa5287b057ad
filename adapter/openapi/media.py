"""Media types: what kind of content each names, and which to use when a spec offers several."""

import re
from functools import lru_cache
from typing import Literal, TypeAlias

from adapter.model.binding import MERGE_PATCH

Kind: TypeAlias = Literal["json", "form", "multipart", "lines", "yaml", "xml", "any", "text", "binary"]

JSON = "application/json"
FORM = "application/x-www-form-urlencoded"
MULTIPART = "multipart/form-data"
BYTES = "application/octet-stream"

# In order of preference for a request.
_KINDS: tuple[tuple[Kind, re.Pattern[str]], ...] = (
    ("json", re.compile(r"[^/]+/(.*\+|x-)?json|application/x-amz-json-.*|json")),
    ("form", re.compile(re.escape(FORM))),
    ("multipart", re.compile(r"multipart/.*")),
    ("any", re.compile(r"(\*|application)/\*|\*|")),
    ("lines", re.compile(r".*/(x-)?(ndjson|jsonl|jsonlines|(.*\+)?json-seq)")),
    ("yaml", re.compile(r".*/(.*\+|x-)?yaml")),
    ("xml", re.compile(r".*/(.*\+)?xml")),
    ("text", re.compile(r"text/.*|application/(x-)?(javascript|graphql|sql|csv|toml|jwt|sdp|sparql-query|pem-file)")),
)
_ORDER = [kind for kind, _ in _KINDS] + ["binary"]
_WELL_FORMED = re.compile(r"[\w!#$&^.+-]+/[\w!#$&^.+-]+(\s*;[ -~]*)?", re.ASCII)
_CHARSET = re.compile(r""";\s*charset\s*=\s*["']?([\w.:-]+)""", re.I)
# Servers that name the first of each pair send the second, as the WHATWG Encoding standard records.
_SUPERSETS = {"gb2312": "gb18030", "gbk": "gb18030", "iso-8859-1": "cp1252", "shift_jis": "cp932", "euc-kr": "cp949"}
_SIGNATURES = (
    (re.compile(rb"\x89PNG\r\n"), "image/png"),
    (re.compile(rb"\xff\xd8\xff"), "image/jpeg"),
    (re.compile(rb"GIF8[79]a"), "image/gif"),
    (re.compile(rb"RIFF....WEBP", re.S), "image/webp"),
    (re.compile(rb"%PDF-"), "application/pdf"),
)
EXTENSIONS = {
    **{f"image/{name}": f".{name}" for name in ("png", "gif", "webp")},
    **{f"application/{name}": f".{name}" for name in ("pdf", "json", "xml", "zip")},
    "image/jpeg": ".jpg",
    "text/csv": ".csv",
    "text/plain": ".txt",
}


def essence(media_type: str) -> str:
    return media_type.partition(";")[0].strip().lower()


@lru_cache(maxsize=256)
def kind_of(media_type: str) -> Kind:
    name = essence(media_type)
    return next((kind for kind, pattern in _KINDS if pattern.fullmatch(name)), "binary")


@lru_cache(maxsize=256)
def charset_of(media_type: str) -> str:
    """A codec that Python has; UTF-8 when the type names none, or an unknown one."""
    named = match[1].lower() if (match := _CHARSET.search(media_type)) else "utf-8"
    try:
        b"text".decode(named, "replace")
    except (LookupError, ValueError):
        return "utf-8"
    return _SUPERSETS.get(named, named)


def preferred(media_types: list[str]) -> str:
    """The same choice whatever their order in the file."""

    def rank(name: str) -> tuple[int, bool, bool, bool, str]:
        plain = essence(name)
        return _ORDER.index(kind_of(name)), plain != JSON, plain != MERGE_PATCH, "json-patch" in plain, name

    return min(media_types, key=rank)


def sendable(media_type: str, otherwise: str) -> str:
    """The type itself, unless it is a range or could not stand in a header."""
    return media_type.strip() if _WELL_FORMED.fullmatch(media_type.strip()) else otherwise


def sniff(content: bytes) -> str | None:
    return next((name for signature, name in _SIGNATURES if signature.match(content)), None)
