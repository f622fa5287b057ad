"""Compares the settings that stand alone, by a table of what each one permits."""

from collections.abc import Callable, Iterator, Mapping
from math import inf
from typing import NamedTuple

from adapter.config.fields import parse_duration, parse_rate, parse_size
from adapter.model.values import Json, JsonObject, same_value
from adapter.review.diff.change import Graded, code, from_to, twin


class Setting(NamedTuple):
    kind: str
    what: str
    """What changes or, for a switch, what is done while it is on. `{}` is the tool or source that it belongs to."""
    permits_more: Callable[[Json, Json], bool] | None = None
    """Whether the second value permits anything that the first does not. None is a value that is not set."""


def _larger(measure: Callable[[Json], float]) -> Callable[[Json, Json], bool]:
    return lambda old, new: (inf if new is None else measure(new)) > (inf if old is None else measure(old))


def _faster(old: Json, new: Json) -> bool:
    if old is None or new is None:
        return new is None
    before, after = parse_rate(old), parse_rate(new)
    # The same rate over a longer period allows a larger burst.
    return after.count > before.count or after.count * before.seconds > before.count * after.seconds


def _switched_on(_: Json, new: Json) -> bool:
    return bool(new)


def _switched_off(_: Json, new: Json) -> bool:
    return not new


def _gains(old: Json, new: Json) -> bool:
    return not set(new or ()) <= set(old or ())


def _loses(old: Json, new: Json) -> bool:
    return _gains(new, old)


def _unmasks(old: Json, new: Json) -> bool:
    return "*" not in (new or ()) and _loses(old, new)


ROUTE = {
    "description": Setting("description-changed", "its description"),
    "instructions": Setting("instructions-changed", "its instructions to the model"),
    "public_url": Setting("issuer-changed", "its public URL, which its audience may name,"),
    "embeddings_url": Setting("upstream-changed", "the endpoint that receives its search queries"),
    "approval_webhook": Setting("upstream-changed", "the webhook that is told of its approvals"),
    "rate_limit": Setting("limit-raised", "its rate limit", _faster),
    "search_limit": Setting("other-change", "its number of search hits"),
    "active": Setting("other-change", "the tools that it always lists"),
    "approval_ttl": Setting("limit-raised", "how long an approval lasts", _larger(parse_duration)),
    "require_catalog_scope": Setting("callers-widened", "needs each tool's catalog scope in a token", _switched_off),
    "allow_requester": Setting("approvers-widened", "lets requesters approve their own calls", _switched_on),
    "rules": Setting("other-change", "the revision of the rules that it is locked under"),
}
IDENTITY = {
    "issuer": Setting("issuer-changed", "the issuer that it trusts"),
    "audience": Setting("issuer-changed", "the audience that it accepts"),
    "login": Setting("issuer-changed", "the client that approvers sign in with"),
}
INTROSPECTION = {
    "client_id": Setting("issuer-changed", "its introspection client"),
    "client_secret": Setting("issuer-changed", "the variable with its introspection secret"),
    "cache": Setting("guard-loosened", "how long a revoked token may still work", _larger(parse_duration)),
}
SOURCE = {
    "base_url": Setting("upstream-changed", "the base URL of {}"),
    "credential": Setting("credential-changed", "the credential of {}"),
    "rate_limit": Setting("limit-raised", "the rate limit of {}", _faster),
    "max_result_size": Setting("limit-raised", "the largest result of {}", _larger(parse_size)),
    "max_response_size": Setting("limit-raised", "the largest response of {}", _larger(parse_size)),
    "max_concurrency": Setting("limit-raised", "the number of concurrent calls to {}", _larger(int)),
}
TOOL = {
    "description": Setting("description-changed", "the description of {}"),
    "keywords": Setting("description-changed", "the search keywords of {}"),
    "examples": Setting("description-changed", "the example requests of {}"),
    "operation": Setting("tool-added", "the operation of {}", lambda old, new: True),
    "source": Setting("tool-added", "the source of {}", lambda old, new: True),
    "scope": Setting("scope-changed", "the scope of {}"),
    "domain": Setting("scope-changed", "the domain of {}"),
    "exposure": Setting("guard-loosened", "keeps {} from models, as a system tool", _switched_off),
    "open": Setting("constraint-loosened", "accepts undeclared fields in {}", _switched_on),
    "allow_slash": Setting("constraint-loosened", "which path arguments of {} may hold a slash", _gains),
    "idempotent": Setting("guard-loosened", "lets {} be sent more than once", _switched_on),
    "sensitive": Setting("guard-loosened", "which arguments of {} the audit trail masks", _unmasks),
    "rate_limit": Setting("limit-raised", "the rate limit of {}", _faster),
    "sent_as": Setting("request-changed", "the path that {} sends"),
    "query": Setting("request-changed", "the fixed query of {}"),
    "accept": Setting("request-changed", "the Accept header of {}"),
    "reserved": Setting("constraint-loosened", "the names that no argument of {} may set", _loses),
    "longer_paths": Setting("constraint-loosened", "the paths that a slash in {} may not form", _loses),
    "body": Setting("request-changed", "the request body of {}"),
}


def setting_changes(
    old: JsonObject, new: JsonObject, table: Mapping[str, Setting], owner: str = "", tool: str | None = None
) -> Iterator[Graded]:
    """Every key that differs is reported, with or without a row in the table."""
    for key in sorted(old.keys() | new.keys()):
        before, after = old.get(key), new.get(key)
        if same_value(before, after):
            continue
        if (setting := table.get(key)) is None:
            what = f"the {code(key)} of {owner}" if owner else f"the {code(key)}"
            yield Graded("other-change", f"changes {what} {from_to(before, after)}", tool)
            continue
        what = setting.what.format(owner)
        if setting.permits_more in (_switched_on, _switched_off):
            predicate = f"{'now' if after else 'no longer'} {what} ({code(key)})"
        else:
            predicate = f"changes {what} {from_to(before, after)}{_burst(before, after) if key == 'rate_limit' else ''}"
        yield Graded(_kind(setting, before, after), predicate, tool)


def _burst(old: Json, new: Json) -> str:
    """Why a rate that looks lower is said to widen."""
    if any(rate is None or "${" in rate for rate in (old, new)):
        return ""
    before, after = parse_rate(old), parse_rate(new)
    slower = after.count * before.seconds <= before.count * after.seconds
    return ", which allows a larger burst" * (slower and after.count > before.count)


def _kind(setting: Setting, old: Json, new: Json) -> str:
    if setting.permits_more is None:
        return setting.kind
    if any(isinstance(value, str) and "${" in value for value in (old, new)):
        return "other-change"  # The lock does not know a variable's value.
    if (widens := setting.permits_more(old, new)) or setting.permits_more(new, old):
        return twin(setting.kind, widens=widens)
    return "other-change"
