"""What calls have taken from their budgets. A share is taken in the transaction that admits its send."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from decimal import Context, Decimal
from functools import lru_cache

from sqlalchemy import bindparam, delete, update

from adapter.model.rules import Budget
from adapter.model.values import digest, from_json
from adapter.policy.rules.budgets import SMALLEST
from adapter.policy.users import Caller
from adapter.store.journal.ceilings import BUSY, Ceiling, Ceilings
from adapter.store.tables import SHARES
from adapter.store.text import to_json
from adapter.store.transaction import Transaction

KEPT_AT_LEAST = 35 * 86400
"""In seconds, so that lengthening a window up to a month forgets nothing."""

_EXACT = Context(prec=60)
_COUNTED = ""
"""The `measure` of a call whose tool adds nothing up."""


def _in_window(by: str, *, is_sum: bool) -> str:
    """A count is of calls, whatever they were added up by when they were made. `Ledger._window` has the values."""
    return f"FROM {SHARES.name} WHERE {by}_account = ? AND at > ? AND call_id != ?{' AND measure = ?' * is_sum}"


_KINDS = [(by, is_sum) for by in ("user", "tenant") for is_sum in (True, False)]
_TOTALS = {
    (by, is_sum): f"SELECT claims, counts, count({'*' if is_sum else 'DISTINCT call_id'}), max(at), sum(whole), "
    f"sum(billionths) {_in_window(by, is_sum=is_sum)} GROUP BY claims, counts"
    for by, is_sum in _KINDS
}
_OLDEST_FIRST = {
    (by, is_sum): f"SELECT call_id, claims, at, whole, billionths {_in_window(by, is_sum=is_sum)} "
    "AND counts ORDER BY at"
    for by, is_sum in _KINDS
}
_INSERT = (
    f"INSERT INTO {SHARES.name} (call_id, user_account, tenant_account, claims, at, expires_at, measure, whole, "
    "billionths, counts) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, TRUE)"
)
_OF_CALL = SHARES.c.call_id == bindparam("wanted")
_UPDATE = update(SHARES).where(_OF_CALL)
_FORGET = delete(SHARES).where(_OF_CALL)


@dataclass(frozen=True, slots=True)
class Balance:
    budget: Budget
    spent: Decimal
    wanted: Decimal
    """By the call at hand."""

    @property
    def excess(self) -> Decimal:
        return _EXACT.subtract(_EXACT.add(self.spent, self.wanted), self.budget.max)


@dataclass(frozen=True, slots=True)
class OverBudget:
    balance: Balance
    retry_after: float | None
    """None when no wait makes room."""


@dataclass(slots=True)
class _Totals:
    """Of an account's shares after some time."""

    latest: float
    spent: Decimal = Decimal(0)
    taken: Decimal = Decimal(0)
    """Also what was given back, and what the user spent in other tenants."""
    calls: int = 0


@dataclass(frozen=True, slots=True)
class Spender:
    """A user, at one operation. No client, route or name of the tool is part of it."""

    tenant: Mapping[str, str]
    tenant_text: str
    """As a share stores it."""
    accounts: Mapping[str, str]
    """By a budget's `by`."""

    @staticmethod
    def of(source: str, operation: str, caller: Caller, tenant_claims: tuple[str, ...]) -> "Spender":
        """A token's 42 and another's "42" are one tenant."""
        tenant = tuple((name, str(caller.claims.get(name))) for name in tenant_claims)
        return _spender(source, operation, caller.owner, tenant)


@lru_cache(1024)
def _spender(source: str, operation: str, owner: str, claims: tuple[tuple[str, str], ...]) -> Spender:
    tenant = dict(claims)
    accounts = {by: digest([source, operation, holder]) for by, holder in (("user", owner), ("tenant", tenant))}
    return Spender(tenant, to_json(tenant), accounts)


