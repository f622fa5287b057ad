"""Who may see and decide the calls that wait for approval. The API and the page both go through here."""

import logging
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Literal, TypeAlias

from adapter.gateway.approvals.failures import why_failed
from adapter.gateway.approvals.listing import CallFilter, CallList, CallSearch
from adapter.gateway.approvals.view import balance_of, detail_of, summary_of, why_expired
from adapter.identity.person import aliases, name_of, profile_of
from adapter.model.audit import AuditRow
from adapter.model.principal import Principal
from adapter.model.values import JsonObject
from adapter.policy.route import Route
from adapter.policy.rules.approvers import may_approve
from adapter.policy.rules.audience import holds
from adapter.policy.tool import Tool
from adapter.store.audit import AuditLog
from adapter.store.blocks import Blocks
from adapter.store.database import StoreUnavailable
from adapter.store.journal.entry import JournalEntry
from adapter.store.journal.machine import Journal
from adapter.store.journal.spending import Spender
from adapter.store.journal.states import UNSENT
from adapter.store.journal.voiding import Decider, LoadedLocks
from adapter.store.text import MAX_TEXT, storable

log = logging.getLogger(__name__)

Verdict: TypeAlias = Literal["approve", "reject"]
RefusalCode: TypeAlias = Literal["invalid_request", "too_large", "forbidden", "own_call", "not_waiting", "unavailable"]

LONGEST_COMMENT = MAX_TEXT

_OTHER_LOCK = "This call was made under another version of the policy than this server has. Look again in a moment."
_NOT_YOURS = "There is no such call, or you are not among its approvers."
_OWN_CALL = "You asked for this call, so someone else must decide it. Send them its link."
_NO_DATABASE = "The database could not be reached. Look at the call again in a moment."


class ApprovalRefused(Exception):
    """The message is for the approver."""

    def __init__(self, code: RefusalCode, message: str) -> None:
        super().__init__(message)
        self.code = code


class AlreadyDecided(ApprovalRefused):
    """This approver has already made this very decision, as with a double click."""


