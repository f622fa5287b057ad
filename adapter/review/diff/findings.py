"""What the rules find, with no prose. A finding knows no route, so that routes can share the work of finding it."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

from adapter.model.capability import Approval, Condition, Returns
from adapter.model.route import Audience
from adapter.model.rules import Budget, Limit, Owner, Until
from adapter.model.values import Json, Risk
from adapter.review.lock.types import (
    LockedIntrospection,
    LockedParameter,
    LockedPin,
    LockedSignIn,
    LockedSource,
    LockedTool,
)

Part: TypeAlias = Literal["route", "identity", "introspection", "sign_in", "audit", "source", "tool"]
"""What a setting belongs to."""


class SettingChanged(NamedTuple):
    """None is a value that is not set."""

    part: Part
    key: str
    before: Any
    after: Any
    source: str = ""
    only_burst: bool = False
    """A rate that widens although it is no faster."""


# Of a route.


class RouteAdded(NamedTuple):
    tools: int
    issuer: str
    """Empty when only sign-in gives tokens."""


class RouteRemoved(NamedTuple):
    tools: int


class InstructionsGiven(NamedTuple):
    text: str


class SourceAdded(NamedTuple):
    name: str
    source: LockedSource


class IntrospectionSwitched(NamedTuple):
    now: LockedIntrospection | None


class ApproversChanged(NamedTuple):
    before: Audience | None
    after: Audience | None


class SelfApprovalAllowed(NamedTuple):
    """On a route that had no approvers."""


class WebhookAdded(NamedTuple):
    url: str


class Terms(NamedTuple):
    """On which one grant opens one tool."""

    limits: tuple[Limit, ...]
    until: Until | None


class TermsChanged(NamedTuple):
    to: Audience
    before: Terms
    after: Terms


class ToolOpened(NamedTuple):
    entry: LockedTool
    to: Audience
    secrets: list[str]
    hidden: Collection[str]
    """What `never_return` takes out of its answers."""
    terms: list[Terms]


class ToolClosed(NamedTuple):
    to: Audience


class CallersReplaced(NamedTuple):
    tools: list[str]
    before: Audience
    after: Audience


class CallersLost(NamedTuple):
    tools: list[str]
    to: Audience


class GlobsChanged(NamedTuple):
    """They open or close nothing today, but will as the spec grows."""

    key: Literal["allow", "deny"]
    globs: list[str]
    added: bool
    to: Audience | None = None


class DeniedChanged(NamedTuple):
    names: list[str]


class Unclaimed(NamedTuple):
    """A difference that no rule has judged, at its dotted path in the route or the tool."""

    path: str
    before: Any
    after: Any


class Rewritten(NamedTuple):
    """All that differs in a lock is certain to permit the same."""

    paths: list[str]


class TenantsChanged(NamedTuple):
    claims: list[str]
    added: bool


class OneTenant(NamedTuple):
    said: bool


class CallersJoined(NamedTuple):
    """No tool pins these claims any more."""

    claims: list[str]


class Upgraded(NamedTuple):
    before: int
    after: int
    settings: dict[str, Json]
    """Those that the earlier rules did not lock."""


class NotAppliedChanged(NamedTuple):
    source: str
    statuses: list[int]
    added: bool


class OwnTokensSwitched(NamedTuple):
    """A source starts or stops receiving each user's own token."""

    source: str
    base_url: str
    before: Json
    after: Json
    sent: bool


class HiddenChanged(NamedTuple):
    source: str
    names: list[str]
    hidden: bool


class RequirementChanged(NamedTuple):
    """None is no requirement."""

    before: str | None
    after: str | None


class ExceptionChanged(NamedTuple):
    """The reasons, where None is no exception."""

    name: str
    before: str | None
    after: str | None


RouteFact: TypeAlias = (
    OwnTokensSwitched
    | HiddenChanged
    | RequirementChanged
    | ExceptionChanged
    | NotAppliedChanged
    | Upgraded
    | TenantsChanged
    | OneTenant
    | CallersJoined
    | RouteAdded
    | RouteRemoved
    | InstructionsGiven
    | SourceAdded
    | IntrospectionSwitched
    | ApproversChanged
    | SelfApprovalAllowed
    | WebhookAdded
    | ToolOpened
    | TermsChanged
    | ToolClosed
    | CallersReplaced
    | CallersLost
    | GlobsChanged
    | DeniedChanged
    | Unclaimed
    | Rewritten
)

# Of who gets a token, and where it may go.


class IssuerSwitched(NamedTuple):
    issuer: str
    trusted: bool


class SignInSwitched(NamedTuple):
    now: LockedSignIn | None
    issuer: str


class HoldersChanged(NamedTuple):
    """None is nobody."""

    scope: str
    before: Audience | None
    after: Audience | None


class RedirectChanged(NamedTuple):
    url: str
    allowed: bool


class ProfileAsClaims(NamedTuple):
    whole: bool


class ClaimMapped(NamedTuple):
    """From one field of a profile to another."""

    name: str
    before: str | None
    after: str | None


class OriginChanged(NamedTuple):
    origin: str
    allowed: bool


