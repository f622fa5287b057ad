"""The rules for a route as a whole. They call those for its grants, tools and settings."""

from collections.abc import Iterator

from adapter.policy.rules.approvers import admits_more
from adapter.review.diff.change import twin
from adapter.review.diff.findings import (
    ApproversChanged,
    DeniedChanged,
    DiffFinding,
    InstructionsGiven,
    NotAppliedChanged,
    OwnTokensSwitched,
    Renamed,
    RouteAdded,
    RouteRemoved,
    SelfApprovalAllowed,
    SettingChanged,
    SourceAdded,
    Upgraded,
    WebhookAdded,
)
from adapter.review.diff.pair import LockPair
from adapter.review.diff.rules.audit import audit_findings
from adapter.review.diff.rules.budgets_and_owners import lookup_findings
from adapter.review.diff.rules.grants import access_findings, glob_findings
from adapter.review.diff.rules.identity import identity_findings, origin_findings, sign_in_findings
from adapter.review.diff.rules.never_return import hidden_findings
from adapter.review.diff.rules.require import requirement_findings
from adapter.review.diff.rules.secrets import SecretFields
from adapter.review.diff.rules.settings import setting_findings
from adapter.review.diff.rules.tenants import tenant_findings
from adapter.review.diff.rules.tool import ToolRules
from adapter.review.lock.file import Lock
from adapter.review.lock.types import LockedIdentity, LockedRoute, LockedSource, defaults_of, keys_of

_NO_SETTINGS = ("version", "route", "identity", "sources", "grants", "deny", "approvers")
_OF_STORAGE = ("database", "redis", "audit")
_OF_APPROVERS = ("allow_requester", "approval_ttl", "approval_webhook")


def added_route(lock: Lock, secrets: SecretFields) -> list[DiffFinding]:
    pair = LockPair(_nothing(lock.route), lock)
    found = [DiffFinding("route-added", RouteAdded(len(lock.tools), lock.head.identity.issuer))]
    found += (*access_findings(pair, secrets), *_sources(pair), *_approvers(pair, tightened=False))
    found += (*sign_in_findings(pair), *origin_findings(pair))
    if lock.head.proxy:
        found.append(DiffFinding("connection-changed", SettingChanged("route", "proxy", None, lock.head.proxy)))
    if lock.head.instructions:
        found.append(DiffFinding("instructions-changed", InstructionsGiven(lock.head.instructions)))
    return found


def removed_route(lock: Lock) -> list[DiffFinding]:
    removed = DiffFinding("route-removed", RouteRemoved(len(lock.tools)))
    return [removed, *access_findings(LockPair(lock, _nothing(lock.route)), SecretFields())]


def changed_route(pair: LockPair, tool_rules: ToolRules) -> list[DiffFinding]:
    found = [*access_findings(pair, tool_rules.secrets), *_tools(pair, tool_rules), *lookup_findings(pair)]
    found += list(glob_findings(pair, found))
    found += _approvers(pair, tightened=any(finding.kind == "approval-tightened" for finding in found))
    found += (*_upgrade(pair), *tenant_findings(pair), *identity_findings(pair), *sign_in_findings(pair))
    found += (
        *origin_findings(pair),
        *_sources(pair),
        *_active(pair),
        *hidden_findings(pair),
        *requirement_findings(pair),
        *audit_findings(pair),
    )
    found += setting_findings("route", pair.head, pair.old.head, pair.new.head, skip=_NO_SETTINGS)
    return [*found, *_denied(pair)]


def _nothing(route: str) -> Lock:
    lock = Lock(route, b"")
    lock.head = LockedRoute(version=0, rules=0, identity=LockedIdentity(issuer=""))
    return lock


def _tools(pair: LockPair, tool_rules: ToolRules) -> Iterator[DiffFinding]:
    for tool in pair.changed_tools:
        if tool.former != tool.name:
            tool.differences.claim_keys(("name", "seal"))
            secrets = tool_rules.secrets.of(tool.name, tool.new, pair.new)
            hidden = pair.new.head.never_return.get(tool.new.source, ())
            yield DiffFinding("tool-renamed", Renamed(tool.former, tool.new, secrets, hidden), tool.name)
        yield from tool_rules.findings(pair, tool)
    # A definition means something only to the tools that lead to it. Each was compared, or is reported as new or gone.
    pair.entries.claim("definitions")


