"""Who may see and decide the calls that wait for approval. The API and the page both go through here."""

import logging
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Literal, TypeAlias

from adapter.gateway.approvals.view import detail_of, summary_of
from adapter.identity.person import aliases, profile_of
from adapter.model.audit import AuditRow
from adapter.model.principal import Principal
from adapter.model.route import LockDigests
from adapter.model.values import JsonObject
from adapter.policy.route import Route
from adapter.policy.rules.approvers import may_approve
from adapter.policy.rules.audience import holds
from adapter.store.audit import AuditLog
from adapter.store.blocks import Blocks
from adapter.store.database import StoreUnavailable
from adapter.store.entry import JournalEntry
from adapter.store.journal import TOOL_CHANGED, Journal
from adapter.store.text import MAX_TEXT

log = logging.getLogger(__name__)

Verdict: TypeAlias = Literal["approve", "reject"]
RefusalCode: TypeAlias = Literal["invalid_request", "too_large", "forbidden", "own_call", "not_waiting", "unavailable"]

LONGEST_COMMENT = MAX_TEXT
MOST_LISTED = 500

_NOT_YOURS = "There is no such call, or you are not among its approvers."
_OWN_CALL = "You asked for this call, so someone else must decide it. Send them its link."
_NO_DATABASE = "The database could not be reached. Look at the call again in a moment."


class ApprovalRefused(Exception):
    """The message is for the approver."""

    def __init__(self, code: RefusalCode, message: str) -> None:
        super().__init__(message)
        self.code = code


class ApprovalDesk:
    def __init__(
        self,
        journal: Journal,
        audit: AuditLog,
        routes: Mapping[str, Route],
        digests: Mapping[str, LockDigests],
        blocks: Blocks,
    ) -> None:
        self.routes = routes
        self._journal = journal
        self._audit = audit
        self._digests = digests
        self._blocks = blocks

    async def waiting(self, approver: Principal) -> JsonObject:
        """What this approver may decide, the oldest first."""
        has_a_say = any(route.approvers and holds(route.approvers.audience, approver) for route in self.routes.values())
        with self._storing():
            entries = await self._journal.waiting() if has_a_say else []
        theirs = [entry for entry in entries if not self._refusal(approver, entry) and not self._has_changed(entry)]
        theirs.sort(key=lambda entry: entry.created_at)
        return {"approvals": list(map(summary_of, theirs[:MOST_LISTED])), "more": len(theirs) > MOST_LISTED}

    async def show(self, approver: Principal, call_id: str) -> JsonObject:
        return self._detail(await self._open(approver, call_id, "show"))

    async def decide(self, approver: Principal, call_id: str, verdict: Verdict, comment: str) -> JsonObject:
        if len(comment := comment.strip()) > LONGEST_COMMENT:
            raise ApprovalRefused("invalid_request", f"The comment is over {LONGEST_COMMENT:,} characters.")
        entry = await self._open(approver, call_id, verdict)
        if entry.state == "waiting":
            row = self._row(approver, entry, verdict, "ok", comment)
            act = self._journal.approve if verdict == "approve" else self._journal.reject
            with self._storing():
                if decided := await act(call_id, approver.subject, comment, row):
                    return self._detail(decided)
                entry = await self._journal.get(call_id) or entry
        self._audit.record(self._row(approver, entry, verdict, "not_waiting"))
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
            entry = await self._journal.get(call_id)
        if entry is None:
            self.record_refusal(approver, call_id, action, "unknown_call")
            raise ApprovalRefused("forbidden", _NOT_YOURS)
        if refusal := self._refusal(approver, entry):
            self._audit.record(self._row(approver, entry, action, refusal.code))
            raise refusal
        if entry.state in ("waiting", "approved") and self._has_changed(entry):
            # Not written back: in a rolling deploy, this replica may be the one with the old lock.
            return replace(entry, state="expired", summary=TOOL_CHANGED, frozen=None)
        return entry

    def _refusal(self, approver: Principal, entry: JournalEntry) -> ApprovalRefused | None:
        route = self.routes.get(entry.route)
        names = aliases(approver.subject, profile_of(approver))
        blocks = {("client", approver.client), *(("subject", name) for name in names)}
        if not (route and route.approvers and entry.approval_ttl) or blocks & self._blocks.current:
            return ApprovalRefused("forbidden", _NOT_YOURS)
        qualifies = may_approve(route, approver, entry.caller, entry.tool)
        is_barred = not route.approvers.allow_requester and names & aliases(entry.caller.subject, entry.profile)
        # An alias may be of the user's own choosing, so alone it does not earn the news that the call exists.
        if is_barred and (qualifies or approver.subject == entry.caller.subject):
            return ApprovalRefused("own_call", _OWN_CALL)
        return None if qualifies else ApprovalRefused("forbidden", _NOT_YOURS)

    def _has_changed(self, entry: JournalEntry) -> bool:
        return self._digests[entry.route].tools.get(entry.tool) != entry.tool_digest

    def _detail(self, entry: JournalEntry) -> JsonObject:
        return detail_of(entry, self.routes[entry.route].tools[entry.tool].description)

    def _row(self, approver: Principal, entry: JournalEntry, action: str, outcome: str, comment: str = "") -> AuditRow:
        digests = self._digests.get(entry.route)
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


def _too_late(entry: JournalEntry) -> str:
    if entry.state == "expired":
        cause = "Its tool's policy has changed" if entry.summary == TOOL_CHANGED else "It is no longer valid"
        return f"This call no longer waits. {cause}, so the requester must ask again."
    return f"This call was already {'rejected' if entry.state == 'rejected' else 'approved'} by {entry.approver}."
