"""An embeddings endpoint that speaks OpenAI's API."""

from collections.abc import Sequence
from urllib.parse import urlsplit

import aiohttp
import numpy as np
import orjson

from adapter.search.lexical import Floats
from adapter.search.semantic.vectors import ModelError

MAX_RESPONSE_SIZE = 16 << 20


class EndpointModel:
    def __init__(self, url: str, model: str, api_key: str | None) -> None:
        parts = urlsplit(url)
        # Providers document a base URL, such as .../v1, as often as the endpoint itself.
        path = parts.path.rstrip("/").removesuffix("/embeddings") + "/embeddings"
        self._url = parts._replace(path=path).geturl()
        self._model = model
        self._headers = {"Authorization": f"Bearer {api_key.strip()}"} if api_key else {}
        self._session: aiohttp.ClientSession | None = None

    async def load(self) -> str:
        return f"{self._url} {self._model}"

    async def embed(self, texts: Sequence[str]) -> Floats:
        try:
            content = await self._post(texts)
        except (aiohttp.ClientError, ValueError) as error:
            # The error's own text may hold the URL or a header, and so a key.
            raise ModelError(f"the embeddings endpoint cannot be reached ({type(error).__name__})") from None
        try:
            items = sorted(orjson.loads(content)["data"], key=lambda item: item.get("index", 0))
            rows = np.array([item["embedding"] for item in items], dtype=np.float32)
        except (ValueError, TypeError, KeyError, AttributeError):
            raise ModelError("the embeddings endpoint's answer is not in OpenAI's form") from None
        return rows

    async def close(self) -> None:
        if self._session:
            await self._session.close()

    async def _post(self, texts: Sequence[str]) -> bytearray:
        self._session = self._session or aiohttp.ClientSession(cookie_jar=aiohttp.DummyCookieJar())
        body = {"model": self._model, "input": list(texts)}
        async with self._session.post(self._url, json=body, headers=self._headers, allow_redirects=False) as response:
            if response.status != 200:
                raise ModelError(f"the embeddings endpoint answered with status {response.status}")
            content = bytearray()
            async for chunk in response.content.iter_any():
                content += chunk
                if len(content) > MAX_RESPONSE_SIZE:
                    raise ModelError(f"the embeddings endpoint's answer is over {MAX_RESPONSE_SIZE >> 20} MB")
            return content
