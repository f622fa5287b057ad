import asyncio
import threading
import zlib

import pytest

from adapter.config.search import Search
from adapter.config.variables import EXPANDED
from adapter.search.engine import SearchEngine
from adapter.search.semantic import configured
from adapter.search.semantic.vector_cache import FILE
from tests.support.loopback import Answer, Api, unused_port

pytestmark = pytest.mark.anyio

KEY = "key-of-the-endpoint"


def vector(text):
    """A bag of words, in which "zorp" means a refund."""
    counts = [0.0] * 512
    for word in text.lower().replace("zorp", "refund").split():
        counts[zlib.crc32(word.strip(".").encode()) % 512] += 1
    return counts


def embeddings(request):
    data = [{"index": index, "embedding": vector(text)} for index, text in enumerate(request.json["input"])]
    return Answer({"data": data[::-1]})


@pytest.fixture
def endpoint():
    with Api() as api:
        api.respond = embeddings
        yield api


@pytest.fixture
def surface(tools_of, surface_with):
    return surface_with(tools_of({"POST /r": ("refund", "Refund"), "GET /o": ("order_list", "List orders")}))


@pytest.fixture
async def start(endpoint, surface, tmp_path):
    engines = []

    async def start(settle=True, **changes):
        semantic = {"url": f"{endpoint.url}/v1", "model": "small", "api_key": KEY, "timeout": "10s"} | changes
        settings = Search.model_validate({"semantic": {k: v for k, v in semantic.items() if v}}, context=EXPANDED)
        engines.append(engine := SearchEngine(surface.tools.values(), settings, tmp_path, tmp_path))
        await engine.start()
        if settle:
            await engine.settle()
        return engine

    yield start
    for engine in engines:
        await engine.close()


async def search(engine, surface, query):
    found = await engine.search(query, surface, 8)
    return found.mode, [hit.capability.name for hit in found.hits]


def texts_sent(endpoint):
    return [text for request in endpoint.requests for text in request.json["input"]]


@pytest.mark.parametrize("path", ["/v1", "/v1/", "/v1/embeddings"])
async def test_an_endpoint_finds_by_meaning(start, endpoint, surface, path):
    engine = await start(url=endpoint.url + path)
    assert await search(engine, surface, "zorp") == ("hybrid", ["refund"])
    assert await search(engine, surface, "wibble") == ("hybrid", [])
    last = endpoint.requests[-1]
    assert (last.path, last.headers["authorization"]) == ("/v1/embeddings", f"Bearer {KEY}")
    assert last.json == {"model": "small", "input": ["wibble"]}


async def test_a_model_that_scores_everything_high_still_matches_nothing(start, endpoint, surface):
    endpoint.respond = lambda request: Answer({"data": [{"embedding": [*vector(t), 9]} for t in request.json["input"]]})
    assert await search(await start(), surface, "wibble wobble wubble wabble webble") == ("hybrid", [])


async def test_vectors_are_cached_by_model_and_text(start, endpoint):
    await start()
    assert "refund. Refund" in texts_sent(endpoint)
    endpoint.requests.clear()
    await start()
    assert "refund. Refund" not in texts_sent(endpoint)
    await start(model="large")
    assert "refund. Refund" in texts_sent(endpoint)


async def test_a_damaged_cache_costs_only_time(start, surface, tmp_path, caplog):
    (tmp_path / FILE).write_bytes(b"not a database" * 100)
    assert await search(await start(), surface, "zorp") == ("hybrid", ["refund"])
    assert "vectors are not cached" in caplog.text


async def test_search_is_lexical_while_the_vectors_build(start, endpoint, surface):
    release = threading.Event()
    endpoint.respond = lambda request: release.wait(30) and embeddings(request)
    engine = await start(settle=False)
    assert await search(engine, surface, "orders") == ("lexical", ["order_list"])
    release.set()
    await engine.settle()
    assert await search(engine, surface, "orders") == ("hybrid", ["order_list"])


@pytest.mark.parametrize(
    ("answer", "problem"),
    [
        (None, "cannot be reached"),
        (Answer({}, 401), "status 401"),
        (Answer({}, 307, {"location": "/v1/elsewhere"}), "status 307"),
        (Answer(b"<html>"), "not in OpenAI's form"),
        (Answer({"data": [{"embedding": "text"}]}), "not in OpenAI's form"),
        (Answer({"data": []}), "one vector of numbers"),
        (Answer({"data": [{"embedding": [None] * 512}]}), "one vector of numbers"),
        (Answer({"data": [{"embedding": [1, 2]}]}), "from 512 to 2 dimensions"),
    ],
)
async def test_a_broken_endpoint_gives_lexical_results_and_is_left_alone(
    start, endpoint, surface, caplog, answer, problem
):
    engine = await start()
    endpoint.respond = lambda _: answer
    assert await search(engine, surface, "orders") == ("lexical", ["order_list"])
    asked = len(endpoint.requests)
    assert await search(engine, surface, "list") == ("lexical", ["order_list"])
    assert len(endpoint.requests) == asked
    assert problem in engine.problem and problem in caplog.text and KEY not in caplog.text


async def test_a_slow_endpoint_costs_a_bounded_wait(start, endpoint, surface):
    engine = await start(timeout="50ms")
    release = threading.Event()
    endpoint.respond = lambda request: release.wait(30) and embeddings(request)
    assert await search(engine, surface, "orders") == ("lexical", ["order_list"])
    assert engine.problem == "the model gave no answer within 0.05s"
    release.set()


async def test_search_is_hybrid_again_once_the_endpoint_recovers(start, endpoint, surface, monkeypatch):
    monkeypatch.setattr(configured, "PAUSE", 0.01)
    endpoint.respond = lambda _: Answer({}, 503)
    engine = await start()
    for query in ("zorp", "zorp zorp"):  # It fails first during the build, and then for a query.
        endpoint.respond = lambda _: Answer({}, 503)
        assert await search(engine, surface, query) == ("lexical", [])
        endpoint.respond = embeddings
        async with asyncio.timeout(20):
            while await search(engine, surface, query) != ("hybrid", ["refund"]):  # noqa: ASYNC110
                await asyncio.sleep(0.01)


async def test_an_endpoint_that_is_down_does_not_stop_the_start(start, surface):
    engine = await start(url=f"http://127.0.0.1:{unused_port()}")
    assert await search(engine, surface, "orders") == ("lexical", ["order_list"])


@pytest.mark.parametrize(
    ("folder", "problem"), [("./absent", "neither a folder nor a hub name"), (".", "no tokenizer")]
)
async def test_a_folder_without_a_model_is_named(start, surface, folder, problem):
    pytest.importorskip("onnxruntime")
    engine = await start(model=folder, url=None, api_key=None)
    assert await search(engine, surface, "orders") == ("lexical", ["order_list"])
    assert problem in engine.problem


@pytest.mark.outside
async def test_an_onnx_model_from_the_hub_finds_by_meaning(start, surface):
    engine = await start(model="Xenova/all-MiniLM-L6-v2", url=None, api_key=None)
    assert await search(engine, surface, "chargeback") == ("hybrid", ["refund"]), engine.problem
    assert await search(engine, surface, "退款") == ("hybrid", ["refund"])
    assert await search(engine, surface, "photosynthesis in ferns") == ("hybrid", [])
