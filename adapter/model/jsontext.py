"""JSON text to values and back, quickly, and without losing a digit of any integer."""

import json
import math
import re

import orjson

from adapter.model.values import Json

_DIGITS_AND_GAPS = bytes.maketrans(b"123456789:[]},-\t\r\n", b"000000000         ")
_LONG_NUMBER = b"0" * 19
_ZEROS = re.compile(b"0+")
SURROGATE = re.compile("[\ud800-\udfff]")


def loads(content: bytes) -> Json:
    """Raises ValueError when the content is not JSON, and RecursionError when it is nested too deeply to read."""
    if not _has_long_number(content):
        try:
            return orjson.loads(content)
        except orjson.JSONDecodeError:
            pass
    # orjson rounds integers past 64 bits, and refuses a BOM, UTF-16, NaN, half a surrogate pair and a raw tab.
    value = json.loads(content, strict=False, parse_constant=str, parse_float=_finite)
    if b"\\ud" in content or b"\\uD" in content or b"\0" in content or b"\xed" in content:
        return json.loads(SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False)))
    return value


def dumps(value: Json, *, sort_keys: bool = False) -> bytes:
    """Compact UTF-8, with nothing escaped that need not be."""
    try:
        return orjson.dumps(value, option=orjson.OPT_SORT_KEYS if sort_keys else None)
    except orjson.JSONEncodeError as error:
        if "Recursion" in str(error):
            raise RecursionError(str(error)) from None
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"), sort_keys=sort_keys).encode()


def _has_long_number(content: bytes) -> bool:
    """Errs only towards yes. Searching an outline is many times quicker than a regular expression."""
    outline, end = content.translate(_DIGITS_AND_GAPS), 0
    while (start := outline.find(_LONG_NUMBER, end)) >= 0:
        end = match.end() if (match := _ZEROS.match(outline, start)) else len(outline)
        if outline[max(start - 1, 0) : start] in b" " and outline[end : end + 1] in b" ":
            return True
    return False


def _finite(text: str) -> float | str:
    return number if math.isfinite(number := float(text)) else text
