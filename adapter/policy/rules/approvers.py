"""Who may decide a call that waits, and whether a change lets more people do so."""

from adapter.model.principal import Caller, Principal
from adapter.model.route import Audience
from adapter.model.values import same_value
from adapter.policy.route import Route
from adapter.policy.rules.audience import holds, within

PERSONAL_CLAIMS = frozenset({"sub", "email", "preferred_username", "username", "upn", "oid", "uid"})
"""Those that no two people share."""


def may_approve(route: Route, approver: Principal, requester: Caller, tool: str) -> bool:
    if route.approvers is None or tool not in route.tools or not holds(route.approvers.audience, approver):
        return False
    if approver.subject == requester.subject and not route.approvers.allow_requester:
        return False
    # Every pinned claim of the route counts, so a tenant's unpinned calls stay in the tenant too. The exception is
    # another tool's pin of a personal claim, which would leave nobody to approve this one.
    own = {pin.claim for pin in route.tools[tool].pins}
    return all(
        same_value(approver.claim(name), value)
        for name, value in requester.pinned.items()
        if name in own or name not in PERSONAL_CLAIMS
    )


def admits_more(old: Audience | None, new: Audience | None) -> bool:
    """Whether someone may approve who could not before. None is a route without approvers."""
    return new is not None and (old is None or not within(new, old))
