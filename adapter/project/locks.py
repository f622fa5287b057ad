"""Writes a project's locks, and refuses a project that differs from them."""

from collections.abc import Mapping

from adapter.model.diagnostic import CommandError, Diagnostic, Location, ProjectError
from adapter.model.route import LockDigests
from adapter.project.files import write_atomically
from adapter.project.load import Project
from adapter.project.stored import locked_routes, stored_lock
from adapter.review.lock.digests import digests_of
from adapter.review.lock.file import Lock, lock_file, stated
from adapter.review.lock.freshness import staleness
from adapter.review.lock.write import compile_locks


def compiled_locks(project: Project) -> dict[str, Lock]:
    rules = {route: stated(lock.head_content, "rules") or 0 for route, lock in project.foreign.items()}
    return compile_locks(project.settings.value, project.routes, rules, project.risk_marks)


def write_locks(project: Project) -> list[str]:
    """Returns the files that changed. The lock of a route that is gone is removed."""
    locks = compiled_locks(project)
    stale = {route: problem for route, lock in locks.items() if (problem := _problem(project, lock))}
    if newer := [problem for problem in stale.values() if problem.code == "newer-lock"]:
        raise ProjectError(newer)
    orphans = _orphans(project)
    try:
        for route in stale:
            write_atomically(project.root / lock_file(route), locks[route].content)
        for route in orphans:
            (project.root / lock_file(route)).unlink()
    except OSError as error:
        raise CommandError(f"{lock_file(route)} cannot be written: {error.strerror}") from None
    return [lock_file(route) for route in sorted([*stale, *orphans])]


def verify_locks(project: Project) -> Mapping[str, LockDigests]:
    locks = compiled_locks(project)
    if problems := lock_problems(project, locks):
        raise ProjectError(problem for found in problems.values() for problem in found)
    return digests_of(project.routes, locks, project.foreign)


def lock_problems(project: Project, locks: Mapping[str, Lock]) -> dict[str, list[Diagnostic]]:
    """By route, for those that have any."""
    problems = {route: [_orphan(route)] for route in _orphans(project)}
    edits = [diagnostic for diagnostic in project.diagnostics if diagnostic.code == "edited-lock"]
    for route, lock in locks.items():
        if problem := _problem(project, lock):
            problems[route] = [problem, *(edit for edit in edits if edit.location.file == lock_file(route))]
    return problems


def _problem(project: Project, lock: Lock) -> Diagnostic | None:
    try:
        return staleness(lock, stored_lock(project.root, lock.route))
    except ProjectError as error:
        return error.diagnostics[0]


def _orphans(project: Project) -> list[str]:
    return [route for route in locked_routes(project.root) if route not in project.routes]


def _orphan(route: str) -> Diagnostic:
    message = f'this is the lock of route "{route}", and there is no routes/{route}.yaml'
    return Diagnostic(Location(lock_file(route)), "orphan-lock", message, "run `adapter lock` to remove it")
