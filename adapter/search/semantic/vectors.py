"""What the ranking needs from any embedding model."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from adapter.search.lexical import Floats


class ModelError(Exception):
    """The model cannot be used now. The message is for the operator."""


class Vectors(Protocol):
    @property
    def problem(self) -> str:
        """Why `compare` gives None, when it does."""

    async def start(self) -> None: ...

    async def settle(self) -> None:
        """Waits until the vectors are built, or have failed to build."""

    async def compare(self, texts: Sequence[str]) -> Floats | None:
        """A row for each text and a column for each tool: about 0 when they are unrelated, and 1 when the same."""

    async def close(self) -> None: ...


class Model(Protocol):
    async def load(self) -> str:
        """Returns what identifies the model's vectors in a cache."""

    async def embed(self, texts: Sequence[str]) -> Floats: ...

    async def close(self) -> None: ...


class Blend:
    """A configured model with the built-in one. They make different mistakes, so together they beat either."""

    def __init__(self, configured: Vectors, built_in: Vectors) -> None:
        self._configured, self._built_in = configured, built_in

    @property
    def problem(self) -> str:
        return self._built_in.problem or self._configured.problem

    async def start(self) -> None:
        await self._built_in.start()
        await self._configured.start()

    async def settle(self) -> None:
        await self._configured.settle()

    async def compare(self, texts: Sequence[str]) -> Floats | None:
        if (first := await self._configured.compare(texts)) is None:
            return None
        second = await self._built_in.compare(texts)
        # The root keeps noise as large as one model's, so that either alone can still make a match.
        return None if second is None else (first + second) / np.float32(np.sqrt(2))

    async def close(self) -> None:
        await self._configured.close()
        await self._built_in.close()


def unit(rows: Floats) -> Floats:
    lengths = np.sqrt(np.vecdot(rows, rows))[..., None]
    return np.asarray(rows / np.maximum(lengths, 1e-9), dtype=np.float32)


def cosines(queries: Floats, tools: Floats) -> Floats:
    # A matrix product would wake BLAS's threads, which then spin. Row by row, it never does.
    return np.asarray(np.vecdot(tools[:, None, :], queries).T)
