"""Who may see and decide the calls that wait for approval. The API and the page both go through here."""

import logging
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Literal, TypeAlias

from adapter.gateway.approvals.view import balance_of, detail_of, summary_of, why_expired
from adapter.identity.person import aliases, profile_of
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
from adapter.store.text import MAX_TEXT

log = logging.getLogger(__name__)

Verdict: TypeAlias = Literal["approve", "reject"]
RefusalCode: TypeAlias = Literal["invalid_request", "too_large", "forbidden", "own_call", "not_waiting", "unavailable"]

LONGEST_COMMENT = MAX_TEXT
MOST_LISTED = 500
LOOK_BACK_FOR = 5.0
"""In seconds: how long decided calls are searched for those that an approver may see."""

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

    async def waiting(self, approver: Principal) -> JsonObject:
        """What this approver may decide, the oldest first."""
        theirs: list[JournalEntry] = []
        with self._storing():
            for route, tenant in self._tenants_of(approver).items():
                theirs += await self._waiting_in(approver, route, tenant)
        return _listing(sorted(theirs, key=lambda entry: entry.created_at))

    async def decided(self, approver: Principal) -> JsonObject:
        """The decided calls that this approver may see, the latest decision first."""
        theirs: list[JournalEntry] = []
        give_up, is_cut = time.monotonic() + LOOK_BACK_FOR, False
        with self._storing():
            for route, tenant in self._tenants_of(approver).items():
                found, ran_out = await self._decided_in(approver, route, tenant, give_up)
                theirs, is_cut = theirs + found, is_cut or ran_out
        return _listing(sorted(theirs, key=lambda entry: (entry.decided_at, entry.id), reverse=True), is_cut)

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
        if entry.approver == approver.subject and (entry.state == "rejected") == (verdict == "reject"):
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

    async def _waiting_in(self, approver: Principal, route: str, tenant: JsonObject) -> list[JournalEntry]:
        """Enough of them to fill a list, and to tell whether there are more."""
        theirs: list[JournalEntry] = []
        last, size = None, MOST_LISTED + 1
        while len(theirs) < size:
            page = await self._journal.waiting_in(route, tenant, last, size, _decider(approver).lanes)
            current = (entry for entry in page if self._locks.standing(entry) == "same")
            theirs += [entry for entry in current if not self._refusal(approver, entry)]
            if len(page) < size:
                break
            last = page[-1]
        return theirs

    async def _decided_in(
        self, approver: Principal, route: str, tenant: JsonObject, give_up: float
    ) -> tuple[list[JournalEntry], bool]:
        """As `_waiting_in`, and whether time ran out first: they may be allowed to see little of a long history."""
        theirs: list[JournalEntry] = []
        last, size = None, MOST_LISTED + 1
        while len(theirs) < size:
            if last and time.monotonic() >= give_up:
                return theirs, True
            page = await self._journal.decided_in(route, tenant, last, size, _decider(approver).lanes)
            # A call from before its route had a tenant claim may be any tenant's, so it is listed for none.
            placed = (entry for entry in page if tenant.keys() <= entry.caller.claims.keys())
            theirs += [entry for entry in placed if not self._refusal(approver, entry)]
            if len(page) < size:
                break
            last = page[-1]
        return theirs, False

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
        return detail_of(entry, tool.description if (tool := self._tool(entry)) else "")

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
    return Decider(approver.subject, approver.client, aliases(approver.subject, profile_of(approver)))


def _listing(entries: list[JournalEntry], is_cut: bool = False) -> JsonObject:
    return {"approvals": list(map(summary_of, entries[:MOST_LISTED])), "more": is_cut or len(entries) > MOST_LISTED}


def _too_late(entry: JournalEntry) -> str:
    decided = f"This call was already {'rejected' if entry.state == 'rejected' else 'approved'} by {entry.approver}."
    if entry.state != "expired":
        return decided
    first = decided if entry.decided_at else "This call no longer waits."
    return f"{first} {why_expired(entry)} The requester must ask again."
