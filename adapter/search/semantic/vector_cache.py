"""Vectors on disk, by model and text, so that a restart embeds only what changed."""

import hashlib
import logging
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from adapter.search.lexical import Floats

FILE = "vectors-v1.db"
"""The format's version is in the name, so that two releases can share a folder."""

logger = logging.getLogger(__name__)


class VectorCache:
    """A cache that cannot be used costs time only. Its methods block."""

    def __init__(self, folder: Path, model: str, dimensions: int) -> None:
        self._path = folder / FILE
        self._model = f"{model}\0{dimensions}\0"
        self._size = 4 * dimensions
        self._warned = False

    def read(self, texts: Sequence[str]) -> dict[str, Floats]:
        found = {}
        with self._forgiving(), closing(self._connect()) as database:
            for text in texts:
                row = database.execute("SELECT vector FROM vectors WHERE key = ?", [self._key(text)]).fetchone()
                if row and len(row[0]) == self._size:
                    found[text] = np.frombuffer(row[0], dtype="<f4")
        return found

    def write(self, vectors: Mapping[str, Floats]) -> None:
        rows = [(self._key(text), vector.astype("<f4").tobytes()) for text, vector in vectors.items()]
        with self._forgiving(), closing(self._connect()) as database, database:
            database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)

    def _key(self, text: str) -> bytes:
        return hashlib.sha256((self._model + text).encode()).digest()

    def _connect(self) -> sqlite3.Connection:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        database = sqlite3.connect(self._path)
        database.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB NOT NULL)")
        return database

    @contextmanager
    def _forgiving(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            if not self._warned:
                logger.warning("vectors are not cached: %s: %s", self._path, error)
            self._warned = True
