"""From scores to a short list: the tools named, one for each step, those that find ids, and the best of the rest."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from adapter.model.capability import Capability
from adapter.policy.route import Surface
from adapter.search.documents import ToolText
from adapter.search.finders import Finders
from adapter.search.lexical import Floats, Visible
from adapter.search.query import Query
from adapter.search.scoring import Scorer

STEP_SHARE = 0.3
"""The part of a score that comes from the step a tool suits best; the rest comes from the whole query."""
STEP_FLOOR = 0.5
"""The score that a step's best tool needs to be sure of a place. Many a clause is no step."""
LEADS = 3
"""How many of the best hits bring the tools that find their ids."""


@dataclass(frozen=True, slots=True)
class Hit:
    capability: Capability
    score: float
    """From 0 to 1. It compares the hits of one query only."""
    why: str
    """Empty unless the search was asked to explain."""
    ids_from: Mapping[str, str]
    """For the best hits: each id that it requires, with the name of the caller's tool that finds it."""


class Ranker:
    def __init__(self, tools: Sequence[Capability], documents: Sequence[ToolText]) -> None:
        self._tools = tools
        self._positions = {tool.name: position for position, tool in enumerate(tools)}
        self._scorer = Scorer(tools, documents)
        self._finders = Finders(tools)
        self._masks: WeakKeyDictionary[Surface, Visible] = WeakKeyDictionary()

    def rank(self, query: Query, closeness: Floats | None, surface: Surface, limit: int, explain: bool) -> list[Hit]:
        if not surface.tools or limit < 1:
            return []
        visible = self._visible(surface)
        scored = self._scorer.score(query, visible, closeness)
        whole, steps = scored.steps[0], scored.steps[1:]
        scores = (1 - STEP_SHARE) * whole + STEP_SHARE * steps.max(axis=0) if len(steps) else whole
        named = [self._positions[name] for name in query.names if name in surface.tools]
        scores[named] = 1
        best = list(dict.fromkeys([*named, *_top(scores, limit)]))
        if not best:
            return []
        reasons: dict[int, str] = dict.fromkeys(named, "named in the query") or {best[0]: ""}
        finders_of = {at: dict(self._finders.of(at, visible.mask, scores)) for at in best[:LEADS]}
        rest = list(self._with_finders(best, finders_of))
        finders = [at for at, reason in rest if reason]
        for at, reason in (*_for_steps(query, scored.steps, scores, finders), *rest):
            reasons[at] = reasons.get(at) or reason
        kept = sorted(list(reasons)[:limit], key=lambda at: (at not in named, -scores[at]))
        return [
            Hit(
                self._tools[at],
                round(float(scores[at]), 3),
                _why(scored.words_matched(at), reasons[at]) if explain else "",
                {argument: self._tools[finder].name for argument, finder in finders_of.get(at, {}).items()},
            )
            for at in kept
        ]

    def _with_finders(self, best: Sequence[int], finders_of: Mapping[int, dict[str, int]]) -> Iterator[tuple[int, str]]:
        for at in best:
            yield at, ""
            for argument, finder in finders_of.get(at, {}).items():
                yield finder, f"finds the {argument} for {self._tools[at].name}"

    def _visible(self, surface: Surface) -> Visible:
        if (visible := self._masks.get(surface)) is None:
            mask = np.zeros(len(self._tools), dtype=bool)
            mask[[self._positions[name] for name in surface.tools]] = True
            visible = self._masks[surface] = Visible(mask, len(surface.tools))
        return visible


def _top(scores: Floats, count: int) -> list[int]:
    """Equal scores keep the order of the names."""
    sample = scores[::8]  # Its best few set a floor for the best of all, and leave little to sort.
    least = np.partition(sample, -count)[-count] if len(sample) > count else 0
    found = (scores >= least if least else scores > 0).nonzero()[0]
    return list(found[(-scores[found]).argsort(kind="stable")[:count]].tolist())


def _for_steps(query: Query, rows: Floats, scores: Floats, finders: list[int]) -> Iterator[tuple[int, str]]:
    # "Find Zhang San" does not say where, nor "change his remark" on what. The rest of the query settles that.
    context = rows[0].copy()
    context[finders] = 1
    for row, step in zip(rows[1:], query.steps[1:], strict=True):
        at = int((row + STEP_SHARE * context).argmax())
        if row[at] > 0 and scores[at] >= STEP_FLOOR:
            yield at, f'best for "{step.text[:60]}"'


def _why(words: Sequence[str], reason: str) -> str:
    matched = f"matches {', '.join(words)}" if words else ""
    return "; ".join(filter(None, [reason, matched])) or "similar in meaning"