def _upgrade(pair: LockPair) -> Iterator[DiffFinding]:
    """The old lock does not say what these settings were, so they are shown and not called changed."""
    if pair.is_upgrade:
        pair.head.claim_keys(("rules", *_OF_STORAGE))
        settings = {key: value for key, value in keys_of(pair.new.head).items() if key in _OF_STORAGE}
        yield DiffFinding("other-change", Upgraded(pair.old.head.rules, pair.new.head.rules, settings))


def _approvers(pair: LockPair, *, tightened: bool) -> Iterator[DiffFinding]:
    """`tightened` says that some call now waits that did not."""
    head, before, after = pair.new.head, pair.old.head.approvers, pair.new.head.approvers
    if pair.head.at("approvers"):
        pair.head.claim("approvers")
        kind = twin("approvers-widened", widens=admits_more(before, after))
        # A route's first approvers then let through only what went unasked, but they read calls that they could not.
        yield DiffFinding("approvers-added" if before is None and tightened else kind, ApproversChanged(before, after))
    if before is None or after is None:
        pair.head.claim_keys(_OF_APPROVERS)
    if before is None and head.allow_requester:
        yield DiffFinding("approvers-widened", SelfApprovalAllowed())
    if before is None and head.approval_webhook:
        yield DiffFinding("upstream-changed", WebhookAdded(head.approval_webhook))


def _sources(pair: LockPair) -> Iterator[DiffFinding]:
    before, after = pair.old.head.sources, pair.new.head.sources
    for name, source in after.items():
        pair.head.claim("sources", name, "not_applied")
        yield from _statuses(name, before[name].not_applied if name in before else None, source.not_applied)
        if name in before:
            yield from _own_tokens(pair, name)
            yield from setting_findings("source", pair.head.within("sources", name), before[name], source, source=name)
        else:
            pair.head.within("sources", name).claim_keys(defaults_of(LockedSource))
            yield DiffFinding("upstream-changed", SourceAdded(name, source))
    # A source that is gone is no longer called, and its tools are reported.
    pair.head.within("sources").claim_keys(before.keys() - after.keys())


def _own_tokens(pair: LockPair, name: str) -> Iterator[DiffFinding]:
    old, new = pair.old.head.sources[name], pair.new.head.sources[name]
    if old.sends_own_tokens != new.sends_own_tokens:
        pair.head.claim("sources", name, "credential")
        fact = OwnTokensSwitched(name, new.address, old.credential, new.credential, new.sends_own_tokens)
        yield DiffFinding("credential-changed" if new.sends_own_tokens else "credential-shared", fact)


def _statuses(source: str, before: tuple[int, ...] | None, after: tuple[int, ...]) -> Iterator[DiffFinding]:
    """After a status in `not_applied`, a write may be sent again. A new source is held against the default."""
    if added := sorted({*after} - {*(defaults_of(LockedSource)["not_applied"] if before is None else before)}):
        yield DiffFinding("guard-loosened", NotAppliedChanged(source, added, added=True))
    if removed := sorted({*(before or ())} - {*after}):
        yield DiffFinding("guard-tightened", NotAppliedChanged(source, removed, added=False))


def _active(pair: LockPair) -> Iterator[DiffFinding]:
    """What is active matters only among the tools that the route has on both sides."""
    pair.head.claim("active")
    before, after = (
        "all" if head.active == "all" else sorted(names[name] for name in head.active if name in names) or None
        for head, names in ((pair.old.head, pair.kept), (pair.new.head, {name: name for name in pair.kept.values()}))
    )
    if before != after:
        yield DiffFinding("other-change", SettingChanged("route", "active", before, after))


def _denied(pair: LockPair) -> Iterator[DiffFinding]:
    old, new, differences = pair.old, pair.new, pair.entries.within("denied")
    if names := [name for name in old.denied if name in new.denied and differences.at(name)]:
        differences.claim_keys(names)
        yield DiffFinding("other-change", DeniedChanged(names))
    # An entry comes and goes with its name under `deny`.
    differences.claim_keys(set(old.head.deny) ^ set(new.head.deny))
