"""A caller's arguments and a route's pins to the values of a call, or to the reason why there can be none."""

from typing import TYPE_CHECKING

from adapter.model.binding import Layout
from adapter.model.capability import Capability
from adapter.model.values import Json, JsonObject
from adapter.policy.arguments.protection import NOT_YOURS, PinProtection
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


class Checker:
    def __init__(self, capability: Capability, layout: Layout, protection: PinProtection) -> None:
        schema = capability.schema
        defs = schema.get("$defs", {})
        self._layout, self._protection = layout, protection
        self._fields = Fields([schema], defs, {})
        self._validator = validator_for(schema, defs, is_open=capability.open)
        self._is_open = capability.open
        self._closed = not (layout.flattened and (capability.open or schema.get("additionalProperties")))
        self._read_only = frozenset(layout.read_only)
        self._rules = validator_for(layout.rules, {}) if layout.rules else None
        self._declared = capability.operation.schema
        self._pin_checks: dict[str, tuple[Fields, Validator]] = {}

    def check(self, arguments: JsonObject, pins: JsonObject) -> tuple[JsonObject, JsonObject]:
        """The arguments as they are sent, first without the pins and then with. Raises InvalidArguments or UnfitPin."""
        pins = {name: self._pin(name, value) for name, value in pins.items()}
        if type(arguments) is not dict:
            raise InvalidArguments("The arguments must be an object.")
        if pins:
            arguments = self._protection.with_pins_repeated(arguments, pins, self._fields)
        cleaner = Cleaner(self._protection.watched)
        cleaned = self._cleaned(arguments, pins, cleaner)
        problems = cleaner.problems
        if not self._validator.is_valid(cleaned):
            refused = {where for where, _ in problems}
            problems += [each for each in violations(self._validator, cleaned, self._fields) if each[0] not in refused]
        if self._layout.null_removes and not problems:
            # There a null removes the field, so it is sent even where the schema allows none.
            cleaned = self._cleaned(arguments, pins, Cleaner(keep_nulls=True))
        if pins:
            problems += self._protection.contradictions(cleaned, pins)
        values = cleaned | pins
        if self._rules:
            body = {name: value for name, value in values.items() if name not in self._layout.beside}
            problems += violations(self._rules, body, self._fields) if body or self._layout.required else ()
        if problems:
            raise InvalidArguments(sentence(problems))
        return cleaned, values

    def _cleaned(self, arguments: JsonObject, pins: JsonObject, cleaner: Cleaner) -> JsonObject:
        cleaned, fields = {}, self._fields
        for name, value in arguments.items():
            if name in pins:
                cleaner.refuse((name,), NOT_YOURS)
            if name in pins or (name not in fields.declared and not self._admits(name, cleaner)):
                continue
            inner, in_body = fields.field(name), name not in self._layout.beside
            if value is not None or (in_body and self._sends_null(name, inner, cleaner)):
                cleaner.is_open = self._is_open and in_body
                cleaned[name] = cleaner.clean(value, inner, (name,))
        return cleaned

    def _sends_null(self, name: str, fields: Fields, cleaner: Cleaner) -> bool:
        if name == self._layout.whole:
            return fields.nullable and name in self._declared.get("required", ())
        return fields.nullable or cleaner.keep_nulls

    def _admits(self, name: str, cleaner: Cleaner) -> bool:
        if name in self._read_only:
            return False
        if not self._closed and self._protection.withholds(name):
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
