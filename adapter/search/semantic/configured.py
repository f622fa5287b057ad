"""Vectors from the project's own model, which may be slow or away: built in the background, asked with a limit."""

import asyncio
import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from cachetools import LRUCache

from adapter.search.documents import ToolText
from adapter.search.lexical import Floats
from adapter.search.semantic.vector_cache import VectorCache
from adapter.search.semantic.vectors import Model, ModelError, cosines, unit
from adapter.search.synonyms import Glossary
from adapter.search.text import normalise
from adapter.search.wording import UNRELATED_SENTENCES

BATCH, BATCH_TIMEOUT = 10, 30.0
"""Some providers take no more than ten texts at once."""
PAUSE = 30.0
"""Seconds for which a model that failed is left alone."""
REMEMBERED_QUERIES = 1024
MAX_TEXT = 500

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class _Built:
    tools: Floats
    unrelated: float
    """The model's usual cosine for texts that have nothing in common."""
    reads_chinese: bool


class ConfiguredVectors:
    def __init__(
        self, model: Model, documents: Sequence[ToolText], glossary: Glossary, cache_dir: Path, timeout: float
    ) -> None:
        self.problem = "the vectors are being built"
        self._model = model
        self._texts = [_text_of(document) for document in documents]
        self._glossary = glossary
        self._cache_dir = cache_dir
        self._timeout = timeout
        self._built: _Built | None = None
        self._builder: asyncio.Task[None] | None = None
        self._tried = asyncio.Event()
        self._paused_until = 0.0
        self._queries: LRUCache[str, Floats] = LRUCache(REMEMBERED_QUERIES)

    async def start(self) -> None:
        self._builder = asyncio.create_task(self._keep_building())

    async def settle(self) -> None:
        await self._tried.wait()

    async def compare(self, texts: Sequence[str]) -> Floats | None:
        if not (built := self._built) or time.monotonic() < self._paused_until:
            return None
        try:
            queries = await self._embed_query([self._readable(text, built.reads_chinese) for text in texts], built)
        except ModelError as error:
            self._fail(error)
            self._paused_until = time.monotonic() + PAUSE
            return None
        return (cosines(queries, built.tools) - built.unrelated) / max(1 - built.unrelated, 1e-6)

    async def close(self) -> None:
        if self._builder:
            self._builder.cancel()
            await asyncio.wait([self._builder])
        await self._model.close()

    async def _embed_query(self, texts: Sequence[str], built: _Built) -> Floats:
        known = {text: self._queries[text] for text in texts if text in self._queries}
        if missing := [text for text in dict.fromkeys(texts) if text not in known]:
            if self._paused_until:  # After a failure one query tries the model, and the others do not wait for it.
                self._paused_until = time.monotonic() + self._timeout
            known.update(zip(missing, await self._embed(missing, self._timeout, built.tools.shape[1]), strict=True))
            self._queries.update(known)
            self._paused_until = 0.0
        return np.stack([known[text] for text in texts])

    async def _keep_building(self) -> None:
        while not self._built:
            try:
                self._built = await self._build()
            except ModelError as error:
                self._fail(error)
            finally:
                self._tried.set()
            if not self._built:
                await asyncio.sleep(PAUSE)

    async def _build(self) -> _Built:
        identity = await self._model.load()
        english = await self._embed([pair[0] for pair in UNRELATED_SENTENCES], BATCH_TIMEOUT)
        size = english.shape[1]
        chinese = await self._embed([pair[1] for pair in UNRELATED_SENTENCES], BATCH_TIMEOUT, size)
        # Models differ widely in how they score unrelated texts, so that is measured.
        unrelated = float(cosines(english, english)[~np.eye(len(english), dtype=bool)].mean())
        reads_chinese = bool((cosines(chinese, english).argmax(axis=1) == np.arange(len(english))).all())
        texts = [self._readable(text, reads_chinese) for text in self._texts]
        vectors = await self._embed_tools(list(dict.fromkeys(texts)), identity, size)
        tools = np.array([vectors[text] for text in texts], dtype=np.float32).reshape(-1, size)
        return _Built(tools, unrelated, reads_chinese)

    async def _embed_tools(self, texts: list[str], identity: str, size: int) -> dict[str, Floats]:
        cache = VectorCache(self._cache_dir, identity, size)
        vectors = await asyncio.to_thread(cache.read, texts)
        missing = [text for text in texts if text not in vectors]
        for start in range(0, len(missing), BATCH):
            batch = missing[start : start + BATCH]
            fresh = dict(zip(batch, await self._embed(batch, BATCH_TIMEOUT, size), strict=True))
            await asyncio.to_thread(cache.write, fresh)
            vectors |= fresh
        return vectors

    async def _embed(self, texts: Sequence[str], timeout: float, size: int | None = None) -> Floats:
        try:
            async with asyncio.timeout(timeout):
                rows = await self._model.embed(texts)
        except TimeoutError:
            raise ModelError(f"the model gave no answer within {timeout:g}s") from None
        if rows.ndim != 2 or len(rows) != len(texts) or not rows.size or not np.isfinite(rows).all():
            raise ModelError("the model did not give one vector of numbers for each text")
        if size not in (None, rows.shape[1]):
            raise ModelError(f"the model's vectors changed from {size} to {rows.shape[1]} dimensions")
        return unit(rows)

    def _readable(self, text: str, reads_chinese: bool) -> str:
        """Never empty, which endpoints refuse."""
        return ("" if reads_chinese else self._glossary.in_english(text).strip()) or text or "?"

    def _fail(self, error: ModelError) -> None:
        self.problem = str(error)
        logger.warning("search is lexical: %s", error)


def _text_of(document: ToolText) -> str:
    fields = (document.name, document.title, document.keywords, document.examples, document.description)
    return normalise(". ".join(filter(None, (" ".join(field.split()).strip(".。 ") for field in fields))))[:MAX_TEXT]
