"""The last step of a result: a payload that the caller may see, as content that fits a size."""

import base64
import re

from adapter.model import jsontext
from adapter.model.outcome import Blob, Content, Data, Empty, Missing, Payload, Prose, Redirect
from adapter.model.result import Failure, Result, text_block
from adapter.model.values import Json, JsonObject
from adapter.results.truncate import Cutter, cut_text

MAX_ERROR_SIZE = 2048
ASK_FOR_LESS = "Ask for less, with a filter or a smaller page."

_SHOWN_IMAGES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_HTML_TITLE = re.compile(r"<title>([^<]{1,300})</title>", re.I)


def view(payload: Payload, size: int) -> Result:
    if payload.error:
        message = payload.error + _error_detail(payload.content, min(size, MAX_ERROR_SIZE))
        return Result.failed(Failure("upstream_error", message, retry_after=payload.retry_after), payload.label)
    match payload.content:
        case Data(value):
            return _json_result(value, payload.label, size)
        case Prose() as prose:
            return _text_result(prose, payload.label, size)
        case Blob() as blob:
            return _binary_result(blob, payload, size)
        case Missing() as missing:
            return _without_content(missing, payload)
        case Empty(location) | Redirect(location):
            return Result.of(_facts(payload, location), f"{payload.label}, empty")


def _json_result(value: Json, label: str, size: int) -> Result:
    content = jsontext.dumps(value)
    items = f", {len(value)} item{'s' * (len(value) != 1)}" if type(value) is list else ""
    summary = f"{label}{items}, {len(content)} bytes"
    if len(content) <= size:
        return Result((text_block(content.decode()),), _structured(value), summary=summary)
    cutter = Cutter()
    value = cutter.fit(value, size)
    return _cut_result(jsontext.dumps(value).decode(), _structured(value), cutter.left_out(), summary)


def _text_result(prose: Prose, label: str, size: int) -> Result:
    text, summary = prose.text, f"{label}, text, {prose.size} bytes"
    kept = cut_text(text, size)
    if len(kept) == len(text):
        return Result((text_block(text),), {"result": text}, summary=summary)
    return _cut_result(kept, {"result": kept}, f"{len(text) - len(kept):,} of the {len(text):,} characters", summary)


def _cut_result(text: str, data: JsonObject, left_out: str, summary: str) -> Result:
    # Some hosts show a model only the text and others only the structured content, so both say it.
    note = f"The result was cut to fit. Left out: {left_out}. {ASK_FOR_LESS}"
    return Result((text_block(text), text_block(note)), data | {"_truncated": note}, summary=f"{summary}, cut")


def _binary_result(blob: Blob, payload: Payload, size: int) -> Result:
    media_type, length = blob.media_type, len(blob.content)
    if length > size:
        note = f"Its answer is {length:,} bytes of {media_type}, which is over the limit of {size:,} and cannot be cut."
        return _without_content(Missing("too large", note), payload)
    encoded = base64.b64encode(blob.content).decode()
    block: JsonObject
    if media_type in _SHOWN_IMAGES or media_type.startswith("audio/"):
        block = {"type": media_type.partition("/")[0], "data": encoded, "mimeType": media_type}
    else:
        block = {"type": "resource", "resource": {"uri": "adapter://response", "mimeType": media_type, "blob": encoded}}
    facts = Result.of(payload.facts | {"content_type": media_type, "bytes": length})
    return Result((block, *facts.content), facts.data, summary=f"{payload.label}, binary, {length} bytes")


def _without_content(missing: Missing, payload: Payload) -> Result:
    """Still a success: a caller that took it for a failure would repeat a write."""
    note = f"The call succeeded. {missing.sentence}"
    return Result.of(_facts(payload, missing.location) | {"note": note}, f"{payload.label}, {missing.why}")


def _facts(payload: Payload, location: str) -> JsonObject:
    return payload.facts | ({"location": location} if location else {})


def _structured(value: Json) -> JsonObject:
    return value if type(value) is dict else {"result": value}


def _error_detail(content: Content, size: int) -> str:
    """The end of the sentence that reports a failure."""
    match content:
        case Redirect(location):
            return f", a redirect{location and f' to {location}'}, which is not followed."
        case Data(value):
            return f": {jsontext.dumps(Cutter().fit(value, size)).decode()}"
        case Prose(text) if said := _error_text(text.strip(), size):
            return f": {said}"
    return "."


def _error_text(text: str, size: int) -> str:
    if len(text.encode()) > size and (title := _HTML_TITLE.search(text, 0, 8192)):
        return title[1].strip()
    return text if len(kept := cut_text(text, size)) == len(text) else f"{kept}…"
