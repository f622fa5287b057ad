"""Compiled routes to locks."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from adapter.config.fields import format_duration
from adapter.config.settings import Settings
from adapter.model.capability import Capability
from adapter.model.route import Audience, Grant
from adapter.model.values import Scalar
from adapter.policy.route import Route
from adapter.review.lock.definitions import Definitions
from adapter.review.lock.file import RULES, VERSION, Lock, LockEntry, reached
from adapter.review.lock.from_text import read_record
from adapter.review.lock.kept_names import locked_name
from adapter.review.lock.to_text import as_data, head_text
from adapter.review.lock.tool_entry import tool_entry
from adapter.review.lock.types import LockedGrant, LockedIdentity, LockedName, LockedRoute, LockedSource, LockedTool
from adapter.review.lock.yaml_writer import inline


def compile_locks(settings: Settings, routes: Mapping[str, Route], rules: Mapping[str, int] = {}) -> dict[str, Lock]:
    """`rules` names the routes that were compiled under another revision than this release's."""
    definitions = Definitions()
    entries: dict[Capability, LockEntry[LockedTool]] = {}
    locks = {}
    for name, route in sorted(routes.items()):
        for tool in route.tools.values():
            if tool not in entries:
                entries[tool] = tool_entry(tool, definitions)
        tools = {tool.name: entries[tool] for tool in route.tools.values()}
        used = reached((used for entry in tools.values() for used in entry.uses), definitions.entries)
        head = _head(settings, route, rules.get(name, RULES))
        shared = {key: definitions.entries[key] for key in sorted(used)}
        locks[name] = Lock(name, head_text(head), _denied(route), tools, shared)
        locks[name].head = head
    return locks


def _head(settings: Settings, route: Route, rules: int) -> LockedRoute:
    approvers, webhook, semantic = route.approvers, settings.approvals.webhook, settings.search.semantic
    return LockedRoute(
        version=VERSION,
        rules=rules,
        route=route.name,
        description=route.description,
        instructions=route.instructions,
        public_url=settings.public_url,
        identity=_identity(settings),
        embeddings_url="" if isinstance(semantic, str) else semantic.url or "",
        sources={name: _source(settings, name) for name in sorted({grant.source for grant in route.grants})},
        rate_limit=str(route.rate_limit),
        search_limit=route.search_limit,
        require_catalog_scope=route.require_catalog_scope,
        active="all" if route.active == "all" else tuple(sorted(set(route.active))),
        approvers=_audience(approvers.audience) if approvers else None,
        allow_requester=bool(approvers and approvers.allow_requester),
        approval_ttl=format_duration(route.approval_ttl) if approvers else "",
        approval_webhook=webhook.url if approvers and webhook else "",
        grants=tuple(sorted(map(_grant, route.grants), key=_grant_order)),
        deny=tuple(sorted(set(route.deny))),
    )


def _identity(settings: Settings) -> LockedIdentity:
    if settings.identity == "dev":
        return LockedIdentity(issuer="dev")
    return read_record(LockedIdentity, settings.identity.model_dump(exclude_none=True))


def _source(settings: Settings, name: str) -> LockedSource:
    """Read from all of its settings, so that a new one cannot be left out of the lock."""
    return read_record(LockedSource, settings.sources[name].model_dump(exclude={"spec", "prefix"}, exclude_none=True))


def _grant(grant: Grant) -> LockedGrant:
    allow, tools = tuple(sorted(set(grant.allow))), tuple(sorted(grant.tools))
    return LockedGrant(to=_audience(grant.to), source=grant.source, allow=allow, tools=tools)


def _grant_order(grant: LockedGrant) -> tuple[str, str]:
    written = as_data(grant)
    return inline(written["to"]), str(written)


def _audience(audience: Audience) -> Audience:
    """In the one form that all ways of writing it share."""
    claims = {name: _distinct(values) for name, values in sorted(audience.claims.items())}
    return replace(audience, claims=claims, rollout=None if audience.rollout == 100 else audience.rollout)


def _distinct(values: Iterable[Scalar]) -> tuple[Scalar, ...]:
    """By their text, since 1 and true are different claims."""
    return tuple(value for _, value in sorted({inline(value): value for value in values}.items()))


def _denied(route: Route) -> dict[str, LockEntry[LockedName]]:
    """Only those denied by name: what a glob matches grows with the spec, and is exposed nowhere."""
    named = sorted(set(route.deny) & set(route.denied))
    return {name: LockEntry.of(name, locked_name(route.denied[name][0])) for name in named}
