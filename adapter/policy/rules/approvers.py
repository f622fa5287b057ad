"""Who may decide a call that waits, and whether a change lets more people do so."""

from adapter.model.capability import Capability
from adapter.model.principal import Principal
from adapter.model.route import Audience
from adapter.model.values import same_value
from adapter.policy.route import Route
from adapter.policy.rules.audience import holds, within
from adapter.policy.users import PERSONAL_CLAIMS, Caller, is_one_value, pinned_claims


def may_approve(route: Route, approver: Principal, requester: Caller, tool: Capability | None) -> bool:
    """`tool` is None when the route no longer has it."""
    if route.approvers is None or not holds(route.approvers.audience, approver):
        return False
    if approver.subject == requester.subject and not route.approvers.allow_requester:
        return False
    shared = shared_claims(route, requester, tool)
    agrees = all(same_value(approver.claim(name), requester.claims[name]) for name in shared)
    return agrees and not unusable_claims(route, requester, tool)


def shared_claims(route: Route, requester: Caller, tool: Capability | None) -> list[str]:
    """Those in which an approver must equal the requester: the tenant claims, and this tool's personal pins.

    Another tool's pin of a personal claim would leave nobody to approve this one.
    """
    personal = PERSONAL_CLAIMS & pinned_claims([tool]) if tool else PERSONAL_CLAIMS
    return [name for name in requester.claims if name in route.tenant_claims or name in personal]


def unusable_claims(route: Route, requester: Caller, tool: Capability | None) -> list[str]:
    """The tenant claims that name no tenant. One that the tool pins has already been checked against its argument."""
    checked = pinned_claims([tool] if tool else [])
    stored = (name for name in route.tenant_claims if name in requester.claims and name not in checked)
    return [name for name in stored if not is_one_value(requester.claims[name])]


def admits_more(old: Audience | None, new: Audience | None) -> bool:
    """Whether someone may approve who could not before. None is a route without approvers."""
    return new is not None and (old is None or not within(new, old))
