"""adapter stats"""

import time
from collections.abc import Iterator
from dataclasses import asdict

from adapter.cli.shared.database import format_time, open_database, parse_time
from adapter.cli.shared.output import UsageError, note, open_project, print_json, progress, route_named, say
from adapter.model.values import JsonObject
from adapter.search.insight.findings import context_cost, findings, never_used
from adapter.search.insight.usage import Usage
from adapter.store.audit import read_rows


def stats(*routes: str, since: str = "30d", until: str | None = None, json: bool = False) -> None:
    """Say, from the audit trail, how well each route serves its models, and what to change.

    Parameters
    ----------
    routes
        The routes to report on. The default is all.
    since
        An age such as 2h, or a date or time such as 2026-03-01T09:30 (UTC unless it has an offset).
    until
        Likewise; rows from this moment on are left out.
    json
        Print JSON.
    """
    start = parse_time("--since", since)
    end = time.time() if until is None else parse_time("--until", until)
    if start >= end:
        raise UsageError("--since must be earlier than --until, and than now")
    project = open_project()
    usages = {name: Usage(route_named(project.routes, name)) for name in routes or project.routes}
    with open_database() as database, progress() as update:
        for row in read_rows(database, since=start, until=end, route=routes[0] if len(routes) == 1 else None):
            if row.route in usages:
                usages[row.route].add(row)
            update("Reading the audit trail")
    reports = [_report(usage, end) for usage in usages.values()]
    if json:
        print_json({"since": format_time(start, "seconds"), "until": format_time(end, "seconds"), "routes": reports})
    elif reports:
        say("\n\n".join("\n".join(_lines(report, since)) for report in reports))
    else:
        note("There are no routes: add one with `adapter route add`.")


def _report(usage: Usage, end: float) -> JsonObject:
    usage.finish(end)
    cost = context_cost(usage)
    return {
        "route": usage.route.name,
        "searches": usage.searches,
        "calls": usage.calls,
        "searches_per_call": round(usage.searches / usage.calls, 2) if usage.calls else None,
        "context_bytes": asdict(cost),
        "after_search": {"among_hits": usage.found.total(), "missed": usage.missed.total()},
        "led_nowhere": {"no_hits": usage.empty, "no_call": usage.abandoned},
        "errors": {kind: tools.total() for kind, tools in usage.errors.items()},
        "tools": len(usage.route.tools),
        "never_used": never_used(usage),
        "locks": [{"lock": lock, "first_seen": format_time(at, "seconds")} for lock, at in usage.locks.items()],
        "surface_changes": usage.surface_changes,
        "findings": [asdict(finding) for finding in findings(usage, cost)],
    }


def _lines(report: JsonObject, since: str) -> Iterator[str]:
    if not report["searches"] and not report["calls"]:
        yield f"{report['route']}: no searches or calls (--since {since})"
        return
    yield report["route"]
    yield from (f"  {label:<15}{text}" for label, text in _figures(report))
    for finding in report["findings"]:
        # A caller's words stay on one line, so that they cannot pass for a finding.
        yield f"\n  {finding['code']}: {' '.join(finding['message'].split())}\n    {finding['fix']}"


def _figures(report: JsonObject) -> Iterator[tuple[str, str]]:
    cost = {name: f"{size / 1024:.1f} KB" for name, size in report["context_bytes"].items()}
    ratio = f" ({report['searches_per_call']:g} a call)" if report["calls"] else ""
    yield "use", f"calls {report['calls']}, searches {report['searches']}{ratio}"
    per_search = f" + {cost['per_search']} a search" if report["searches"] else ""
    yield "context", f"{cost['tool_list']} tool list{per_search}, against {cost['everything']} to list everything"
    found = report["after_search"]["among_hits"]
    if total := found + report["after_search"]["missed"]:
        yield "among the hits", f"{found / total:.0%} of the tools called after a search ({found} of {total})"
    nowhere = report["led_nowhere"]
    yield "led nowhere", f"{nowhere['no_hits']} with no hits, {nowhere['no_call']} with no hit called"
    yield "errors", ", ".join(f"{kind.replace('_', ' ')} {count}" for kind, count in report["errors"].items())
    yield "never used", f"{len(report['never_used'])} of {report['tools']} tools"
    changes = [lock["first_seen"] for lock in report["locks"][1:]]
    latest = f" (the latest at {changes[-1]})" if changes else ""
    yield "surface", f"lock changes {len(changes)}{latest}, changes for a caller {report['surface_changes']}"
