"""Field-weighted BM25 over one index, with every statistic taken from the caller's surface alone."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain
from typing import NamedTuple, TypeAlias

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from adapter.search.documents import ToolText
from adapter.search.query import Concept, Forms
from adapter.search.synonyms import Key
from adapter.search.text import terms

Floats: TypeAlias = NDArray[np.float32]
Mask: TypeAlias = NDArray[np.bool_]

FIELDS: Mapping[str, tuple[float, int]] = {
    "keywords": (4.0, 12),
    "title": (3.0, 5),
    "name": (2.0, 4),
    "examples": (2.0, 30),
    "changes": (1.5, 20),
    "place": (1.0, 6),
    "description": (0.7, 30),
    "source": (1.0, 1),
    "values": (0.6, 10),
    "arguments": (0.4, 30),
    "results": (0.4, 30),
}
"""Each field's weight and usual length in terms. Averages would let hidden tools change a caller's scores."""
SATURATION = 2.0
LENGTH_EFFECT = 0.6
COMMON = 500
KEPT_MATCHES = 400_000
"""In tools. The match of a word that more than `COMMON` tools have is kept, since such words are few and come again."""


@dataclass(frozen=True, slots=True, eq=False)
class Visible:
    """A surface, by the positions of its tools in the index."""

    mask: Mask
    total: int


class Match(NamedTuple):
    """The visible tools that have a concept, in order, with their scores for it."""

    tools: NDArray[np.intp]
    scores: Floats


class _Postings(NamedTuple):
    tools: NDArray[np.intp]
    strengths: Floats
    shares: Floats | None = None
    """How far each tool counts as having the concept: less than 1 for a loose synonym."""


class LexicalIndex:
    def __init__(self, documents: Sequence[ToolText]) -> None:
        self._size = len(documents)
        self._terms: dict[str, int] = {}
        self._merged: dict[Forms, _Postings] = {}
        self._matches: LRUCache[tuple[Visible, Forms], Match] = LRUCache(
            KEPT_MATCHES, lambda match: max(len(match.tools), COMMON)
        )
        numbered = cache(self._numbered)  # Most words repeat, and this cache ends with the build.
        cells, counts = zip(*(_read_field(documents, field, numbered) for field in FIELDS), strict=True)
        unique, inverse = np.unique(np.concatenate(cells), return_inverse=True)
        frequency = np.bincount(inverse, np.concatenate(counts))
        term, self._tools = np.divmod(unique, max(self._size, 1))
        self._strengths = (frequency / (frequency + SATURATION)).astype(np.float32)
        self._starts: list[int] = np.searchsorted(term, np.arange(len(self._terms) + 1)).tolist()

    def _numbered(self, text: str) -> list[int]:
        return [self._terms.setdefault(term, len(self._terms)) for term in terms(text)]

    def match(self, concept: Concept, visible: Visible) -> Match | None:
        if not (postings := self._postings(concept.forms)):
            return None
        if not COMMON < len(postings.tools) < KEPT_MATCHES:
            match = _among(postings, visible)
        elif (kept := self._matches.get(key := (visible, concept.forms))) is None:
            match = self._matches[key] = _among(postings, visible)
        else:
            match = kept
        return match if len(match.tools) else None

    def _postings(self, forms: Forms) -> _Postings | None:
        key, weight = forms[0]
        if len(forms) == 1 and len(key) == 1 and weight == 1:
            return self._having(key)
        if forms not in self._merged:  # Only the glossary makes these, so it bounds the cache.
            self._merged[forms] = self._merge(forms)
        return self._merged[forms]

    def _merge(self, forms: Forms) -> _Postings:
        strengths, shares = np.zeros((2, self._size), dtype=np.float32)
        for key, weight in forms:
            if found := self._having(key):
                strengths[found.tools] = np.maximum(strengths[found.tools], weight * found.strengths)
                shares[found.tools] = np.maximum(shares[found.tools], weight)
        tools = np.flatnonzero(shares)
        return _Postings(tools, strengths[tools], shares[tools])

    def _having(self, key: Key) -> _Postings | None:
        """The tools that have all these terms, each as strongly as its weakest."""
        if (term := self._terms.get(key[0])) is None:
            return None
        span = slice(self._starts[term], self._starts[term + 1])
        first = _Postings(self._tools[span], self._strengths[span])
        if len(key) == 1:
            return first
        if not (rest := self._having(key[1:])):
            return None
        tools, left, right = np.intersect1d(first.tools, rest.tools, assume_unique=True, return_indices=True)
        return _Postings(tools, np.minimum(first.strengths[left], rest.strengths[right]))


def _among(postings: _Postings, visible: Visible) -> Match:
    """A concept's forms share one rarity, or a rare spelling would beat the usual."""
    shown = visible.mask[postings.tools]
    tools = postings.tools[shown]
    having = len(tools) if postings.shares is None else float(postings.shares[shown].sum())
    rarity = math.log1p((visible.total - having + 0.5) / (having + 0.5))
    return Match(tools, postings.strengths[shown] * rarity)


def _read_field(
    documents: Sequence[ToolText], field: str, numbered: Callable[[str], list[int]]
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """For each use of a term: its cell in the table of terms by tools, and what it counts for."""
    weight, usual = FIELDS[field]
    used = [list(chain.from_iterable(map(numbered, getattr(document, field).split()))) for document in documents]
    lengths = np.fromiter(map(len, used), np.int64)
    counts = weight / (1 - LENGTH_EFFECT + LENGTH_EFFECT * lengths / usual)
    cells = np.fromiter(chain.from_iterable(used), np.int64) * len(used) + np.repeat(np.arange(len(used)), lengths)
    return cells, np.repeat(counts, lengths)
