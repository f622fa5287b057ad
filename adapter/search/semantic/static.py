"""The built-in model: WordLlama's token vectors, averaged. It needs no download and no runtime."""

import asyncio
import json
import logging
import mmap
import sys
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from adapter.search.documents import ToolText
from adapter.search.lexical import Floats
from adapter.search.semantic.by_word import ClosenessByWord
from adapter.search.semantic.vectors import ModelError, unit
from adapter.search.synonyms import Glossary
from adapter.search.text import content_words

FIELDS = {"title": 1.0, "name": 0.7, "description": 0.6, "changes": 0.4, "place": 0.3, "keywords": 0.7, "examples": 0.7}

logger = logging.getLogger(__name__)


class StaticModel:
    def __init__(self) -> None:
        # Importing the package would load its compiled algorithms, and its own loader tries to download.
        if not (spec := find_spec("wordllama")) or not spec.origin:
            raise ModelError("the package wordllama is not installed")
        folder = Path(spec.origin).parent
        try:
            tokenizer = Tokenizer.from_file(str(folder / "tokenizers/l2_supercat_tokenizer_config.json"))
            self._tokenizer = tokenizer.compile()
            with (folder / "weights/l2_supercat_256.safetensors").open("rb") as file:
                self._weights = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            self._table = _table_in(self._weights)
        except Exception as error:  # The tokenizer has no narrower type.
            raise ModelError(f"the files of the package wordllama cannot be read: {error}") from error
        self._pieces = lru_cache(4096)(lambda word: len(self._tokenizer.encode(word, add_special_tokens=False).ids))

    def embed(self, texts: Sequence[str]) -> Floats:
        return unit(self.sum_tokens(texts))

    def sum_tokens(self, texts: Sequence[str]) -> Floats:
        rows = np.zeros((len(texts), self._table.shape[1]), dtype=np.float32)
        for row, text in zip(rows, texts, strict=True):
            if text:
                tokens = self._tokenizer.encode(text, add_special_tokens=False).ids
                self._table.take(tokens, axis=0).astype(np.float32).sum(axis=0, out=row)
        return rows

    def knows(self, word: str) -> bool:
        """A word that falls into single letters and pairs is a code or gibberish, and would match others by chance."""
        pieces = self._pieces(word)
        return pieces < 3 or len(word) >= 2 * pieces or not word.isascii()

    def unload_rows(self) -> None:
        """A catalog reads rows all over the table, and queries read few of them again."""
        if sys.platform != "win32":
            self._weights.madvise(mmap.MADV_DONTNEED)


def _table_in(safetensors: mmap.mmap) -> NDArray[np.float16]:
    """In place, so that workers share it. The format's own library would copy it."""
    start = 8 + int.from_bytes(safetensors[:8], "little")
    tensor = json.loads(safetensors[8:start])["embedding.weight"]
    if tensor["dtype"] != "F16":
        raise ValueError(f"its weights are {tensor['dtype']}, not F16")
    return np.ndarray(tensor["shape"], "<f2", safetensors, start + tensor["data_offsets"][0])


@cache
def _shared_model() -> StaticModel:
    """A reload would otherwise hold two copies."""
    return StaticModel()


class StaticVectors:
    def __init__(self, documents: Sequence[ToolText], glossary: Glossary) -> None:
        self.problem = ""
        self._documents = documents
        self._glossary = glossary
        self._built: tuple[StaticModel, ClosenessByWord] | None = None

    async def start(self) -> None:
        try:
            self._built = await asyncio.to_thread(self._build)
        except ModelError as error:
            self.problem = str(error)
            logger.warning("search is lexical: %s", error)
        self._documents = ()

    async def settle(self) -> None:
        """`start` has done all there is to do."""

    async def compare(self, texts: Sequence[str]) -> Floats | None:
        if not self._built:
            return None
        model, tools = self._built
        return tools.closeness([list(filter(model.knows, self._words(text))) for text in texts])

    async def close(self) -> None:
        self._built = None

    def _build(self) -> tuple[StaticModel, ClosenessByWord]:
        model = _shared_model()
        tools = model.embed([""] * len(self._documents))
        for field, weight in FIELDS.items():
            places: dict[str, int] = {}  # Many tools share a text.
            own = [places.setdefault(getattr(document, field), len(places)) for document in self._documents]
            tools += (weight * model.embed([" ".join(self._words(text)) for text in places]))[own]
        model.unload_rows()
        return model, ClosenessByWord(unit(tools), model.sum_tokens)

    def _words(self, text: str) -> list[str]:
        """The model knows little Chinese, and has other vectors for capitals."""
        return content_words(self._glossary.in_english(text))
