"""Keeps one argument from standing in for another: a pinned or omitted one, one that approval reads, or an API key."""

from collections.abc import Iterator

from adapter.model.capability import Capability
from adapter.model.values import Json, JsonObject, same_value
from adapter.openapi.request.body import Spread
from adapter.openapi.styles import Unsendable, spell
from adapter.schema.lookalike_names import by_plain_spelling, plain, readings, resembled
from adapter.schema.normalise import Fields, Where

# Many frameworks take these from a query or a form in place of the request's own method.
_OVERRIDES = frozenset(("_method", "_httpmethod", "x-http-method-override", "$httpmethod"))
NOT_YOURS = "is set by the gateway, so leave it out"


class PinProtection:
    def __init__(self, capability: Capability) -> None:
        operation = capability.operation
        self._wire = {parameter.argument: parameter.name for parameter in operation.binding.parameters}
        self.whole = (
            operation.binding.body.arguments[0]
            if operation.binding.body and not operation.binding.body.flattened
            else None
        )
        self._hidden = {*capability.omitted, *operation.schema["properties"].keys() - capability.schema["properties"]}
        self._hidden.update(pin.argument for pin in capability.pins)
        self._pinned = self._spellings([pin.argument for pin in capability.pins])
        fixed = [pair.partition("=")[0] for pair in operation.binding.query.split("&") if pair]
        self._withheld = self._spellings([*self._hidden, *operation.binding.reserved, *fixed])
        conditions = [condition.param for condition in capability.approval.when]
        self.watched = by_plain_spelling(step for param in conditions for step in param.split("."))
        self.conditioned = {
            name
            for name in capability.schema["properties"]
            for param in conditions
            if f"{param}.".startswith(f"{name}.")
        }
        self._twins = {
            name: pinned
            for name in capability.schema["properties"]
            if name != self.whole and (pinned := resembled(self._wire.get(name, name), self._pinned))
        }
        self._required_twins = [name for name in capability.schema.get("required", ()) if name in self._twins]

    def withholds(self, name: str) -> bool:
        """Whether an undeclared argument is, or could be taken for, one that the caller may not set."""
        return name in self._hidden or name.lower() in _OVERRIDES or resembled(name, self._withheld) is not None

    def with_pins_repeated(self, arguments: JsonObject, pins: JsonObject, fields: Fields) -> JsonObject:
        """Fills what the spec requires under a pinned name in a second place, since the caller cannot know it."""
        if self._required_twins:
            arguments = {name: pins.get(self._twins[name]) for name in self._required_twins} | arguments
        if self.whole is None or type(body := arguments.get(self.whole)) is not dict:
            return arguments
        required = fields.field(self.whole).branches[0].get("required", ())
        filled = {name: pins[pin] for name in required if (pin := self._pinned.get(plain(name))) in pins}
        return arguments | {self.whole: filled | body}

    def contradictions(self, arguments: JsonObject, pins: JsonObject) -> Iterator[tuple[Where, str]]:
        """Declared values that a server could take for a pinned one, and that differ from it."""
        for name, pinned in self._twins.items():
            if name in arguments and not _agrees(arguments[name], pins.get(pinned)):
                yield (name,), NOT_YOURS
        body = arguments.get(self.whole) if self.whole and self._pinned else None
        for record in body if type(body) is list else [body]:
            for key, value in record.items() if type(record) is dict else ():
                if (pin := resembled(key, self._pinned)) and not _agrees(value, pins.get(pin)):
                    yield (self.whole or "", key), NOT_YOURS

    def spread_check(self, given: JsonObject) -> Spread:
        """For one call's values: raises Unsendable when an object's member is sent under a name that sets another."""
        taken: dict[str, str] = {}

        def check(argument: str, name: str) -> None:
            own = self._wire.get(argument, argument)
            if name == own:
                return
            if not taken:
                taken.update(self._spellings([*self.conditioned, *given]) | self._withheld)
            mine = plain(own), plain(argument)
            if name.lower() in _OVERRIDES or any(key in taken and key not in mine for key in readings(name)):
                raise Unsendable(f'has a key that would be sent as "{name[:80]}", which it may not set')

        return check

    def _spellings(self, arguments: list[str]) -> dict[str, str]:
        return {
            plain(name): argument for argument in arguments for name in (argument, self._wire.get(argument, argument))
        }


def _agrees(value: Json, pinned: Json) -> bool:
    return same_value(value, pinned) or (pinned is not None and spell(value) == spell(pinned))
