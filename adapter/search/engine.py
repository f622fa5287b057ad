"""One search engine for every route and caller."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from adapter.config.fields import parse_period
from adapter.config.search import Search
from adapter.model.capability import Capability
from adapter.policy.route import Surface
from adapter.search.documents import ToolText, document_of
from adapter.search.query import read_query
from adapter.search.ranking import Hit, Ranker
from adapter.search.semantic.vectors import Blend, Model, Vectors
from adapter.search.synonyms import Glossary

__all__ = ["Found", "Hit", "SearchEngine"]


@dataclass(frozen=True, slots=True)
class Found:
    hits: Sequence[Hit]
    mode: Literal["hybrid", "lexical"]
    overview: bool = False
    """The query asks what there is, so the grouped catalog answers it better than any hit."""


class SearchEngine:
    def __init__(
        self,
        capabilities: Iterable[Capability],
        settings: Search,
        cache_dir: Path,
        root: Path = Path(),
        proxy: str | None = None,
    ) -> None:
        """`settings` and `proxy` have their variables expanded. A model's folder is relative to `root`."""
        by_name = {tool.name: tool for tool in capabilities}
        tools = [by_name[name] for name in sorted(by_name)]
        documents = [document_of(tool) for tool in tools]
        self._glossary = Glossary(settings.glossary)
        self._ranker = Ranker(tools, documents)
        self._vectors = _vectors_for(settings, documents, self._glossary, cache_dir, root, proxy)

    async def start(self) -> None:
        """The built-in model is ready on return. Any other builds in the background; until then search is lexical."""
        if self._vectors:
            await self._vectors.start()

    async def settle(self) -> None:
        """Waits until the vectors are built, or have failed to build."""
        if self._vectors:
            await self._vectors.settle()

    async def close(self) -> None:
        if self._vectors:
            await self._vectors.close()

    @property
    def problem(self) -> str:
        """Why the last lexical search was not hybrid; empty when semantic search is off."""
        return self._vectors.problem if self._vectors else ""

    @property
    def mode(self) -> Literal["hybrid", "lexical"]:
        """What a search would now be, as far as is known without making one."""
        return "hybrid" if self._vectors and not self.problem else "lexical"

    async def search(self, query: str, surface: Surface, limit: int, *, explain: bool = False) -> Found:
        """The answer depends on `surface.tools` alone: the other tools of the index change nothing in it."""
        read = read_query(query, self._glossary)
        closeness = await self._vectors.compare([step.text for step in read.steps]) if self._vectors else None
        mode: Literal["hybrid", "lexical"] = "lexical" if closeness is None else "hybrid"
        if read.overview and surface.tools.keys().isdisjoint(read.names):
            return Found((), mode, overview=True)
        return Found(self._ranker.rank(read, closeness, surface, limit, explain), mode)


def _vectors_for(
    settings: Search, documents: Sequence[ToolText], glossary: Glossary, cache_dir: Path, root: Path, proxy: str | None
) -> Vectors | None:
    """Each kind imports its own libraries, so that a project pays only for the one it uses."""
    semantic = settings.semantic
    if semantic == "off":
        return None
    from adapter.search.semantic.static import StaticVectors

    built_in = StaticVectors(documents, glossary)
    if isinstance(semantic, str):
        return built_in
    from adapter.search.semantic.configured import ConfiguredVectors

    model: Model
    if semantic.url:
        from adapter.net.session import Network
        from adapter.search.semantic.endpoint import EndpointModel

        model = EndpointModel(semantic.url, semantic.model, semantic.api_key, Network().through(proxy))
    else:
        from adapter.search.semantic.onnx_model import OnnxModel

        model = OnnxModel(semantic.model, root)
    return Blend(ConfiguredVectors(model, documents, glossary, cache_dir, parse_period(semantic.timeout)), built_in)
