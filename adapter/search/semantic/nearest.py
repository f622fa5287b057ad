"""The closeness of a query to each tool, without reading every vector of a large catalog."""

from functools import reduce
from operator import iadd

import numpy as np
from numpy.typing import NDArray

from adapter.search.lexical import Floats, Mask, WordScores
from adapter.search.semantic.vectors import cosines

EXACT_UP_TO = 2000
"""In visible tools."""
SHORTLIST = 128
SIGNS_FOR_WORDS = 60
"""How many differing signs the best match by words makes up for, in getting on the shortlist."""
TRUST = 0.6
"""The share of an estimate that is kept, since the extreme ones are mostly chance."""


class NearestTools:
    """Vectors that are close have mostly the same signs, and the signs take a thirty-second of the memory."""

    def __init__(self, vectors: Floats) -> None:
        self._vectors = vectors
        self._signs = np.ascontiguousarray(_signs_of(vectors).T)

    def closeness(self, queries: Floats, words: WordScores) -> Floats:
        """A row for each query. A visible tool's value depends on no hidden tool."""
        if len(self._vectors) <= EXACT_UP_TO:
            return cosines(queries, self._vectors)
        visible = words.visible
        rows = np.zeros((len(queries), len(visible)), np.float32)
        if np.count_nonzero(visible) <= EXACT_UP_TO:
            rows[:, visible] = cosines(queries, self._vectors[visible])
            return rows
        for row, query, by_words in zip(rows, queries, words.steps, strict=True):
            if query.any():
                self._fill(row, query, by_words, visible)
        return rows

    def _fill(self, row: Floats, query: Floats, by_words: Floats, visible: Mask) -> None:
        """Exactly for the tools that could be hits, and by an estimate from the signs for the rest."""
        # Bytes add up fastest. If all 256 signs differ they overflow to 0, and that tool is then measured exactly.
        counts = (np.bitwise_count(tools ^ own) for tools, own in zip(self._signs, _signs_of(query), strict=True))
        differing = reduce(iadd, counts).astype(np.float32)
        np.multiply(differing, -2 * TRUST / len(query), out=row)
        row += TRUST
        distance = by_words * -SIGNS_FOR_WORDS
        distance += differing
        distance[~visible] = np.inf
        shortlist = (distance <= np.partition(distance, SHORTLIST)[SHORTLIST]).nonzero()[0]
        row[shortlist] = np.vecdot(self._vectors.take(shortlist, axis=0), query)


def _signs_of(vectors: Floats) -> NDArray[np.uint64]:
    return np.packbits(vectors > 0, axis=-1).view(np.uint64)
