"""routes/NAME.yaml: who may reach what."""

from typing import Annotated, Any, ClassVar, Literal, Self, TypeAlias

from pydantic import AfterValidator, BeforeValidator, Discriminator, Field, Tag, ValidationInfo, model_validator

from adapter.config.dates import End, Start
from adapter.config.fields import FieldName, Period, Plain, RateLimit, Text, matching
from adapter.config.rules import GrantLimits
from adapter.config.strict import Strict, mistake, word_or_mapping
from adapter.model.route import Expectation
from adapter.model.values import JsonObject, Rate

# RFC 6749, section 3.3. It also keeps a scope safe inside a WWW-Authenticate header.
_oauth_scope = matching(r"[!#-\[\]-~]+", "one OAuth scope, with no space or quote", "list each scope on its own")

OAuthScope: TypeAlias = Annotated[str, AfterValidator(_oauth_scope)]
ClaimValues: TypeAlias = Annotated[
    list[Plain],
    Field(min_length=1),
    BeforeValidator(
        lambda value: value if isinstance(value, list) else [value], json_schema_input_type=list[Plain] | Plain
    ),
]


class Conditions(Strict):
    scopes: Annotated[list[OAuthScope], Field(min_length=1)] | None = None
    """The token must have all of these, in `scope`, `scp` and `permissions` together."""
    claims: Annotated[dict[Text, ClaimValues], Field(min_length=1)] | None = None
    """Each claim's name, with the values that are accepted. The claim, or one of its items, must equal one of them.
    `1`, `"1"` and `true` all differ. A name may be a dotted path or a URL."""
    rollout: Annotated[float, Field(ge=0, le=100)] | None = None
    """Admits only this percentage of users, chosen by their `sub`. They are the same users on every route, and raising
    it drops nobody."""

    @model_validator(mode="after")
    def _is_not_empty(self) -> Self:
        if self.scopes is None and self.claims is None and self.rollout is None:
            raise mistake("empty-value", "has no conditions", 'add "scopes" or "claims", or write "anyone"')
        return self


class ApproverConditions(Conditions):
    allow_requester: bool = False
    """A requester who matches may confirm their own call."""


_Anyone: TypeAlias = Annotated[Literal["anyone"], Tag("(word)")]


class GrantEntry(Strict):
    stand_ins: ClassVar[JsonObject] = {"to": {"rollout": 0}}

    to: Annotated[_Anyone | Annotated[Conditions, Tag("(mapping)")], word_or_mapping()]
    """`anyone` with a valid token, or conditions that must all hold."""
    source: Text
    """A source of `adapter.yaml`."""
    allow: list[Text] | None = None
    """Catalog scopes, or globs in which `*` matches any run of characters. It opens their read tools only."""
    read: list[Text] = Field(default_factory=list)
    """Exact names of read tools."""
    write: list[Text] = Field(default_factory=list)
    """Exact names of write tools. If the grant has `allow`, it must match their scopes."""
    dangerous: list[Text] = Field(default_factory=list)
    """Exact names of dangerous tools. If the grant has `allow`, it must match their scopes."""
    system: list[Text] = Field(default_factory=list)
    """Exact names of tools with `exposure: system`. If the grant has `allow`, it must match their scopes."""
    limit: Annotated[GrantLimits, Field(min_length=1)] | None = None
    """By tool, then by dotted argument path: bounds on the calls that this grant admits."""
    until: End | None = None
    """The last day, in UTC, or the time at which the grant ends."""

    @model_validator(mode="after")
    def _opens_something(self, info: ValidationInfo) -> Self:
        # Once mistakes have been taken out, the key may only be gone because it had one.
        if not (info.context or self.model_fields_set & {"allow", "read", "write", "dangerous", "system"}):
            fix = 'add "allow:" with scopes, or name tools under "read", "write" or "dangerous"'
            raise mistake("missing-key", "opens no tool", fix)
        return self


