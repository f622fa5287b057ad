"""Compiled routes to locks."""

from collections.abc import Iterable, Mapping

from adapter.config.fields import format_duration
from adapter.config.settings import Settings
from adapter.model.capability import Capability
from adapter.model.route import Audience, Grant
from adapter.model.values import Json, JsonObject
from adapter.policy.route import Route
from adapter.review.lock.definitions import Definitions
from adapter.review.lock.file import BANNER, RULES, VERSION, Lock, LockEntry, reached
from adapter.review.lock.kept_names import holding
from adapter.review.lock.tool_entry import tool_entry
from adapter.review.lock.yaml_writer import BlockMapping, emit, inline


def compile_locks(settings: Settings, routes: Mapping[str, Route], rules: Mapping[str, int] = {}) -> dict[str, Lock]:
    """`rules` names the routes that were compiled under another revision than this release's."""
    definitions = Definitions()
    entries: dict[Capability, LockEntry] = {}
    locks = {}
    for name, route in sorted(routes.items()):
        for tool in route.tools.values():
            if tool not in entries:
                entries[tool] = tool_entry(tool, definitions)
        tools = {tool.name: entries[tool] for tool in route.tools.values()}
        used = reached((used for entry in tools.values() for used in entry.uses), definitions.entries)
        head = {"version": VERSION, "rules": rules.get(name, RULES), **_head(settings, route)}
        content = (BANNER + emit(head)).encode()
        locks[name] = Lock(
            name, content, _denied(route), tools, {key: definitions.entries[key] for key in sorted(used)}
        )
        locks[name].head = head
    return locks


def _head(settings: Settings, route: Route) -> JsonObject:
    approvers, webhook, semantic = route.approvers, settings.approvals.webhook, settings.search.semantic
    identity = settings.identity
    head = {
        "route": route.name,
        "description": route.description,
        "instructions": route.instructions,
        "public_url": settings.public_url,
        "identity": BlockMapping({"issuer": "dev"} if identity == "dev" else identity.model_dump(exclude_none=True)),
        "embeddings_url": None if isinstance(semantic, str) else semantic.url,
        "sources": {
            name: BlockMapping(settings.sources[name].model_dump(exclude={"spec", "prefix"}, exclude_none=True))
            for name in sorted({grant.source for grant in route.grants})
        },
        "rate_limit": str(route.rate_limit),
        "search_limit": route.search_limit,
        "require_catalog_scope": route.require_catalog_scope,
        "active": route.active if route.active == "all" else sorted(set(route.active)),
        "approvers": approvers and _audience(approvers.audience),
        "allow_requester": approvers and approvers.allow_requester,
        "approval_ttl": approvers and format_duration(route.approval_ttl),
        "approval_webhook": approvers and webhook and webhook.url,
        "grants": sorted(map(_grant, route.grants), key=lambda grant: [inline(grant["to"]), str(grant)]),
        "deny": sorted(set(route.deny)),
    }
    return {key: value for key, value in head.items() if value}


def _grant(grant: Grant) -> JsonObject:
    allow, tools = sorted(set(grant.allow)), sorted(grant.tools)
    return BlockMapping(to=_audience(grant.to), source=grant.source, allow=allow, tools=tools)


def _audience(audience: Audience) -> Json:
    written: JsonObject = {}
    if audience.scopes:
        written["scopes"] = sorted(audience.scopes)
    if audience.claims:
        written["claims"] = {name: _distinct(values) for name, values in sorted(audience.claims.items())}
    if audience.rollout not in (None, 100):
        written["rollout"] = audience.rollout
    return written or "anyone"


def _distinct(values: Iterable[Json]) -> list[Json]:
    """By their text, since 1 and true are different claims."""
    return [value for _, value in sorted({inline(value): value for value in values}.items())]


def _denied(route: Route) -> dict[str, LockEntry]:
    """Only those denied by name: what a glob matches grows with the spec, and is exposed nowhere."""
    named = sorted(set(route.deny) & set(route.denied))
    return {name: LockEntry.of(name, BlockMapping(holding(route.denied[name][0]))) for name in named}
