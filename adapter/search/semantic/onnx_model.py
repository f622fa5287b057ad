"""A sentence-embedding model in ONNX form, from a folder or the Hugging Face hub."""

import asyncio
import hashlib
import json
import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path
from typing import TypeVar

import numpy as np
from tokenizers import Tokenizer, Truncation

from adapter.search.lexical import Floats
from adapter.search.semantic.vectors import ModelError

WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
"""The first that exists is used."""
TOKENIZER, POOLING = "tokenizer.json", "1_Pooling/config.json"
MAX_TOKENS = 128

T = TypeVar("T")


class OnnxModel:
    def __init__(self, name: str, root: Path) -> None:
        self._name = name
        self._folder = root / Path(name).expanduser()
        # One thread, so that the model never takes more than a core from the calls.
        self._thread = ThreadPoolExecutor(1, "embedding")

    async def load(self) -> str:
        if not (find_spec("onnxruntime") and find_spec("huggingface_hub")):
            raise ModelError('an ONNX model needs the extra "onnx": install openapi-mcp-adapter with it')
        self._encoder = await self._run(lambda: _Encoder(self._find))
        return self._encoder.identity

    async def embed(self, texts: Sequence[str]) -> Floats:
        # One at a time: in a batch, a quantised model's vector for a text depends on its neighbours.
        return await self._run(lambda: np.stack([self._encoder.embed(text) for text in texts]))

    async def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)

    async def _run(self, work: Callable[[], T]) -> T:
        try:
            return await asyncio.get_running_loop().run_in_executor(self._thread, work)
        except Exception as error:  # The runtime, the tokenizer and the hub share no narrower type.
            reason = str(error).strip().partition("\n")[0]
            raise ModelError(f'the model "{self._name}" cannot be used: {reason}') from error

    def _find(self, file: str) -> Path | None:
        if self._folder.is_dir():
            return self._folder / file if (self._folder / file).is_file() else None
        if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", self._name):
            raise ModelError("it is neither a folder nor a hub name such as owner/model")
        # The hub keeps its own client: a download follows redirects to a CDN, and is too large to hold in memory.
        from huggingface_hub import hf_hub_download
        from huggingface_hub.errors import EntryNotFoundError

        try:
            return Path(hf_hub_download(self._name, file))
        except EntryNotFoundError:
            return None


class _Encoder:
    def __init__(self, find: Callable[[str], Path | None]) -> None:
        import onnxruntime

        if not (tokenizer := find(TOKENIZER)):
            raise ModelError(f"no {TOKENIZER} was found in a folder or on the hub under that name")
        if not (weights := next(filter(None, map(find, WEIGHTS)), None)):
            raise ModelError(f"it has none of {', '.join(WEIGHTS)}")
        pooling = find(POOLING)
        self._first_token = bool(pooling and json.loads(pooling.read_bytes()).get("pooling_mode_cls_token"))
        self._tokenizer = Tokenizer.from_file(str(tokenizer)).compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
        self._inputs = [each.name for each in self._session.get_inputs()]
        outputs = [each.name for each in self._session.get_outputs()]
        self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
        self.identity = f"{_digest(weights)} {_digest(tokenizer)} {self._first_token}"

    def embed(self, text: str) -> Floats:
        ids = np.array([self._tokenizer.encode(text, padding=None, truncation=Truncation(MAX_TOKENS)).ids], np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        output = self._session.run([self._output], {name: known[name] for name in self._inputs if name in known})[0][0]
        if output.ndim == 2:
            output = output[0] if self._first_token else output.mean(axis=0)
        return np.asarray(output, dtype=np.float32)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
