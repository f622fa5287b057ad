"""`limit`, `budget` and `owner`."""

from decimal import Decimal
from typing import Annotated, Literal, Self, TypeAlias

from pydantic import BeforeValidator, Discriminator, Field, PlainValidator, Tag, WithJsonSchema, model_validator

from adapter.config.fields import Period, Plain, Text, ToolName
from adapter.config.strict import Strict, mistake
from adapter.model.numbers import exact, is_number
from adapter.model.values import Json

LARGEST_BUDGET = Decimal(10**15)
LONGEST_WINDOW = 400 * 86400


def _bound(value: Json) -> int | float:
    if type(value) not in (int, float):
        raise mistake("bad-value", "must be a number", "write it with no quotes and no unit")
    return int(value) if value == int(value) and abs(value) < 2**53 else value


_Bound: TypeAlias = Annotated[int | float, PlainValidator(_bound), WithJsonSchema({"type": "number"})]


class LimitEntry(Strict):
    minimum: _Bound | None = None
    """The value must be at least this number."""
    maximum: _Bound | None = None
    """The value must be at most this number."""
    enum: Annotated[list[Plain], Field(min_length=1)] | None = None
    """The value must be one of these."""
    max_length: Annotated[int, Field(ge=0)] | None = Field(None, alias="maxLength")
    """The value must be text of at most so many characters."""
    max_items: Annotated[int, Field(ge=0)] | None = Field(None, alias="maxItems")
    """The value must be a list of at most so many items."""
    in_claim: Text | None = None
    """The value must be this claim of the caller's token, or one of its items. A token's `"42"` is an API's `42`."""
    optional: bool = False
    """The argument may be left out."""

    @model_validator(mode="after")
    def _admits_something(self) -> Self:
        if not self.model_fields_set - {"optional"}:
            fix = "add minimum, maximum, enum, maxLength, maxItems or in_claim"
            raise mistake("empty-value", "has no bound", fix)
        if self.minimum is not None and self.maximum is not None and self.minimum > self.maximum:
            raise mistake("bad-limit", 'has a "minimum" above its "maximum"', "swap them")
        return self


LimitEntries: TypeAlias = Annotated[dict[Text, LimitEntry], Field(min_length=1)]


def _under_a_tool(value: Json) -> Json:
    """A policy's limit, copied into a grant, lacks one level."""
    keys = {field.alias or name for name, field in LimitEntry.model_fields.items()}
    if isinstance(value, dict) and any(key in keys and not isinstance(each, dict) for key, each in value.items()):
        fix = "in a grant, name the tool first: limit: {TOOL: {ARGUMENT: {maximum: 100}}}"
        raise mistake("bad-limit", "has a bound where an argument should be", fix)
    return value


GrantLimits: TypeAlias = dict[Text, Annotated[LimitEntries, BeforeValidator(_under_a_tool)]]


def _most(value: Json) -> Decimal:
    most = Decimal(exact(value)) if is_number(value) else None
    if most is None or not most.is_finite() or not 0 <= most < LARGEST_BUDGET:
        raise mistake("bad-value", "must be a number from 0 up, below 10^15", "write it with no quotes and no unit")
    return most


class BudgetEntry(Strict):
    sum: Text | None = None
    """The dotted path of the argument to add up, through arrays. Without it, calls are counted."""
    max: Annotated[Decimal, PlainValidator(_most), WithJsonSchema({"type": "number", "minimum": 0})]
    """The most that may be spent. It is below 10^15."""
    per: Period
    """The window, which slides. It is at most `400d`."""
    by: Literal["user", "tenant"] = "user"
    """Whose calls are added up: one `user`'s or one `tenant`'s. For a tenant, every route with the tool must have the
    same tenant claims."""
    over: Literal["deny", "ask"] = "deny"
    """What becomes of a call that does not fit: `deny` refuses it, and `ask` makes it wait for approval."""

    @model_validator(mode="after")
    def _can_be_kept(self) -> Self:
        if self.sum is None and self.max != int(self.max):
            raise mistake("bad-value", 'counts calls, so "max" must be whole', 'round it, or name the "sum"')
        if self.per > LONGEST_WINDOW:
            raise mistake("bad-duration", "has a window of more than 400d", 'shorten "per"')
        return self


BudgetEntries: TypeAlias = Annotated[
    Annotated[BudgetEntry, Tag("(mapping)")] | Annotated[list[BudgetEntry], Field(min_length=1), Tag("(list)")],
    Discriminator(lambda value: "(list)" if isinstance(value, list) else "(mapping)"),
]


class OwnerEntry(Strict):
    via: ToolName | None = None
    """The enabled read tool, of the same source, that looks the object up. A write needs one. Without it, a read's own
    answer is checked."""
    field: Text
    """A dotted path in that answer, before `returns` or `never_return` removes anything. Through an array, every item
    must match, and there must be one."""
    claim: Text
    """The claim that the field must equal. It must be one text or whole number, and `"42"` equals `42`."""