class ApprovalDesk:
    def __init__(
        self,
        journal: Journal,
        audit: AuditLog,
        routes: Mapping[str, Route],
        locks: LoadedLocks,
        blocks: Blocks,
    ) -> None:
        self.routes = routes
        self._journal = journal
        self._audit = audit
        self._locks = locks
        self._blocks = blocks

    async def listing(self, approver: Principal, wanted: CallFilter) -> CallList:
        """The calls that this approver may decide, or the decided ones that they may see."""
        search, tenants = CallSearch(wanted), self._tenants_of(approver)
        read = self._journal.waiting_in if wanted.state == "waiting" else self._journal.decided_in
        page_of = partial(read, lanes=_decider(approver).lanes, tool=wanted.tool, requester=wanted.requester)
        with self._storing():
            for route, tenant in tenants.items():
                if wanted.route in ("", route):
                    await search.read(partial(page_of, route, tenant), partial(self._is_listed, approver, tenant))
        calls = [summary_of(entry, self._why_failed(entry)) for entry in search.found()]
        return CallList(calls, search.more, search.overflows, sorted(tenants), sorted(search.tools), search.requesters)

    async def show(self, approver: Principal, call_id: str) -> JsonObject:
        entry = await self._open(approver, call_id, "show")
        return self._detail(entry) | {"budgets": await self._budgets(approver, entry)}

    async def decide(self, approver: Principal, call_id: str, verdict: Verdict, comment: str) -> JsonObject:
        if len(comment := comment.strip()) > LONGEST_COMMENT:
            raise ApprovalRefused("invalid_request", f"The comment is over {LONGEST_COMMENT:,} characters.")
        entry = await self._open(approver, call_id, verdict)
        if entry.state == "waiting":
            row = self._row(approver, entry, verdict, "ok", comment)
            act = self._journal.approve if verdict == "approve" else self._journal.reject
            budgets = await self._budgets(approver, entry)  # First, so that no error follows a decision that stands.
            with self._storing():
                if decided := await act(call_id, _decider(approver), comment, row):
                    return self._detail(decided) | {"budgets": budgets}
                entry = await self._journal.get(call_id, _decider(approver).lanes) or entry
        self._audit.record(self._row(approver, entry, verdict, "not_waiting"))
        is_same = entry.approver == approver.subject and (entry.state == "rejected") == (verdict == "reject")
        if is_same and storable(comment) in ("", entry.comment):
            raise AlreadyDecided("not_waiting", _too_late(entry))
        raise ApprovalRefused("not_waiting", _too_late(entry))

    def record_refusal(self, approver: Principal, call_id: str, action: str, outcome: str) -> None:
        """For a refusal that comes before any call is found."""
        details = {"asked_for": call_id[:64]}
        who = approver.subject, approver.client
        self._audit.record(AuditRow(time.time(), "approval", "", *who, action, outcome, details=details))

    async def peek(self, call_id: str) -> list[JournalEntry]:
        """The call, or else all that wait, with no check. Only for `identity: dev`, where anyone may be an approver."""
        with self._storing():
            entry = await self._journal.get(call_id)
            return [entry] if entry else await self._journal.waiting()

    async def _open(self, approver: Principal, call_id: str, action: str) -> JournalEntry:
        """The call, if this approver may see it. To anyone else, a call that exists looks like one that does not."""
        with self._storing():
            entry = await self._journal.get(call_id, _decider(approver).lanes)
        if entry is None:
            self.record_refusal(approver, call_id, action, "unknown_call")
            raise ApprovalRefused("forbidden", _NOT_YOURS)
        if refusal := self._refusal(approver, entry):
            self._audit.record(self._row(approver, entry, action, refusal.code))
            raise refusal
        if entry.state not in UNSENT or (standing := self._locks.standing(entry)) == "same":
            return entry
        if standing == "newer":
            raise ApprovalRefused("unavailable", _OTHER_LOCK)
        with self._storing():
            return await self._journal.void(entry.id, _decider(approver).lanes)

    def _is_listed(self, approver: Principal, tenant: JsonObject, entry: JournalEntry) -> bool:
        if entry.decided_at is None:
            return self._locks.standing(entry) == "same" and not self._refusal(approver, entry)
        # A call from before its route had a tenant claim may be any tenant's, so it is in nobody's history.
        return tenant.keys() <= entry.caller.claims.keys() and not self._refusal(approver, entry)

    def _tenants_of(self, approver: Principal) -> dict[str, JsonObject]:
        """The routes that they approve for, each with their values of its tenant claims."""
        return {
            name: {claim: approver.claim(claim) for claim in route.tenant_claims}
            for name, route in self.routes.items()
            if route.approvers and holds(route.approvers.audience, approver)
        }

    def _refusal(self, approver: Principal, entry: JournalEntry) -> ApprovalRefused | None:
        route, decider = self.routes.get(entry.route), _decider(approver)
        if not (route and route.approvers and entry.approval_ttl) or decider.blocks() & self._blocks.current:
            return ApprovalRefused("forbidden", _NOT_YOURS)
        qualifies = may_approve(route, approver, entry.caller, self._tool(entry))
        is_barred = not route.approvers.allow_requester and not aliases(entry.caller.subject, entry.profile).isdisjoint(
            decider.aliases
        )
        # An alias may be of the user's own choosing, so alone it does not earn the news that the call exists.
        if is_barred and (qualifies or approver.subject == entry.caller.subject):
            return ApprovalRefused("own_call", _OWN_CALL)
        return None if qualifies else ApprovalRefused("forbidden", _NOT_YOURS)

    def _tool(self, entry: JournalEntry) -> Tool | None:
        return self.routes[entry.route].tool_for(entry.tool, entry.source, entry.operation)

    async def _budgets(self, approver: Principal, entry: JournalEntry) -> list[JsonObject]:
        """As they stand now, since other calls may have been approved while this one waited."""
        if entry.state not in UNSENT or not (tool := self._tool(entry)) or not tool.budgets:
            return []
        spender = Spender.of(entry.source, entry.operation, entry.caller, self.routes[entry.route].tenant_claims)
        with self._storing():
            return list(map(balance_of, await self._journal.balances(spender, tool.budgets, _decider(approver).lanes)))

    def _detail(self, entry: JournalEntry) -> JsonObject:
        return detail_of(entry, tool.description if (tool := self._tool(entry)) else "", self._why_failed(entry))

    def _why_failed(self, entry: JournalEntry) -> str | None:
        unchanged = self._tool(entry) if self._locks.standing(entry) == "same" else None
        return why_failed(entry, self.routes[entry.route], unchanged)

    def _row(self, approver: Principal, entry: JournalEntry, action: str, outcome: str, comment: str = "") -> AuditRow:
        digests = self._locks.digests.get(entry.route)
        return AuditRow(
            time=time.time(),
            kind="approval",
            route=entry.route,
            subject=approver.subject,
            client=approver.client,
            tool=action,
            outcome=outcome,
            arguments=entry.arguments | entry.pins,
            summary=f"{entry.tool}, asked by {entry.caller.subject}" + (f": {comment}" if comment else ""),
            call_id=entry.id,
            lock=digests.route if digests else "",
            details={"tool": entry.tool, "requester": entry.caller.subject, "comment": comment},
        )

    @contextmanager
    def _storing(self) -> Iterator[None]:
        """Without the database, a block could be missed or a refusal go unrecorded."""
        if not (self._blocks.fresh and self._audit.accepting):
            raise ApprovalRefused("unavailable", _NO_DATABASE)
        try:
            yield
        except StoreUnavailable as error:
            log.warning("approvals are unavailable: %s", error)
            raise ApprovalRefused("unavailable", _NO_DATABASE) from None


def _decider(approver: Principal) -> Decider:
    profile = profile_of(approver)
    return Decider(approver.subject, approver.client, aliases(approver.subject, profile), name_of(profile))


def _too_late(entry: JournalEntry) -> str:
    who = f"“{entry.approver_name}” ({entry.approver})" if entry.approver_name else entry.approver
    decided = f"This call was already {'rejected' if entry.state == 'rejected' else 'approved'} by {who}."
    if entry.state != "expired":
        return decided
    first = decided if entry.decided_at else "This call no longer waits."
    return f"{first} {why_expired(entry)} The requester must ask again."