class CallEntry(Strict):
    tool: Text
    """The tool's name."""
    arguments: dict[str, Any] = Field(default_factory=dict)
    """What the caller sends."""
    expect: Expectation
    """`allow`, `approval`, or `deny` for any refusal. `forbidden` and `over_budget` each expect only that refusal."""
    answer: Any = None
    """What the API would answer. An `owner` is checked against it. Without it, the object counts as the caller's."""
    shows: Any = None
    """All that the caller may be shown of `answer`, after `returns` and `never_return`."""

    @model_validator(mode="after")
    def _has_something_to_show(self) -> Self:
        if self.shows is not None and (self.answer is None or self.expect != "allow"):
            raise mistake("bad-value", 'has "shows", and nothing to show', 'give it "answer" and "expect: allow"')
        return self


class RouteTestEntry(Strict):
    name: Text
    """What the test shows."""
    claims: dict[str, Any] = Field(alias="as")
    """The claims of the token."""
    at: Start | None = None
    """The day or time at which to decide. By default now, so give it to a test of a grant that ends."""
    only: list[Text] | None = None
    """Every tool that the caller can reach, system tools included. One tool more or fewer fails the test."""
    cannot: list[Text] = Field(default_factory=list)
    """Tools that must be outside the surface."""
    calls: list[CallEntry] = Field(default_factory=list)
    """Calls to decide. They are made in order, against budgets that start unspent."""

    @model_validator(mode="after")
    def _asserts_something(self) -> Self:
        if self.only is None and not self.cannot and not self.calls:
            raise mistake("empty-test", "checks nothing", 'add "only", "cannot" or "calls"')
        return self


class RouteFile(Strict):
    version: Literal[1] = 1
    """The format of this file."""
    description: str = ""
    """What the assistant is for. The model is told it when it connects."""
    instructions: str = ""
    """How the model should work. It is told them when it connects."""
    grants: list[GrantEntry]
    """Who gets which tools."""
    deny: list[Text] = Field(default_factory=list)
    """Tools that nobody gets, whatever a grant says: names, or globs of them."""
    never_return: list[FieldName] = Field(default_factory=list)
    """Fields that are removed from every answer on this route, as well as those that the policies name."""
    require_catalog_scope: bool = False
    """The token must also hold each tool's catalog scope, such as `order.read`."""
    request_scopes: (
        Annotated[
            Annotated[Literal["all", "least"], Tag("(word)")] | Annotated[list[OAuthScope], Tag("(list)")],
            Discriminator(lambda value: "(list)" if isinstance(value, list) else "(word)"),
        ]
        | None
    ) = None
    """What a host is told to ask for: `least`, `all` or a list. By default `least`, and `all` under
    `identity.sign_in`."""
    active: Annotated[
        Annotated[Literal["all"], Tag("(word)")] | Annotated[list[Text], Tag("(list)")],
        Discriminator(lambda value: "(list)" if isinstance(value, list) else "(word)"),
    ] = Field(default_factory=list)
    """The tools that are listed with their full schemas, or `all` for hosts with their own search."""
    search_limit: Annotated[int, Field(ge=1, le=12)] = 8
    """The most hits that a search returns, from 1 to 12."""
    coerce: bool = False
    """Converts a value of the wrong type that has one meaning, such as `"25"` for an integer. `init` and `route add`
    write `true`."""
    rate_limit: RateLimit = Field(default_factory=lambda: Rate(600, 60))
    """For each caller's calls. Searches, `describe_tool`, `list_capabilities`, `resume_call` and refused calls
    share a second allowance of the same size."""
    approvers: Annotated[_Anyone | Annotated[ApproverConditions, Tag("(mapping)")], word_or_mapping()] | None = None
    """Who may approve calls: `anyone`, or conditions. A route needs it when one of its tools can ask."""
    approval_ttl: Period = Field(default_factory=lambda: 900.0)
    """How long a call may wait for a decision. Once it is approved, the caller has as long again to resume it."""
    tests: list[RouteTestEntry] = Field(default_factory=list)
    """What given callers can and cannot do. `adapter check` runs them."""
