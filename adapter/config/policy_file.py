"""policies/SOURCE.yaml: what each operation of a source is."""

from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import AfterValidator, BaseModel, Discriminator, Field, Tag, model_validator

from adapter.config.fields import FieldName, Period, RateLimit, Text, ToolName, matching
from adapter.config.rules import BudgetEntries, LimitEntries, OwnerEntry
from adapter.config.strict import Strict, mistake, word_or_mapping
from adapter.model.capability import Operator
from adapter.model.headers import HEADER_NAME, is_credential
from adapter.model.values import Risk

SCOPE = r"[A-Za-z0-9][A-Za-z0-9._:-]{0,159}"

_header = matching(HEADER_NAME, "the name of an HTTP header", "write the name alone, such as ETag")
_scope = matching(SCOPE, "a scope like order.read", "use letters, digits and . _ : -")


class PinEntry(Strict):
    claim: Text | None = None
    """The claim of the caller's token that fills the argument."""
    value: Any = None
    """A constant that fills the argument."""

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.claim is None) == (self.value is None):
            raise mistake("bad-pin", 'needs exactly one of "claim" and "value"', "write {claim: NAME} or {value: X}")
        return self


class ConditionEntry(BaseModel):
    # Not Strict, because null is a value that an argument can be compared with.
    model_config = Strict.model_config

    param: Text
    """A dotted argument path."""
    op: Operator
    """How the argument is compared."""
    value: Any = None
    """What it is compared with."""
    label: str = ""
    """Tells the approver why the call waits."""


class When(Strict):
    when: list[ConditionEntry]
    """A call waits if any of these conditions matches."""


def _shown_header(name: str) -> str:
    if is_credential(_header(name).lower()):
        raise mistake("bad-value", "holds a cookie or a credential, which a model is never shown", "remove it")
    return name.lower()


_ShownHeaders: TypeAlias = list[Annotated[str, AfterValidator(_shown_header)]]


class SuccessEntry(Strict):
    field: Text
    """A dotted path in the answer."""
    values: Annotated[list[str | int | float | bool | None], Field(min_length=1)]
    """An answer that has the field, with any other value, is a failure."""
    message: Text | None = None
    """The dotted path of the field that says why."""


class OperationEntry(Strict):
    name: ToolName | None = None
    """Replaces the derived name. It has at most 64 of `a-z`, `0-9` and `_`, starts with a letter, and is unique in the
    project. A source's `prefix` is not added."""
    scope: Annotated[str, AfterValidator(_scope)] | None = None
    """What a route's `allow` matches; by default `DOMAIN.RISK`. Its first part becomes the tool's domain."""
    risk: Risk | None = None
    """Replaces the derived class with `read`, `write` or `dangerous`. The default scope and approval follow it."""
    description: Text | None = None
    """Replaces the spec's whole text."""
    keywords: list[Text] = Field(default_factory=list)
    """Words by which search finds this tool."""
    examples: list[Text] = Field(default_factory=list)
    """Things that users say when they want this tool."""
    priority: int = 0
    """Breaks near ties in search. It never beats relevance."""
    approval: (
        Annotated[
            Annotated[Literal["always", "never"], Tag("(word)")] | Annotated[When, Tag("(mapping)")], word_or_mapping()
        ]
        | None
    ) = None
    """`always`, `never`, or conditions. By default, only a dangerous tool asks, and it always does."""
    reason: Text | None = None
    """Why a loosening is safe. A lower risk, less approval than the default, `free` and `unpinned` each need one."""
    pin: dict[Text, PinEntry] = Field(default_factory=dict)
    """Arguments or dotted paths that the adapter fills, in addition to the file's. Wherever else the name appears, it
    must have that value."""
    omit: list[Text] = Field(default_factory=list)
    """Arguments or dotted paths that are neither shown nor sent, in addition to the file's. The name is refused
    wherever it appears."""
    free: list[Text] = Field(default_factory=list)
    """Dotted argument paths that the caller may fill, though their name is pinned or omitted. It needs a `reason`."""
    unpinned: bool = False
    """Accepts that no argument is pinned to the tenant, which ends the warning. It needs a `reason`."""
    returns: (
        Annotated[
            Annotated[Literal["all", "declared"], Tag("(word)")] | Annotated[list[Text], Tag("(list)")],
            Discriminator(lambda value: "(list)" if isinstance(value, list) else "(word)"),
        ]
        | None
    ) = None
    """In place of the file's: `all`, `declared`, or the dotted paths of the answer that a model may see."""
    headers: _ShownHeaders | None = None
    """In place of the file's: the headers of the answer that a model may see."""
    success: (
        Annotated[
            Annotated[Literal["status"], Tag("(word)")] | Annotated[SuccessEntry, Tag("(mapping)")], word_or_mapping()
        ]
        | None
    ) = None
    """In place of the file's. With `status`, the status alone decides."""
    sensitive: list[Text] = Field(default_factory=list)
    """Dotted argument paths to mask in the audit trail and logs. They are masked in any place and spelling, at any
    depth, and as the `value` of a JSON Patch step. `"*"` masks them all."""
    allow_slash: list[Text] = Field(default_factory=list)
    """Path arguments whose value may hold a slash. It is sent as `%2F`, unless the spec says that it stays a slash."""
    open: bool = False
    """Accepts body fields that the spec does not declare."""
    timeout: Period | None = None
    """In place of the source's."""
    rate_limit: RateLimit | None = None
    """For each user, through every client and route. The route's and the source's limits still apply."""
    limit: LimitEntries | None = None
    """Bounds for every caller, by dotted argument path. A limited argument is required unless it is `optional`."""
    budget: BudgetEntries | None = None
    """Bounds the sum of an argument, or the number of calls, over a sliding window."""
    owner: OwnerEntry | None = None
    """Checks that the object of a call is the caller's own."""
    idempotent: bool | None = None
    """Says that sending it twice is harmless, so it may be retried."""
    enabled: bool | None = None
    """No route can expose a disabled tool. By default, only deprecated and `x-internal` operations are disabled."""
    exposure: Literal["model", "system"] = "model"
    """A `model` tool is for a model. A `system` tool is for the host's own use: it is never listed, described or
    searched, and runs only by a direct call under a grant's `system`."""


class PolicyFile(Strict):
    version: Literal[1] = 1
    """The format of this file."""
    pin: dict[Text, PinEntry] = Field(default_factory=dict)
    """Fills the argument of every operation that has it, and binds its name wherever else it appears."""
    omit: list[Text] = Field(default_factory=list)
    """Arguments that are neither shown nor sent. The name is refused wherever it appears, in every operation."""
    returns: Literal["all", "declared"] = "all"
    """What a model may see of an answer: `all` of it, or the fields that the spec has `declared`."""
    never_return: list[FieldName] = Field(default_factory=list)
    """Fields that are removed from every answer, at any depth and in any spelling."""
    headers: _ShownHeaders | None = None
    """The headers of any answer that a model may see, in place of those that `returns` shows."""
    success: SuccessEntry | None = None
    """How to tell a failure that the API reports with the status 200."""
    operations: dict[Text, OperationEntry] = Field(default_factory=dict)
    """Entries by `METHOD /path`, with the method in capitals and the path as the spec writes it. For an MCP server,
    they go by its own name for the tool."""
