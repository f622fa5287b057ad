"""What the manual promises of the journal and of approvals, as a small program. It imports nothing of the adapter."""

from dataclasses import dataclass, field
from typing import NamedTuple

REPLAY_WINDOW, APPROVAL_TTL, HOLD = 60, 15 * 60, 24 * 3600
NOT_APPLIED = 401, 429
UNSENT = "waiting", "approved"
ANSWERS = {
    "waiting": "approval_required",
    "approved": "approval_required",
    "rejected": "approval_rejected",
    "expired": "approval_expired",
    "sending": "in_progress",
    "done": "ok",
    "failed": "upstream_error",
    "not-done": "unavailable",
    "unknown": "outcome_unknown",
    "lapsed": "outcome_unknown",
}


class Caller(NamedTuple):
    sub: str
    tenant: str
    client: str
    route: str

    @property
    def user(self):
        return self.sub, self.tenant


class Write(NamedTuple):
    tool: str
    value: object
    asks: bool = False


@dataclass(eq=False)
class Lock:
    """As one replica loaded it."""

    entries: dict


@dataclass(eq=False)
class Call:
    caller: Caller
    write: Write
    entry: str
    state: str = "new"
    since: float = 0
    approver: str | None = None
    void: str | None = None
    """What voided its approval: a "lock" or a "block"."""
    id: str | None = None
    """Learnt from the first answer that names it."""


class Expected(NamedTuple):
    outcome: str
    call: Call | None = None

    @property
    def sends(self):
        return self.outcome == "send"


@dataclass
class Model:
    now: float = 0
    calls: list = field(default_factory=list)
    """In the order in which they were made or last sent."""
    keys: dict = field(default_factory=dict)
    blocked: set = field(default_factory=set)

    def request(self, lock, caller, write, key):
        if caller.sub in self.blocked:
            return Expected("unknown_tool")
        keyed = self.keys.get((caller, key))
        if keyed and keyed.state not in ("not-done", "lapsed"):
            return self._state_of(lock, keyed) if keyed.write == write else Expected("idempotency_conflict")
        if call := self._held_twin(caller, write) or self._open_twin(caller, write):
            expected = self._state_of(lock, call)
        elif not key and (call := self._just_done(caller, write)):
            expected = Expected("ok", call)
        else:
            if keyed and (keyed.state, keyed.caller, keyed.write) == ("not-done", caller, write) and not write.asks:
                call = keyed
                self.calls.remove(call)
            else:
                call = Call(caller, write, lock.entries[write.tool])
            self.calls.append(call)
            self._move(call, "waiting" if write.asks else "sending")
            expected = Expected("approval_required" if write.asks else "send", call)
        if key and expected.call:
            self.keys[caller, key] = call
        return expected

    def resume(self, lock, caller, call):
        if caller != call.caller:
            return Expected("unknown_call")
        if caller.sub in self.blocked and not self._is_outdated(lock, call):
            return Expected("unknown_tool")
        if call.state != "approved" or self._is_foreign(lock, call):
            return self._state_of(lock, call)
        if twin := self._held_twin(caller, call.write):
            return Expected(ANSWERS[twin.state], twin)
        self.calls.remove(call)
        self.calls.append(call)
        self._move(call, "sending")
        return Expected("send", call)

    def answer(self, call, status):
        """What the caller is told once the API has answered. `None` is no answer."""
        if status in NOT_APPLIED:
            if not call.approver:
                self._move(call, "not-done")
            else:
                call.state = "expired" if call.void else "approved"
            return "upstream_error"
        self._move(call, {200: "done", 303: "done", 400: "failed"}.get(status, "unknown"))
        return ANSWERS[call.state]

    def decide(self, lock, approver, tenant, call, verdict):
        """The call's new state, or the code of the refusal."""
        if approver in self.blocked:
            return "forbidden"
        if approver == call.caller.sub:
            return "own_call"
        if tenant != call.caller.tenant:
            return "forbidden"
        if self._is_foreign(lock, call):
            return "unavailable"
        if call.state != "waiting":
            return "not_waiting"
        call.approver = approver
        self._move(call, {"approve": "approved", "reject": "rejected"}[verdict])
        return call.state

    def waiting(self, lock, tenant):
        calls = (call for call in self.calls if (call.state, call.caller.tenant) == ("waiting", tenant))
        return [call for call in calls if not self._is_foreign(lock, call)]

    def resolve(self, call, outcome):
        if resolved := call.state in ("unknown", "lapsed"):
            self._move(call, outcome)
        return resolved

    def load(self, entries):
        self._void([call for call in self.calls if call.entry != entries[call.write.tool]], "lock")
        return Lock(entries)

    def block(self, subject):
        self.blocked.add(subject)
        self._void([call for call in self.calls if call.approver == subject], "block")

    def wait(self, seconds):
        self.now += seconds
        for call in self.calls:
            if call.state in UNSENT and self.now - call.since >= APPROVAL_TTL:
                call.state = "expired"
            elif call.state == "unknown" and self.now - call.since >= HOLD:
                call.state = "lapsed"

    def _void(self, calls, cause):
        for call in calls:
            if call.write.asks and call.state in (*UNSENT, "sending"):
                call.void = call.void or cause
                call.state = "expired" if call.state in UNSENT else call.state

    def _move(self, call, state):
        # An approval's time runs on while the API turns the call away.
        if not (state == "sending" and call.approver):
            call.since = self.now
        call.state = state

    def _state_of(self, lock, call):
        return Expected("unavailable") if self._is_foreign(lock, call) else Expected(ANSWERS[call.state], call)

    def _is_foreign(self, lock, call):
        """Loading voided the older calls of other entries, so this one was made afterwards."""
        return call.state in UNSENT and call.entry != lock.entries[call.write.tool]

    def _is_outdated(self, lock, call):
        """Even a caller who has lost the tool is told this."""
        return (call.state, call.void) == ("expired", "lock") or self._is_foreign(lock, call)

    def _open_twin(self, caller, write):
        return self._latest(c for c in self.calls if (c.caller, c.write) == (caller, write) and c.state in UNSENT)

    def _held_twin(self, caller, write):
        held = (call for call in self.calls if call.state in ("sending", "unknown"))
        return self._latest(call for call in held if (call.caller.user, call.write) == (caller.user, write))

    def _just_done(self, caller, write):
        call = self._latest(call for call in self.calls if call.caller == caller)
        if call and (call.write, call.state) == (write, "done") and self.now - call.since < REPLAY_WINDOW:
            return call

    @staticmethod
    def _latest(calls):
        return [None, *calls][-1]
