"""Checked values to the request that carries them."""

import re
from collections.abc import Collection, Iterable
from urllib.parse import unquote

from adapter.model import jsontext
from adapter.model.binding import METHOD_OVERRIDES, Body, HttpRequest, Parameter, SourceRequest
from adapter.model.capability import Capability
from adapter.model.numbers import with_whole_numbers
from adapter.model.values import Json, JsonObject
from adapter.openapi import media, styles
from adapter.openapi.paths import parse_path, segment_fits
from adapter.openapi.request.body import Spread, encode_body, form_text
from adapter.openapi.request.earlier import as_encoded_earlier
from adapter.openapi.request.slashes import KeptSlashes
from adapter.openapi.styles import Unsendable
from adapter.schema.lookalike_names import plain, readings
from adapter.schema.normalise import Fields, Where

MAX_TARGET = 64 * 1024

_VARIABLE = re.compile(r"\{([^{}]+)\}")
_SLASH = re.compile(r"[/\\]")
_ANOTHER_PATH = "would make the path that of another operation"
_SUFFIX = re.compile(r"[.;]")
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")


class Unencodable(Exception):
    def __init__(self, problems: list[tuple[Where, str]]) -> None:
        self.problems = problems


class HttpEncoder:
    def __init__(self, capability: Capability, withheld: Collection[str], conditioned: Collection[str]) -> None:
        """Encoding can put a value under a new name, so it is told which names matter to policy.

        `withheld` has the plain spellings that no caller may set, and `conditioned` the arguments that a rule reads.
        """
        operation = capability.operation
        binding = self._binding = operation.http
        self._withheld, self._conditioned, self._allow_slash = withheld, conditioned, capability.allow_slash
        self._whole = Fields([operation.schema], operation.schema.get("$defs", {}), {})
        self._pieces = _VARIABLE.split(binding.template)
        self._in_path = [each for each in binding.parameters if each.place == "path"]
        self._others = [each for each in binding.parameters if each.place != "path"]
        self._names = {each.argument: each.name for each in binding.parameters}
        self._pinned = {pin.argument for pin in capability.pins}
        self._needed = {*operation.schema.get("required", ()), *self._pinned}
        self._slashes = KeptSlashes(binding, self._allow_slash)
        self._rivals = [
            (argument, parse_path(path).segments()) for argument, paths in binding.literals.items() for path in paths
        ]
        own = parse_path(binding.path).segments()
        for argument in (each.argument for each in self._in_path if each.argument in self._allow_slash):
            # Many servers decode %2F before they route, so such a value can reach a longer path.
            longer = (other for path in binding.peers if len(other := parse_path(path).segments()) > len(own))
            self._rivals += [(argument, other) for other in longer if _literal_count(other) > _literal_count(own)]

    def encode(self, values: JsonObject) -> HttpRequest:
        """Raises Unencodable, with every value that its place cannot carry."""
        return self._request(with_whole_numbers(values))

    def was_encoded_as(self, values: JsonObject, request: SourceRequest) -> bool:
        """Whether an earlier release made this request of these values."""
        try:
            return self._request(as_encoded_earlier(values, self._binding.body)) == request
        except Unencodable:
            return False

    def _request(self, values: JsonObject) -> HttpRequest:
        problems: list[tuple[Where, str]] = []
        target = self._path(values, problems)
        query, headers = self._parameters(values, problems)
        content = None
        if (body := self._binding.body) and (sent := self._body(body, values, problems)):
            headers.append(("Content-Type", sent[0]))
            content = sent[1]
        target = f"{target}?{'&'.join(query)}" if query else target
        if len(target) > MAX_TARGET:
            longest = max(
                self._names.keys() & values.keys(), key=lambda name: len(styles.spell(values[name])), default=""
            )
            problems.append(((longest,), f"makes the URL longer than {MAX_TARGET >> 10} KB"))
        if problems:
            raise Unencodable(problems)
        return HttpRequest(self._binding.method, target, tuple(headers), content)

    def _path(self, values: JsonObject, problems: list[tuple[Where, str]]) -> str:
        texts = {}
        for parameter in self._in_path:
            value = values.get(parameter.argument)
            try:
                self._check_items(parameter, value)
                texts[parameter.argument] = self._path_text(parameter, value)
                if parameter.style == "matrix" and type(value) is dict:
                    self._check_names(parameter, value, values)
            except Unsendable as problem:
                problems.append(((parameter.argument,), str(problem)))
        if problems:
            return ""
        for argument in self._slashes.arguments:
            texts[argument] = texts[argument].replace("%2F", "/")
        pieces = self._pieces.copy()
        pieces[1::2] = [texts[argument] for argument in pieces[1::2]]
        path = "".join(pieces)
        if self._slashes.arguments:
            path = "/" + path.lstrip("/")  # Some servers read what follows two slashes as a host.
        if self._rivals or self._slashes.arguments:
            segments = [each.strip() for each in _SLASH.split(unquote(path).casefold()) if each]
            # Rails, Django REST framework and older Spring take `export.json` for `export`.
            stem = _SUFFIX.split(segments[-1], 1)[0]
            readings = [segments] if stem == segments[-1] else [segments, [*segments[:-1], stem]]
            for argument, rival in self._rivals:
                if len(rival) == len(segments) and any(_fits(rival, each) for each in readings):
                    problems.append(((argument,), _ANOTHER_PATH))
            if self._slashes.arguments and not problems and any(map(self._slashes.forms_another_path, readings)):
                problems += [((argument,), _ANOTHER_PATH) for argument in self._slashes.arguments]
        return path

    def _path_text(self, parameter: Parameter, value: Json) -> str:
        text = styles.path_text(parameter, value)
        if text.isalnum():
            return text
        decoded = unquote(text)
        if value in (None, "", [], {}) or not decoded.strip():
            raise Unsendable("is part of the path, so it cannot be empty")
        if _CONTROL.search(decoded.replace("\t", "") if parameter.style == "tabDelimited" else decoded):
            raise Unsendable("is part of the path, so it cannot hold a control character")
        segments = _SLASH.split(decoded)
        if len(segments) > 1 and parameter.argument not in self._allow_slash:
            raise Unsendable("is part of the path, so it cannot hold a slash or a backslash")
        # Tomcat reads "..;x" as "..", and Windows ignores the space of ".. ".
        if not any(segments) or any(segment.partition(";")[0].strip() in (".", "..") for segment in segments):
            raise Unsendable('is part of the path, so it cannot be, or have a segment that is, "." or ".."')
        return text

    def _parameters(
        self, values: JsonObject, problems: list[tuple[Where, str]]
    ) -> tuple[list[str], list[tuple[str, str]]]:
        binding = self._binding
        query = [binding.query] if binding.query else []
        headers = [("Accept", binding.accept)] if binding.accept else []
        cookies: list[str] = []
        for parameter in self._others:
            if (value := values.get(parameter.argument)) is None:
                continue
            try:
                self._check_items(parameter, value)
                if parameter.place == "header":
                    headers.append((parameter.name, styles.header_text(parameter, value)))
                else:
                    (query if parameter.place == "query" else cookies).extend(self._pairs(parameter, value, values))
            except Unsendable as problem:
                problems.append(((parameter.argument,), str(problem)))
        if cookies:
            headers.append(("Cookie", "; ".join(cookies)))
        return query, headers

    def _check_items(self, parameter: Parameter, value: Json) -> None:
        """Most servers decode a list before they split it, and would see items that a rule did not."""
        if type(value) in (list, dict) and parameter.argument in self._conditioned and not parameter.media_type:
            is_apart = parameter.style == "deepObject" or (parameter.explode and parameter.style != "simple")
            is_joined = parameter.place == "header" or not is_apart
            items = [*value, *value.values()] if type(value) is dict else value
            if is_joined and any("," in styles.spell(item) for item in items):
                raise Unsendable("is sent as a list separated by commas, so no item can hold one")

    def _check_fields(self, body: Body, value: Json) -> None:
        """A form's fields are joined as a query's are."""
        for name, how in body.encoding.items() if type(value) is dict else ():
            if "style" in how and name in value:
                argument = name if body.flattened else body.arguments[0]
                try:
                    self._check_items(Parameter(argument, name, "query", how["style"], how["explode"]), value[name])
                except Unsendable as problem:
                    raise Unsendable(str(problem), name) from None

    def _pairs(self, parameter: Parameter, value: Json, values: JsonObject) -> list[str]:
        if parameter.style == "querystring":
            return [text] if (text := self._whole_query(parameter, value, values)) else []
        pairs = (styles.query_pairs if parameter.place == "query" else styles.cookie_pairs)(parameter, value)
        # An object is only its members, and springdoc marks one required though they are all optional.
        if not pairs and parameter.argument in (self._pinned if value == {} else self._needed):
            raise Unsendable("is required, so it cannot be empty")
        if type(value) is dict:
            self._check_names(parameter, (name for name, _ in pairs), values)
        return [f"{styles.encode_name(name, parameter.place)}={text}" for name, text in pairs]

    def _check_names(self, parameter: Parameter, names: Iterable[str], values: JsonObject) -> None:
        check = self._spread_check(values)
        for name in names:
            check(parameter.argument, name)

    def _whole_query(self, parameter: Parameter, value: Json, values: JsonObject) -> str:
        kind = media.kind_of(parameter.media_type or media.FORM)
        if kind == "form" and type(value) is dict:
            check = self._spread_check(values)
            return form_text(value, Body(media.FORM, False, False, ()), lambda _, name: check(parameter.argument, name))
        return styles.encode(jsontext.dumps(value).decode() if kind == "json" else styles.spell(value))

    def _body(self, body: Body, values: JsonObject, problems: list[tuple[Where, str]]) -> tuple[str, bytes] | None:
        where: Where = () if body.flattened else body.arguments[:1]
        if body.flattened:
            value = {name: item for name, item in values.items() if name not in self._names}
        else:
            value = values.get(body.arguments[0], {})
        if not body.required and (not value if body.flattened else body.arguments[0] not in values):
            return None
        given = values | value if type(value) is dict else values
        try:
            self._check_fields(body, value)
            return encode_body(body, value, self._whole.at(where), self._spread_check(given))
        except Unsendable as problem:
            problems.append(((*where, problem.field) if problem.field else where, str(problem)))
            return None

    def _spread_check(self, given: JsonObject) -> Spread:
        """For one call's values: raises Unsendable when an object's member is sent under a name that sets another."""
        taken: set[str] = set()

        def check(argument: str, name: str) -> None:
            own = self._names.get(argument, argument)
            if name == own:
                return
            if not taken:
                others = (*self._conditioned, *given)
                taken.update(self._withheld, map(plain, others), (plain(self._names.get(n, n)) for n in others))
            mine = plain(own), plain(argument)
            if name.lower() in METHOD_OVERRIDES or any(key in taken and key not in mine for key in readings(name)):
                raise Unsendable(f'has a key that would be sent as "{name[:80]}", which it may not set')

        return check


def _fits(patterns: list[str], segments: list[str]) -> bool:
    """From the end, because rivals start alike."""
    return all(map(segment_fits, reversed(patterns), reversed(segments)))


def _literal_count(segments: list[str]) -> int:
    return sum("{}" not in segment for segment in segments)
