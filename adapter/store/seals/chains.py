"""Chains of rows, each with a sealed head that says where it starts and ends.

A transaction adds its rows to any chain that no other is using, so none waits for another, and there are only as many
chains as there have been writers at one moment. Each head also says where the other chains ended when it was written.
So no chain can be shortened or dropped unless all that was written afterwards goes too.
"""

import itertools
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from adapter.model.diagnostic import CommandError
from adapter.store.seals.sealer import TrailSealer, furthest
from adapter.store.tables import AUDIT, CHAINS
from adapter.store.transaction import Transaction

_READ = f"SELECT chain, key_id, head, seal FROM {CHAINS.name}"
_WRITE = (
    f"INSERT INTO {CHAINS.name} (chain, key_id, head, seal) VALUES (?, ?, ?, ?) "
    "ON CONFLICT (chain) DO UPDATE SET key_id = excluded.key_id, head = excluded.head, seal = excluded.seal"
)
SEALED = tuple(AUDIT.c.keys()).index("seal")
"""How many values of a row come before its seal, which covers them. The last two are its chain and link."""


@dataclass(frozen=True, slots=True)
class ChainHead:
    chain: int
    began: float
    newest: float
    """The times of the earliest and the latest row that it has ever had."""
    pruned: int = 0
    """The links up to this one have been pruned."""
    base: str = ""
    """The seal of that link."""
    last: int = 0
    tip: str = ""
    """The seal of the last link."""
    ends: Mapping[int, int] = field(default_factory=dict)
    """The last link of every chain, this one too."""


@dataclass(frozen=True, slots=True)
class Heads:
    sound: dict[int, ChainHead]
    broken: set[int]
    """The chains whose heads do not match their seals. Nothing writes over one, which would hide that."""
    key_ids: dict[int, str]

    @property
    def ends(self) -> dict[int, int]:
        return furthest(dict.fromkeys(self.broken, 0), *(head.ends for head in self.sound.values()))

    def under_another_key(self, sealer: TrailSealer) -> bool:
        return bool(self.key_ids) and set(self.key_ids.values()).isdisjoint(sealer.key_ids)


def lock_name(chain: int) -> str:
    return f"audit chain {chain}"


def read_heads(transaction: Transaction, sealer: TrailSealer) -> Heads:
    heads = Heads({}, set(), {})
    for chain, key_id, text, seal in transaction.select_text(_READ):
        if not isinstance(chain, int):  # SQLite takes any type. The rows of such a chain have no head.
            continue
        heads.key_ids[chain] = key_id
        if (own := sealer.written) and own[0] == (chain, key_id, text, seal):
            heads.sound[chain] = own[1]
        elif sealer.matches(seal, "head", chain, key_id, text):
            stored = json.loads(text)
            heads.sound[chain] = ChainHead(chain, **stored | {"ends": dict(stored["ends"])})
        else:
            heads.broken.add(chain)
    return heads


def write_head(transaction: Transaction, sealer: TrailSealer, head: ChainHead) -> None:
    stored = {name: getattr(head, name) for name in ("began", "newest", "pruned", "base", "last", "tip")}
    values = head.chain, sealer.key_ids[0], json.dumps(stored | {"ends": list(head.ends.items())})
    row = *values, sealer.seal("head", *values)
    transaction.execute_text(_WRITE, [row])
    sealer.written = row, head


def require_own_key(transaction: Transaction, sealer: TrailSealer) -> None:
    """One row under a mistyped key would never verify. Asked once: a running server must go on recording."""
    if not sealer.accepted and read_heads(transaction, sealer).under_another_key(sealer):
        raise CommandError(
            f"audit.key is not the key that sealed the audit trail in {transaction.backend.name}; "
            "give its variable that key, or to change keys, list the old one after the new one"
        )
    sealer.accepted = True


def missing_key_warning(transaction: Transaction) -> str | None:
    """For settings with no key and a trail that has one, as in an old checkout. The key may be gone on purpose."""
    trail = transaction.trail
    if trail.sealer or trail.unusable or not any(transaction.select_text(_READ)):
        return None
    return (
        f"the audit trail in {transaction.backend.name} is sealed, but adapter.yaml has no audit.key: "
        "rows that are added now will fail `adapter audit verify`, and sealed rows are not pruned"
    )


def seal_rows(transaction: Transaction, sealer: TrailSealer, rows: Sequence[tuple[Any, ...]]) -> list[tuple[Any, ...]]:
    """Gives each row its chain, link and seal. The caller inserts them in the same transaction."""
    require_own_key(transaction, sealer)
    chain, heads = _take_chain(transaction, sealer)
    times = [row[0] for row in rows]
    head = heads.sound.get(chain) or ChainHead(chain, min(times), max(times))
    # If the chain was set back, this leaves a gap, where going on from its head would cover the loss.
    ends = furthest(heads.ends, sealer.ends)
    link, seal, sealed = ends.get(chain, 0), head.tip, []
    for row in rows:
        link += 1
        seal = sealer.seal("row", seal, *row, chain, link)
        sealed.append((*row, chain, link, seal))
    ends[chain] = link
    moved = ChainHead(chain, head.began, max(head.newest, *times), head.pruned, head.base, link, seal, ends)
    write_head(transaction, sealer, moved)
    transaction.on_commit.append(lambda: sealer.remember(chain, ends))
    return sealed


def follows(sealer: TrailSealer, previous: object, row: Sequence[Any]) -> bool:
    """Whether a stored row is as it was sealed, after the row whose seal is `previous`."""
    return sealer.matches(row[SEALED], "row", previous, *row[:SEALED])


def _take_chain(transaction: Transaction, sealer: TrailSealer) -> tuple[int, Heads]:
    candidates: Iterable[int] = itertools.chain([sealer.chain], itertools.count(1))
    taken = ((chain, read_heads(transaction, sealer)) for chain in candidates if transaction.try_lock(lock_name(chain)))
    return next((chain, heads) for chain, heads in taken if chain not in heads.broken)
