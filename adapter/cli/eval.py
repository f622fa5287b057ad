"""adapter eval"""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from adapter.cli.shared.output import UsageError, open_project, print_json, route_named, say
from adapter.cli.shared.searching import open_engine
from adapter.config.eval_file import SUFFIXES, EvalFile
from adapter.config.strict import Parsed
from adapter.model.diagnostic import CommandError, ProjectError
from adapter.model.values import JsonObject
from adapter.policy.route import Route, Surface
from adapter.project.load import Project
from adapter.project.queries import query_files, read_queries
from adapter.search.engine import SearchEngine
from adapter.search.insight.evaluation import Evaluation, QueryOutcome

SHOWN_PAIRS = 10


@dataclass(frozen=True, slots=True)
class _Suite:
    route: Route
    file: Parsed[EvalFile]
    surface: Surface
    limit: int
    threshold: float


def evaluate(*routes: str, threshold: float | None = None, limit: int | None = None, json: bool = False) -> int:
    """Run the queries in routes/NAME.eval.yaml, and fail when search finds too few of their tools.

    Parameters
    ----------
    routes
        The routes to measure. The default is every route that has such a file.
    threshold
        The lowest recall that passes, in percent, in place of each file's own.
    limit
        How many hits count. The default is the route's search_limit.
    json
        Print JSON.
    """
    if threshold is not None and not 0 <= threshold <= 100:
        raise UsageError("--threshold is a percentage from 0 to 100")
    if limit is not None and limit < 1:
        raise UsageError("--limit must be at least 1")
    project = open_project()
    read, mistakes = read_queries(project, _find_files(project, routes))
    if mistakes:
        raise ProjectError(mistakes)
    suites = [
        _Suite(
            each.route,
            each.file,
            each.surface,
            limit or each.route.search_limit,
            each.file.value.threshold if threshold is None else threshold,
        )
        for each in read
    ]
    reports = asyncio.run(_run_all(project, suites))
    if json:
        print_json({"routes": reports})
    else:
        for report in reports:
            _print_report(report)
    return 0 if all(report["passed"] for report in reports) else 1


def _find_files(project: Project, wanted: Sequence[str]) -> list[tuple[str, str]]:
    found = query_files(project)
    lacking = [name for name in wanted if route_named(project.routes, name).name not in dict(found)]
    if lacking or not found:
        raise CommandError(
            f"there are no queries to run: write routes/{lacking[0] if lacking else 'NAME'}{SUFFIXES[0]}, such as\n"
            "  version: 1\n  queries:\n    - {query: where is my parcel, expect: [shipment_get]}"
        )
    return [(name, file) for name, file in found if name in wanted or not wanted]


async def _run_all(project: Project, suites: Sequence[_Suite]) -> list[JsonObject]:
    async with open_engine(project) as engine:
        return [await _run(engine, suite) for suite in suites]


async def _run(engine: SearchEngine, suite: _Suite) -> JsonObject:
    outcomes = []
    for entry in suite.file.value.queries:
        found = await engine.search(entry.query, suite.surface, suite.limit)
        if found.mode == "lexical" and engine.problem:
            raise CommandError(f"the configured search cannot be measured: {engine.problem}")
        outcomes.append(QueryOutcome(entry, tuple(hit.capability.name for hit in found.hits)))
    evaluation = Evaluation(outcomes)
    return {
        "route": suite.route.name,
        "mode": found.mode,
        "queries": len(outcomes),
        "limit": suite.limit,
        "recall": evaluation.recall,
        "first": evaluation.first,
        "threshold": suite.threshold,
        "passed": evaluation.recall >= suite.threshold,
        "misses": [_miss(suite, index, outcome) for index, outcome in enumerate(outcomes) if outcome.recall < 1],
        "confused": [{"expected": pair[0], "got": pair[1], "count": count} for pair, count in evaluation.confusions],
    }


def _miss(suite: _Suite, index: int, outcome: QueryOutcome) -> JsonObject:
    location = suite.file.locate("queries", index)
    place = {"file": location.file, "line": location.line}
    return place | {"query": outcome.entry.query, "missing": outcome.missing, "found": outcome.found}


def _print_report(report: JsonObject) -> None:
    verdict = "ok" if report["passed"] else f"FAILED, under {report['threshold']:g}%"
    say(
        f"{report['route']}: recall@{report['limit']} {report['recall']:.1f}%, first hit right {report['first']:.1f}% "
        f"({report['queries']} queries, {report['mode']}): {verdict}"
    )
    for miss in report["misses"]:
        problem = f"missed {', '.join(miss['missing'])}" if miss["missing"] else "should find nothing"
        say(f'  {miss["file"]}:{miss["line"]}: "{" ".join(miss["query"].split())}" {problem}')
        say(f"    found {', '.join(miss['found']) or 'nothing'}")
    for pair in report["confused"][:SHOWN_PAIRS]:
        say(f"  confused: {pair['got']} came before {pair['expected']} ({pair['count']} of the queries)")
    if report["misses"]:
        say("  Add the users' words to a tool's keywords or examples in policies/, or to search.glossary.")
