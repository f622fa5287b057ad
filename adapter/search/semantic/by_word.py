"""The closeness of a query to each tool, without reading every tool's vector for every query.

A static model's vector for a text is the sum of its words' vectors. So its products with the tools are the sum of its
words' products, and those are kept, as an index keeps the tools that have a word.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache

from adapter.search.lexical import Floats
from adapter.search.semantic.vectors import cosines, unit

KEPT_WORDS = 1024
MOST_WORDS = 16
"""A query with more is compared as a whole, so that none costs more than this many passes over the tools."""


class _Word(NamedTuple):
    vector: Floats
    products: Floats
    """With each tool."""


class ClosenessByWord:
    def __init__(self, tools: Floats, sum_tokens: Callable[[Sequence[str]], Floats]) -> None:
        self._tools, self._sum_tokens = tools, sum_tokens
        self._kept: LRUCache[str, _Word] = LRUCache(KEPT_WORDS)

    def closeness(self, texts: Sequence[Sequence[str]]) -> Floats:
        """A row for each list of words. No value depends on another tool, or on which words were kept."""
        distinct = dict.fromkeys(word for text in texts for word in text)
        if len(distinct) > MOST_WORDS:
            return cosines(unit(self._sum_tokens([" ".join(text) for text in texts])), self._tools)
        words = self._look_up(list(distinct))
        rows = np.zeros((len(texts), len(self._tools)), np.float32)
        for row, text in zip(rows, texts, strict=True):
            vector = np.zeros(self._tools.shape[1], np.float32)
            for word in text:
                vector += words[word].vector
                row += words[word].products
            row /= max(float(np.vecdot(vector, vector)) ** 0.5, 1e-9)
        return rows

    def _look_up(self, words: list[str]) -> dict[str, _Word]:
        found = {word: kept for word in words if (kept := self._kept.get(word))}
        if new := [word for word in words if word not in found]:
            vectors = self._sum_tokens(new)
            for word, vector, products in zip(new, vectors, cosines(vectors, self._tools), strict=True):
                # Copies, or one word that stays would keep the memory of all that came with it.
                found[word] = self._kept[word] = _Word(vector.copy(), products.copy())
        return found
