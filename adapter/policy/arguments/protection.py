"""Keeps one argument from standing in for another: a pinned or omitted one, one that approval reads, or an API key."""

from collections.abc import Iterator

from adapter.model.binding import Layout
from adapter.model.capability import Capability
from adapter.model.values import Json, JsonObject, same_value
from adapter.openapi.styles import spell
from adapter.schema.lookalike_names import by_plain_spelling, plain, resembled
from adapter.schema.normalise import Fields, Where

NOT_YOURS = "is set by the gateway, so leave it out"


class PinProtection:
    def __init__(self, capability: Capability, layout: Layout) -> None:
        operation = capability.operation
        self._wire, self._whole, self._overrides = layout.beside, layout.whole, layout.overrides
        self._hidden = {*capability.omitted, *operation.schema["properties"].keys() - capability.schema["properties"]}
        self._hidden.update(pin.argument for pin in capability.pins)
        self._pinned = self._spellings([pin.argument for pin in capability.pins])
        self.withheld = self._spellings([*self._hidden, *layout.reserved])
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
            if name != self._whole and (pinned := resembled(self._wire.get(name, name), self._pinned))
        }
        self._required_twins = [name for name in capability.schema.get("required", ()) if name in self._twins]

    def withholds(self, name: str) -> bool:
        """Whether an undeclared argument is, or could be taken for, one that the caller may not set."""
        return name in self._hidden or name.lower() in self._overrides or resembled(name, self.withheld) is not None

    def with_pins_repeated(self, arguments: JsonObject, pins: JsonObject, fields: Fields) -> JsonObject:
        """Fills what the spec requires under a pinned name in a second place, since the caller cannot know it."""
        if self._required_twins:
            arguments = {name: pins.get(self._twins[name]) for name in self._required_twins} | arguments
        if self._whole is None or type(body := arguments.get(self._whole)) is not dict:
            return arguments
        required = fields.field(self._whole).branches[0].get("required", ())
        filled = {name: pins[pin] for name in required if (pin := self._pinned.get(plain(name))) in pins}
        return arguments | {self._whole: filled | body}

    def contradictions(self, arguments: JsonObject, pins: JsonObject) -> Iterator[tuple[Where, str]]:
        """Declared values that a server could take for a pinned one, and that differ from it."""
        for name, pinned in self._twins.items():
            if name in arguments and not _agrees(arguments[name], pins.get(pinned)):
                yield (name,), NOT_YOURS
        body = arguments.get(self._whole) if self._whole and self._pinned else None
        for record in body if type(body) is list else [body]:
            for key, value in record.items() if type(record) is dict else ():
                if (pin := resembled(key, self._pinned)) and not _agrees(value, pins.get(pin)):
                    yield (self._whole or "", key), NOT_YOURS

    def _spellings(self, arguments: list[str]) -> dict[str, str]:
        return {
            plain(name): argument for argument in arguments for name in (argument, self._wire.get(argument, argument))
        }


def _agrees(value: Json, pinned: Json) -> bool:
    return same_value(value, pinned) or (pinned is not None and spell(value) == spell(pinned))
