"""A caller's arguments and a route's pins to a request, or to the reason why none can be sent."""

from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from adapter.model.binding import MERGE_PATCH, HttpRequest
from adapter.model.capability import Capability
from adapter.model.values import Json, JsonObject
from adapter.openapi import media
from adapter.openapi.request.build import Refused, RequestBuilder
from adapter.openapi.request.pin_protection import NOT_YOURS, PinProtection
from adapter.schema.normalise import Cleaner, Fields
from adapter.schema.validator import validator_for
from adapter.schema.violations import sentence, violations

if TYPE_CHECKING:
    from jsonschema_rs import Validator


class InvalidArguments(Exception):
    """The caller's mistake. The message names each bad argument and what fits, and repeats no value."""


class UnfitPin(Exception):
    """A pin's value cannot be sent as its argument."""

    def __init__(self, argument: str) -> None:
        super().__init__(argument)
        self.argument = argument


class _Binder:
    """It must not refer to its capability, or neither would ever be freed."""

    def __init__(self, capability: Capability) -> None:
        schema, body = capability.schema, capability.operation.binding.body
        defs = schema.get("$defs", {})
        self._guards = PinProtection(capability)
        self._builder = RequestBuilder(capability, self._guards)
        self._fields = Fields([schema], defs, {})
        self._validator = validator_for(schema, defs, is_open=capability.open)
        self._is_open = capability.open
        self._closed = not (body and body.flattened and (capability.open or schema.get("additionalProperties")))
        self._read_only = frozenset(body.read_only if body else ())
        self._is_merge_patch = body is not None and media.essence(body.media_type) == MERGE_PATCH
        self._rules = validator_for(body.rules, {}) if body and body.rules else None
        self._body_required = body is not None and body.required
        self._declared = capability.operation.schema
        self._pin_checks: dict[str, tuple[Fields, Validator]] = {}

    def bind(self, arguments: JsonObject, pins: JsonObject) -> tuple[JsonObject, HttpRequest]:
        pins = {name: self._pin(name, value) for name, value in pins.items()}
        if type(arguments) is not dict:
            raise InvalidArguments("The arguments must be an object.")
        if pins:
            arguments = self._guards.with_pins_repeated(arguments, pins, self._fields)
        cleaner = Cleaner(self._guards.watched)
        cleaned = self._cleaned(arguments, pins, cleaner)
        problems = cleaner.problems
        if not self._validator.is_valid(cleaned):
            refused = {where for where, _ in problems}
            problems += [each for each in violations(self._validator, cleaned, self._fields) if each[0] not in refused]
        if self._is_merge_patch and not problems:
            # There a null removes the field, so it is sent even where the schema allows none.
            cleaned = self._cleaned(arguments, pins, Cleaner(keep_nulls=True))
        if pins:
            problems += self._guards.contradictions(cleaned, pins)
        values = cleaned | pins
        if self._rules:
            body = {name: value for name, value in values.items() if name not in self._builder.parameters}
            problems += violations(self._rules, body, self._fields) if body or self._body_required else ()
        if problems:
            raise InvalidArguments(sentence(problems))
        return cleaned, self._request(values, pins)

    def _cleaned(self, arguments: JsonObject, pins: JsonObject, cleaner: Cleaner) -> JsonObject:
        cleaned, fields = {}, self._fields
        for name, value in arguments.items():
            if name in pins:
                cleaner.refuse((name,), NOT_YOURS)
            if name in pins or (name not in fields.declared and not self._admits(name, cleaner)):
                continue
            inner, in_body = fields.field(name), name not in self._builder.parameters
            if value is not None or (in_body and self._sends_null(name, inner, cleaner)):
                cleaner.is_open = self._is_open and in_body
                cleaned[name] = cleaner.clean(value, inner, (name,))
        return cleaned

    def _sends_null(self, name: str, fields: Fields, cleaner: Cleaner) -> bool:
        if name == self._guards.whole:
            return fields.nullable and name in self._declared.get("required", ())
        return fields.nullable or cleaner.keep_nulls

    def _admits(self, name: str, cleaner: Cleaner) -> bool:
        if name in self._read_only:
            return False
        if not self._closed and self._guards.withholds(name):
            cleaner.refuse((name.encode(errors="replace").decode(),), NOT_YOURS)
            return False
        return cleaner.admits(name, self._fields, (), closed=self._closed)

    def _pin(self, name: str, value: Json) -> Json:
        if name not in self._pin_checks:
            if (schema := self._declared["properties"].get(name)) is None:
                raise UnfitPin(name)
            defs = self._declared.get("$defs", {})
            self._pin_checks[name] = Fields([schema], defs, {}), validator_for({"allOf": [schema]}, defs)
        fields, validator = self._pin_checks[name]
        cleaner = Cleaner()
        value = cleaner.clean(value, fields, (name,))
        if value is None or cleaner.problems or not validator.is_valid(value):
            raise UnfitPin(name)
        return value

    def _request(self, values: JsonObject, pins: JsonObject) -> HttpRequest:
        try:
            return self._builder.build(values)
        except Refused as refused:
            for where, _ in refused.problems:
                if where and where[0] in pins:
                    raise UnfitPin(str(where[0])) from None
            raise InvalidArguments(sentence(refused.problems)) from None


_BINDERS: WeakKeyDictionary[Capability, _Binder] = WeakKeyDictionary()


def bind(capability: Capability, arguments: JsonObject, pins: JsonObject) -> tuple[JsonObject, HttpRequest]:
    """The arguments as they are sent, without the pins, and the request. Raises InvalidArguments or UnfitPin."""
    if (binder := _BINDERS.get(capability)) is None:
        binder = _BINDERS[capability] = _Binder(capability)
    return binder.bind(arguments, pins)
