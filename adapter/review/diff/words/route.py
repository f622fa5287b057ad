"""What was found of a route, its grants and its approvers, in words."""

from typing import assert_never

from adapter.model.route import Audience
from adapter.policy.rules import until
from adapter.review.diff import findings
from adapter.review.diff.words.quoting import code, codes, from_to, now_or_no_longer
from adapter.review.diff.words.tool import limits_in, policy_of
from adapter.review.lock.to_text import as_data
from adapter.review.lock.types import LockedIntrospection, LockedTool, keys_of


def route_predicate(fact: findings.RouteFact, tool: str, *, widens: bool) -> str:
    match fact:
        case findings.ToolOpened(entry, to, secrets, hidden, terms):
            how = f" {', or '.join(map(_terms, terms))}" if all(map(any, terms)) else ""
            return f"now opens {tool} ({_about(entry)}) to {callers_in(to)}{how}; {policy_of(entry, secrets, hidden)}"
        case findings.TermsChanged(to, had, has):
            return f"now opens {tool} to {callers_in(to)} {_terms(has, had)}; before, {_terms(had, has)}"
        case findings.ToolClosed(to):
            return f"no longer opens {tool} to {callers_in(to)}"
        case findings.CallersReplaced(tools, before, after):
            whom = f"{'to' if widens else 'only to'} {callers_in(after)}"
            return f"now opens {codes(tools)} {whom}; before, to {callers_in(before)}"
        case findings.CallersLost(tools, to):
            return f"no longer opens {codes(tools)} to {callers_in(to)}"
        case findings.GlobsChanged(key, globs, added, audience):
            verb = "allows" if key == "allow" else "denies"
            whom = f" to {callers_in(audience)}" if audience else ""
            return f"{now_or_no_longer(added)} {verb} {codes(globs)}{whom}, which changes no tool today"
        case findings.DeniedChanged(names):
            return f"holds another operation or domain for the denied {codes(names)}"
        case findings.RouteAdded(count, issuer):
            whom = f"tokens from {code(issuer)}" if issuer else "users who sign in"
            return f"is a new route with {_tools(count)}, for {whom}"
        case findings.RouteRemoved(count):
            return f"is removed, with its {_tools(count)}"
        case findings.InstructionsGiven(text):
            return f"tells the model {code(text)}"
        case findings.SourceAdded(name, source):
            where = f"at {code(source.address)} with the credential {code(source.credential)}"
            if source.command:
                where = f"by running {code(source.command)}" + f" with {code(source.env)}" * bool(source.env)
            own = keys_of(source)
            how = "".join(f", and `{key}` {code(own[key])}" for key in ("proxy", "tls") if key in own)
            return f"now calls source {code(name)} {where}{how}"
        case findings.OwnTokensSwitched(name, url, earlier_credential, credential, sent):
            if sent:
                what = f"each user's own token to source {code(name)} at {code(url)}"
                return f"now sends {what}; before, the credential {code(earlier_credential)}"
            return (
                f"now calls source {code(name)} with the credential {code(credential)} in place of each user's own "
                "token, so the API may no longer apply that user's permissions"
            )
        case findings.IntrospectionSwitched(client):
            how = f", {_as_client(client)}" if client else ""
            return (
                f"{now_or_no_longer(bool(client))} asks its issuer, by introspection, whether a token is revoked{how}"
            )
        case findings.ApproversChanged(was, now):
            if now is None:
                return "no longer has approvers"
            return f"now takes approvals from {callers_in(now)}" + (f"; before, from {callers_in(was)}" if was else "")
        case findings.SelfApprovalAllowed():
            return "lets requesters approve their own calls"
        case findings.WebhookAdded(url):
            return f"now tells {code(url)} of its approvals"
        case findings.TenantsChanged(claims, added):
            effect = "" if added else ", so an approver with another value may decide a call"
            return f"{now_or_no_longer(added)} keeps tenants apart by the claim {codes(claims)}{effect}"
        case findings.OneTenant(said):
            return f"{now_or_no_longer(said)} says that it has one tenant (`tenant_claims: []`)"
        case findings.CallersJoined(claims):
            return (
                f"no longer pins the claim {codes(claims)}, so tokens that differ only in it share their stored calls"
            )
        case findings.Upgraded(earlier, later, settings):
            held = ", ".join(f"its {key} {code(value)}" for key, value in settings.items())
            return f"moves its lock from rules {earlier} to {later}" + f", which also hold {held}" * bool(held)
        case findings.NotAppliedChanged(name, statuses, added):
            after_what = f"after source {code(name)} answers {codes(statuses)}"
            return f"{now_or_no_longer(added)} lets a write be sent again {after_what} (`not_applied`)"
        case findings.HiddenChanged(name, names, hidden):
            return f"{now_or_no_longer(hidden)} removes {codes(names)} from every answer of source {code(name)}"
        case findings.RequirementChanged(formerly, henceforth):
            if henceforth is None:
                return f"no longer requires {formerly}"
            return f"now requires {henceforth}" + f"; before, {formerly}" * bool(formerly)
        case findings.ExceptionChanged(name, former_reason, reason):
            if former_reason and reason:
                return f"changes why {code(name)} is excepted from `require` {from_to(former_reason, reason)}"
            why = f" (reason: {code(reason)})" if reason else ""
            return f"{now_or_no_longer(bool(reason))} excepts {code(name)} from `require`{why}"
        case findings.Unclaimed(path, was_set, is_set):
            values = "" if was_set is None and is_set is None else f" {from_to(as_data(was_set), as_data(is_set))}"
            return f"changes {code(path)}{tool and f' of {tool}'} in its lock{values}"
        case findings.Rewritten(paths):
            return f"writes {codes(paths) or 'its text'} differently in its lock, and permits the same"
    assert_never(fact)


def _terms(terms: findings.Terms, other: findings.Terms | None = None) -> str:
    """The parts in which they differ from the other terms."""
    other = other or findings.Terms((), None)
    end = [until.describe(terms.until)] * (terms.until != other.until)
    return " and ".join([f"with {limits_in(terms.limits)}"] * (as_data(terms.limits) != as_data(other.limits)) + end)


def _as_client(client: LockedIntrospection) -> str:
    proof = f"the key {code(client.key)}" if client.key else f"the secret {code(client.client_secret)}"
    return f"as {code(client.client_id)} with {proof}" + f" ({code(client.auth_method)})" * bool(client.auth_method)


def _tools(count: int) -> str:
    return f"{count:,} tool{'s' * (count != 1)}"


def _about(tool: LockedTool) -> str:
    marks = [tool.risk, *["system"] * (tool.exposure == "system")]
    return f"{', '.join(marks)}: {code(tool.operation)}"


def callers_in(audience: Audience) -> str:
    scopes = sorted(audience.scopes)
    conditions = [f"scope{'s' * (len(scopes) > 1)} {', '.join(map(code, scopes))}"] if scopes else []
    conditions += [f"{code(name)} = {' or '.join(map(code, values))}" for name, values in audience.claims.items()]
    callers = f"callers with {' and '.join(conditions)}" if conditions else ""
    if audience.rollout is None:
        return callers or "anyone"
    return f"{audience.rollout:g}% of {callers or 'all callers'}"
