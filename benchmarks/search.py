"""Search: CPU per query as the catalog grows, and recall and reply size on a folder of query sets.

    python -m benchmarks.search
    python -m benchmarks.search --sets FOLDER [--model off|builtin|NAME_OR_FOLDER]

A set is NAME.jsonl or NAME-VARIANT.jsonl beside the spec NAME.json.gz. Each line has a "query", and operations such as
"GET /orders" under "expect" (all are wanted) or "any" (one is enough).
"""

import argparse
import asyncio
import gzip
import json
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean, median

from adapter.catalog.build import SourceInput, build_catalog
from adapter.config.eval_file import QueryEntry
from adapter.config.search import EmbeddingModel, Search
from adapter.gateway.discovery import notes_of, search_reply
from adapter.openapi.read.spec import read_spec
from adapter.policy.route import Surface
from adapter.policy.tool import tools_of
from adapter.search.engine import SearchEngine
from adapter.search.insight.evaluation import Evaluation, QueryOutcome
from benchmarks.generated import AREAS, THINGS, generate_spec

SIZES = (1234, 12_000)
QUERIES: dict[str, Sequence[str]] = {
    "short": ("cancel a hotel booking", "who owns this lead", "open tickets", "new supplier contract", "latest report"),
    "Chinese": ("帮我取消酒店的预订", "这个客户还有哪些订单", "把发票删掉", "新建一个项目任务", "查一下仓库的发货记录"),
    "three steps": ("find the retail customer, list her orders and then change the address of the last shipment",),
}
ROUNDS, REPEATS, LIMIT = 5, 100, 8
# The engine keeps its work on a word, so these queries have three that no other has.
QUERIES["new words"] = [f"{area}{thing} {thing}{area} {thing}{area}s" for area in AREAS for thing in THINGS]


def surface_of_spec(content: bytes) -> Surface:
    catalog = build_catalog([SourceInput("api", read_spec("api.json", lambda _: content))])
    tools = {name: tool for name, tool in tools_of(catalog).items() if tool.enabled}
    return Surface(tools, {}, frozenset(tool.risk for tool in tools.values()))


async def built_engine(surface: Surface, settings: Search) -> SearchEngine:
    engine = SearchEngine(surface.tools.values(), settings, Path(".adapter"))
    await engine.start()
    await engine.settle()
    return engine


async def ms_per_query(engine: SearchEngine, surface: Surface, queries: Sequence[str], salt: int) -> float:
    """No text repeats, so that no cache of queries can answer."""
    before = time.process_time()
    for number in range(REPEATS):
        await engine.search(f"{queries[(salt * REPEATS + number) % len(queries)]} {salt}{number}", surface, LIMIT)
    return (time.process_time() - before) * 1000 / REPEATS


async def measure_cpu(settings: Search) -> None:
    for size in SIZES:
        surface = surface_of_spec(json.dumps(generate_spec(size)).encode())
        before = time.process_time()
        engine = await built_engine(surface, settings)
        figures = [f"index {time.process_time() - before:.2f} s"]
        for kind, queries in QUERIES.items():
            rounds = [await ms_per_query(engine, surface, queries, salt) for salt in range(ROUNDS)]
            figures.append(f"{kind} {median(rounds):.2f} ms")
        print(f"{len(surface.tools):>6} tools, CPU: {', '.join(figures)}")
        await engine.close()


async def outcomes_of(path: Path, settings: Search) -> tuple[list[QueryOutcome], list[int]]:
    """With the bytes of each reply."""
    surface = surface_of_spec(gzip.decompress(path.with_name(f"{path.stem.partition('-')[0]}.json.gz").read_bytes()))
    engine = await built_engine(surface, settings)
    outcomes, sizes = [], []
    for entry in read_set(path):
        found = await engine.search(entry.query, surface, LIMIT)
        if found.mode == "lexical" and engine.problem:
            raise SystemExit(engine.problem)
        outcomes.append(QueryOutcome(entry, tuple(hit.capability.operation.key for hit in found.hits)))
        tools = [surface.tools[hit.capability.name] for hit in found.hits]
        reply = search_reply(tools, surface, found.mode, [notes_of(hit) for hit in found.hits])
        sizes.append(len(reply.content[0]["text"].encode()))
    await engine.close()
    return outcomes, sizes


def read_set(path: Path) -> list[QueryEntry]:
    return [QueryEntry.model_validate_json(line) for line in path.read_bytes().splitlines() if line.strip()]


async def measure_recall(sets: Sequence[Path], settings: Search) -> None:
    """The two halves are there so that one can be tuned on and the other held out."""
    print(f"{f'recall@{LIMIT}':<16}{'all':>8}{'odd':>8}{'even':>8}{'median reply':>16}")
    rows = []
    for path in sets:
        outcomes, sizes = await outcomes_of(path, settings)
        rows.append([Evaluation(part).recall for part in (outcomes, outcomes[::2], outcomes[1::2])])
        print(f"{path.stem:<16}" + "".join(f"{recall:8.1f}" for recall in rows[-1]) + f"{median(sizes):14.0f} B")
    print(f"{'mean':<16}" + "".join(f"{fmean(column):8.1f}" for column in zip(*rows, strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--sets", type=Path, metavar="FOLDER", help="measure recall on these, in place of CPU")
    parser.add_argument("--model", default="builtin", help="off, builtin, or an ONNX model's hub name or folder")
    options = parser.parse_args()
    model = options.model
    settings = Search(semantic=model if model in ("off", "builtin") else EmbeddingModel(model=model))
    if not options.sets:
        asyncio.run(measure_cpu(settings))
    elif sets := sorted(options.sets.glob("*.jsonl")):
        asyncio.run(measure_recall(sets, settings))
    else:
        parser.error(f"{options.sets} has no .jsonl files")


if __name__ == "__main__":
    main()
