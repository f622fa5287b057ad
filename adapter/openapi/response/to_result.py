"""A business API's response to what the caller gets: decoded, filtered by `returns`, and cut to size."""

import base64
import re
from http import HTTPStatus
from weakref import WeakKeyDictionary

from adapter.model import jsontext
from adapter.model.binding import HttpResponse
from adapter.model.capability import Capability
from adapter.model.result import Failure, Result, text_block
from adapter.model.values import Json, JsonObject
from adapter.openapi import media
from adapter.openapi.response.decode import NOT_JSON, is_text, json_of, text_of
from adapter.results.allowlist import WITHHELD, Filter, error_summary
from adapter.results.truncate import Cutter, cut_text

MAX_ERROR_SIZE = 2048

_ADVICE = "Ask for less, with a filter or a smaller page."
_SHOWN_IMAGES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_HTML_TITLE = re.compile(r"<title>([^<]{1,300})</title>", re.I)
_PHRASES = {status.value: status.phrase for status in HTTPStatus}
_FILTERS: WeakKeyDictionary[Capability, Filter] = WeakKeyDictionary()


def to_result(response: HttpResponse, capability: Capability, max_result_size: int) -> Result:
    filtered = capability.returns != "all"
    if not 200 <= response.status < 300:
        return _failure(response, filtered, min(max_result_size, MAX_ERROR_SIZE))
    if response.too_large:
        return _without_content(response, "too large", f"Its answer was too large to read. {_ADVICE}")
    if not response.body or response.body.isspace():
        location = None if filtered else _location(response)
        return Result.of(
            {"status": response.status} | ({"location": location} if location else {}), f"{response.status}, empty"
        )
    value = json_of(response)
    if filtered:
        if value is NOT_JSON:
            return _without_content(response, "withheld", "Its answer is not JSON, so the policy withholds it.")
        if (value := _filter_of(capability).apply(value)) is WITHHELD:
            return _without_content(response, "withheld", "The policy allows no part of its answer.")
    if value is not NOT_JSON:
        return _json_result(value, response, max_result_size)
    return _text_result(response, max_result_size) if is_text(response) else _binary_result(response, max_result_size)


def _filter_of(capability: Capability) -> Filter:
    if (found := _FILTERS.get(capability)) is None:
        found = _FILTERS[capability] = Filter(capability)
    return found


def _json_result(value: Json, response: HttpResponse, size: int) -> Result:
    content = jsontext.dumps(value)
    items = f", {len(value)} item{'s' * (len(value) != 1)}" if type(value) is list else ""
    summary = f"{response.status}{items}, {len(content)} bytes"
    if len(content) <= size:
        return Result((text_block(content.decode()),), _structured(value), summary=summary)
    cutter = Cutter()
    value = cutter.fit(value, size)
    return _cut_result(jsontext.dumps(value).decode(), _structured(value), cutter.left_out(), summary)


def _text_result(response: HttpResponse, size: int) -> Result:
    text, summary = text_of(response), f"{response.status}, text, {len(response.body)} bytes"
    kept = cut_text(text, size)
    if len(kept) == len(text):
        return Result((text_block(text),), {"result": text}, summary=summary)
    return _cut_result(kept, {"result": kept}, f"{len(text) - len(kept):,} of the {len(text):,} characters", summary)


def _cut_result(text: str, data: JsonObject, left_out: str, summary: str) -> Result:
    # Some hosts show a model only the text and others only the structured content, so both say it.
    note = f"The result was cut to fit. Left out: {left_out}. {_ADVICE}"
    return Result((text_block(text), text_block(note)), data | {"_truncated": note}, summary=f"{summary}, cut")


def _binary_result(response: HttpResponse, size: int) -> Result:
    declared = media.sendable(media.essence(response.headers.get("content-type", "")), media.BYTES)[:100]
    media_type, length = media.sniff(response.body) or declared, len(response.body)
    if length > size:
        note = f"Its answer is {length:,} bytes of {media_type}, which is over the limit of {size:,} and cannot be cut."
        return _without_content(response, "too large", note)
    encoded = base64.b64encode(response.body).decode()
    block: JsonObject
    if media_type in _SHOWN_IMAGES or media_type.startswith("audio/"):
        block = {"type": media_type.partition("/")[0], "data": encoded, "mimeType": media_type}
    else:
        block = {"type": "resource", "resource": {"uri": "adapter://response", "mimeType": media_type, "blob": encoded}}
    facts = Result.of({"status": response.status, "content_type": media_type, "bytes": length})
    return Result((block, *facts.content), facts.data, summary=f"{response.status}, binary, {length} bytes")


def _without_content(response: HttpResponse, why: str, sentence: str) -> Result:
    """Still a success: a caller that took it for a failure would repeat a write."""
    note = f"The call succeeded. {sentence}"
    return Result.of({"status": response.status, "note": note}, f"{response.status}, {why}")


def _structured(value: Json) -> JsonObject:
    return value if type(value) is dict else {"result": value}


def _failure(response: HttpResponse, filtered: bool, size: int) -> Result:
    message = f"The API answered {response.status} {_PHRASES.get(response.status, '')}".rstrip()
    if 300 <= response.status < 400 and "location" in response.headers:
        target = "" if filtered else f" to {_location(response)}"
        message += f", a redirect{target}, which is not followed."
    else:
        said = _error_text(response, filtered, size)
        message += f": {said}" if said else "."
    wait = response.headers.get("retry-after", "").strip()
    retry_after = int(wait) if wait.isascii() and wait.isdigit() and len(wait) < 9 else None
    return Result.failed(Failure("upstream_error", message, retry_after=retry_after), str(response.status))


def _error_text(response: HttpResponse, filtered: bool, size: int) -> str:
    value = json_of(response)
    if filtered and (value := error_summary(value)) is WITHHELD:
        return ""
    if value is not NOT_JSON:
        return jsontext.dumps(Cutter().fit(value, size)).decode()
    text = text_of(response).strip() if is_text(response) else ""
    if len(text.encode()) > size and (title := _HTML_TITLE.search(text, 0, 8192)):
        return title[1].strip()
    return text if len(kept := cut_text(text, size)) == len(text) else f"{kept}…"


def _location(response: HttpResponse) -> str:
    """Without its query, which often holds a signature or the credential that was sent."""
    location = re.split("[?#]", response.headers.get("location", ""))[0][:500]
    return re.sub("//[^/]*@", "//", location.encode(errors="replace").decode())