IdentityFact: TypeAlias = (
    IssuerSwitched | SignInSwitched | HoldersChanged | RedirectChanged | ProfileAsClaims | ClaimMapped | OriginChanged
)

# Of a tool.


class Renamed(NamedTuple):
    former: str
    entry: LockedTool
    secrets: list[str]
    hidden: Collection[str]


class RiskChanged(NamedTuple):
    before: Risk
    after: Risk
    reason: str


class OpenedBelowRisk(NamedTuple):
    derived: Risk
    risk: Risk
    reason: str


class ApprovalChanged(NamedTuple):
    before: Approval
    after: Approval
    reason: str


class ConditionsUnguarded(NamedTuple):
    """No condition tests these any more, so their lookalikes are no longer refused."""

    params: list[str]


class ApprovalReworded(NamedTuple):
    before: Approval
    after: Approval


class OpenedWithLessApproval(NamedTuple):
    approval: Approval
    reason: str


Novelty: TypeAlias = Literal["nothing", "argument", "value", "unknown", "approvers"]
"""What a pin sends that no caller could send before, or else that it gives approvers a say."""


class PinSet(NamedTuple):
    argument: str
    before: LockedPin | None
    after: LockedPin
    novelty: Novelty = "nothing"


class PinRemoved(NamedTuple):
    argument: str
    pin: LockedPin
    caller_chooses: bool
    unpinned: bool


class UnpinnedChanged(NamedTuple):
    claims: list[str]
    marked: bool


class SendingChanged(NamedTuple):
    """None is a place in the body."""

    argument: str
    before: LockedParameter | None
    after: LockedParameter | None


class PathsChanged(NamedTuple):
    argument: str
    paths: list[str]
    allowed: bool


class LimitsChanged(NamedTuple):
    before: list[Limit]
    after: list[Limit]


class BudgetsChanged(NamedTuple):
    before: list[Budget]
    after: list[Budget]


class OwnerChanged(NamedTuple):
    before: Owner | None
    after: Owner | None


class LookupChanged(NamedTuple):
    via: str
    operation: str


class ReturnsChanged(NamedTuple):
    before: Returns
    after: Returns


class UnpinnedAccepted(NamedTuple):
    accepted: bool
    reason: str


class BoundChanged(NamedTuple):
    name: str
    before: LockedPin | None
    after: LockedPin | None


class BarredChanged(NamedTuple):
    names: list[str]
    barred: bool


class FreeChanged(NamedTuple):
    paths: list[str]
    reason: str


class DefaultStopsAsking(NamedTuple):
    path: str
    condition: Condition


class VariablesRenamed(NamedTuple):
    names: list[tuple[str, str]]


ToolFact: TypeAlias = (
    VariablesRenamed
    | DefaultStopsAsking
    | BoundChanged
    | BarredChanged
    | FreeChanged
    | UnpinnedAccepted
    | Renamed
    | RiskChanged
    | OpenedBelowRisk
    | ApprovalChanged
    | ApprovalReworded
    | ConditionsUnguarded
    | OpenedWithLessApproval
    | PinSet
    | PinRemoved
    | UnpinnedChanged
    | SendingChanged
    | PathsChanged
    | ReturnsChanged
    | LimitsChanged
    | BudgetsChanged
    | OwnerChanged
    | LookupChanged
)

# Of a tool's arguments or response, at a dotted path. The empty path is the whole.

Strictness: TypeAlias = Literal["looser", "tighter"]
Treatment: TypeAlias = Literal["accepted", "refused", "undropped", "unchecked", "required", "optional", "dropped"]


class ArgumentChanged(NamedTuple):
    path: str
    now: Treatment


class UndeclaredChanged(NamedTuple):
    path: str
    accepted: bool


class OptionsChanged(NamedTuple):
    path: str
    values: list[Json]
    accepted: bool


class KeywordChanged(NamedTuple):
    path: str
    keyword: str | None
    """None where several change together. The values are then mappings of them."""
    before: Json
    after: Json
    effect: Strictness | None = None


class KeywordTouched(NamedTuple):
    """There are no two values to show: what it refers to has changed, or a null came or went."""

    path: str
    keyword: str


class ResponseFieldChanged(NamedTuple):
    path: str | None
    """None is an answer that is a plain value."""
    inside: list[str]
    readable: bool


class PatternUnenforced(NamedTuple):
    path: str
    pattern: str


class ResponseFieldUndeclared(NamedTuple):
    path: str


SchemaFact: TypeAlias = (
    ResponseFieldUndeclared
    | PatternUnenforced
    | ArgumentChanged
    | UndeclaredChanged
    | OptionsChanged
    | KeywordChanged
    | KeywordTouched
    | ResponseFieldChanged
)


@dataclass(frozen=True, slots=True, eq=False)
class DiffFinding:
    kind: str
    """One of `change.KINDS`, which has its direction."""
    fact: SettingChanged | RouteFact | IdentityFact | ToolFact | SchemaFact
    tool: str | None = None
    weight: int = 0
    """Within a kind, the heavier comes first."""
