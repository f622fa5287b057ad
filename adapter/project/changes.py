"""How a project's exposure changed since a git revision."""

from dataclasses import dataclass
from pathlib import Path

from adapter.model.diagnostic import Diagnostic, ProjectError
from adapter.project.git import read_revision
from adapter.project.load import load_project
from adapter.project.locks import compiled_locks, lock_problems
from adapter.project.sources import OnProgress
from adapter.review.diff.change import Change
from adapter.review.diff.routes import diff_locks
from adapter.review.lock.file import Lock, SharedEntries, reading, split_lock


@dataclass(frozen=True, slots=True)
class ChangesSince:
    changes: list[Change]
    locks: dict[str, Lock]
    """Those of the files as they are now, by route."""
    folder: str
    """The project's, from the top of the repository."""
    stale: list[str]
    """The lock files that the project differs from."""
    problems: list[Diagnostic]
    """Whatever else is wrong with its lock files."""

    @property
    def only_narrow(self) -> bool:
        return all(change.direction == "narrows" for change in self.changes)


def changes_since(root: Path, base: str, progress: OnProgress = None) -> ChangesSince:
    revision = read_revision(root, base)
    locks, problems = _working_locks(root, progress)
    old, known = {}, SharedEntries()
    for route, content in revision.locks.items():
        with reading(route, base):
            unchanged = route in locks and locks[route].content == content
            old[route] = locks[route] if unchanged else split_lock(route, content, known)
    stale = [problem.location.file for problem in problems if problem.code == "stale-lock"]
    others = [problem for problem in problems if problem.code != "stale-lock"]
    return ChangesSince(diff_locks(old, locks, base), locks, revision.folder, stale, others)


def _working_locks(root: Path, progress: OnProgress) -> tuple[dict[str, Lock], list[Diagnostic]]:
    """What would be served or, where that is nothing, what `adapter lock` would write."""
    try:
        project = load_project(root, progress=progress)
    except ProjectError as error:
        if not any(diagnostic.code == "other-rules" for diagnostic in error.diagnostics):
            raise
        # It may name what its specs have gained since it was locked.
        project = load_project(root, relock=True, progress=progress)
    locks = compiled_locks(project)
    problems = [problem for found in lock_problems(project, locks).values() for problem in found]
    if problems and project.foreign:
        locks = compiled_locks(load_project(root, relock=True, progress=progress))
    return locks, problems