@dataclass(slots=True)
class Ledger:
    """A user's shares change under their owner's lock, which the journal holds. A tenant's have a lock of their own."""

    transaction: Transaction
    now: float
    spender: Spender
    budgets: tuple[Budget, ...]
    amounts: Mapping[str, Decimal] = field(default_factory=dict)
    """Of the call at hand, by the path that is added up."""
    ceilings: Ceilings = field(default_factory=Ceilings)
    _repeats: str = field(default="", init=False)
    _latest: float = field(default=0, init=False)
    """The time of the last share that was seen."""
    _judged: list[Balance] | None = field(default=None, init=False)

    def balances(self) -> list[Balance]:
        """They reserve nothing."""
        return [Balance(budget, self._totals(budget).spent, self._wanted(budget)) for budget in self.budgets]

    def overdrawn(self, repeats: str = "") -> list[Balance]:
        """Locks the budgets, and gives those that the call does not fit. It comes before `take`.

        `repeats` is the unknown call that is sent again. Its share is about to move, so it is not counted.
        """
        if self._judged is None or repeats != self._repeats:
            self._repeats = repeats
            if any(budget.by == "tenant" for budget in self.budgets):
                self.transaction.lock(f"budget {self.spender.accounts['tenant']}")
            self._judged = [balance for budget in self.budgets if (balance := self._overdrawn(budget))]
        return self._judged

    def refusal(self, overdrawn: list[Balance]) -> OverBudget | None:
        """By the budget that denies for longest."""
        past = (each for each in overdrawn if each.budget.over == "deny")
        refusals = [OverBudget(each, self._wait(each)) for each in past]
        return max(
            refusals, key=lambda each: float("inf") if each.retry_after is None else each.retry_after, default=None
        )

    def take(self, call_id: str, *, again: bool) -> None:
        """`again` is for a call that may have been admitted before. Its share moves to now."""
        if again:
            self.transaction.execute(_FORGET, {"wanted": call_id})
        kept_for = max(KEPT_AT_LEAST, *(budget.per for budget in self.budgets))
        # Ceilings need shares in order, though the clock was read before the tenant's lock, and may be set back.
        at = max(self.now, math.nextafter(self._latest, math.inf))
        accounts = self.spender.accounts
        share = call_id, accounts["user"], accounts["tenant"], self.spender.tenant_text, at, at + kept_for
        rows = []
        for measure, amount in (self.amounts or {_COUNTED: Decimal(0)}).items():
            whole, fraction = _EXACT.divmod(amount, 1)
            rows.append((*share, measure, int(whole), int(fraction / SMALLEST)))
        self.transaction.execute_text(_INSERT, rows)

    def _wanted(self, budget: Budget) -> Decimal:
        return self.amounts.get(budget.sum, Decimal(0)) if budget.sum else Decimal(1)

    def _overdrawn(self, budget: Budget) -> Balance | None:
        key, wanted = (self.spender.accounts[budget.by], budget.sum, budget.per), self._wanted(budget)
        if not self._repeats and (ceiling := self.ceilings.get(key, self.now)):
            later = self._totals(budget, ceiling.latest)
            most = _EXACT.add(ceiling.amount, later.taken)
            if _EXACT.add(most, wanted) <= budget.max:
                self.ceilings.keep(key, Ceiling(most, later.latest, ceiling.counted_at))
                return None
        totals = self._totals(budget)
        if totals.calls >= BUSY and not self._repeats:
            self.ceilings.keep(key, Ceiling(totals.taken, totals.latest, self.now))
        balance = Balance(budget, totals.spent, wanted)
        return balance if balance.excess > 0 else None

    def _totals(self, budget: Budget, since: float | None = None) -> _Totals:
        totals = _Totals(latest=self.now - budget.per if since is None else since)
        groups = self.transaction.select_text(_TOTALS[budget.by, bool(budget.sum)], self._window(budget, totals.latest))
        for claims, counts, calls, latest, whole, billionths in groups:
            amount = _amount(whole, billionths) if budget.sum else Decimal(calls)
            totals.taken, totals.calls = _EXACT.add(totals.taken, amount), totals.calls + calls
            totals.latest = max(totals.latest, latest)
            if counts and self._is_own(claims):
                totals.spent = _EXACT.add(totals.spent, amount)
        self._latest = max(self._latest, totals.latest)
        return totals

    def _wait(self, balance: Balance) -> float | None:
        budget, excess = balance.budget, balance.excess
        if balance.wanted <= budget.max:
            for at, amount in self._oldest_first(budget):
                if (excess := _EXACT.subtract(excess, amount)) <= 0:
                    return at + budget.per - self.now
        return None

    def _oldest_first(self, budget: Budget) -> Iterator[tuple[float, Decimal]]:
        seen = set()
        query, window = _OLDEST_FIRST[budget.by, bool(budget.sum)], self._window(budget, self.now - budget.per)
        for call_id, claims, at, whole, billionths in self.transaction.select_text(query, window):
            if call_id not in seen and self._is_own(claims):
                seen.add(call_id)
                yield at, _amount(whole, billionths) if budget.sum else Decimal(1)

    def _window(self, budget: Budget, since: float) -> tuple[object, ...]:
        window = self.spender.accounts[budget.by], since, self._repeats
        return (*window, budget.sum) if budget.sum else window

    def _is_own(self, claims: str) -> bool:
        """Only the claims that both have count, so that no other route or edit of the tenants forgets a share."""
        if claims == self.spender.tenant_text:
            return True
        stored = from_json(claims)
        return all(stored.get(name, value) == value for name, value in self.spender.tenant.items())


def set_counting(transaction: Transaction, call_id: str, *, counts: bool) -> None:
    """A call's shares count for as long as it may have happened."""
    transaction.execute(_UPDATE, {"wanted": call_id, "counts": counts})


def _amount(whole: int | Decimal, billionths: int | Decimal) -> Decimal:
    return _EXACT.fma(billionths, SMALLEST, whole)
