"""adapter check"""

from collections.abc import Iterator
from pathlib import Path

from adapter.cli.shared.output import open_project, print_diagnostics, say
from adapter.config.settings import SETTINGS_FILE
from adapter.model.diagnostic import CommandError, Location, ProjectError
from adapter.policy.route import Route
from adapter.policy.route_tests import run_tests, uncovered_grants
from adapter.policy.rules.audience import describe
from adapter.project.locks import compiled_locks, lock_problems
from adapter.project.queries import query_files, read_queries
from adapter.review.lock.file import lock_file
from adapter.review.lock.yaml_writer import visible
from adapter.review.output.junit import Case, as_junit

_VALID = "the files are valid"
_FRESH = "the lock is fresh"


def check(*, junit: Path | None = None) -> int:
    """Validate the project, verify its locks and run the route tests, offline and with no secrets.

    Parameters
    ----------
    junit
        Also write the results to this file, as JUnit XML.
    """
    try:
        project = open_project()
    except ProjectError as error:
        _write(junit, [Case("project", _VALID, error.diagnostics[0].location, error.diagnostics)])
        raise
    problems = lock_problems(project, compiled_locks(project))
    # The queries are only read, since running them needs the search model.
    _, mistakes = read_queries(project, query_files(project))
    cases = [Case("project", _VALID, Location(SETTINGS_FILE), tuple(mistakes))]
    for name in sorted(project.routes.keys() | problems.keys()):
        lock = Case(f"routes.{name}", _FRESH, Location(lock_file(name)), problems.get(name, ()))
        cases.append(lock)
        if route := project.routes.get(name):
            tests = list(_tests(route))
            cases += tests
            _summarise(route, lock, tests)
    failures = [failure for case in cases for failure in case.failures]
    print_diagnostics(failures)
    _write(junit, cases)
    return int(bool(failures))


def _tests(route: Route) -> Iterator[Case]:
    suite = f"routes.{route.name}"
    for result in run_tests(route):
        yield Case(suite, result.test.name, result.test.location, result.failures)
    for grant in uncovered_grants(route):
        yield Case(suite, f"no test covers the grant to {describe(grant.to)}", grant.location, skipped=True)


def _summarise(route: Route, lock: Case, tests: list[Case]) -> None:
    run = [case for case in tests if not case.skipped]
    passed = sum(not case.failures for case in run)
    verdict = "FAILED" if lock.failures or passed < len(run) else "ok"
    tools = f"{len(route.tools):,} tool{'s' * (len(route.tools) != 1)}"
    tested = f"{passed} of {len(run)} tests passed" if run else "no tests"
    say(f"{verdict:<6} {route.name}: {tools}, lock {'not fresh' if lock.failures else 'fresh'}, {tested}")
    for case in tests:
        if case.skipped:
            say(f"       {case.location}: {visible(case.name)}")


def _write(file: Path | None, cases: list[Case]) -> None:
    if file is None:
        return
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(as_junit(cases))
    except OSError as error:
        raise CommandError(f"{file} cannot be written: {error.strerror}") from None
