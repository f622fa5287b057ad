"""adapter diff"""

from pathlib import Path
from typing import Literal

from adapter.cli.shared.output import note, print_diagnostics, progress, say
from adapter.model.diagnostic import Diagnostic
from adapter.project.git import read_revision
from adapter.project.load import load_project
from adapter.project.locks import compiled_locks, lock_problems
from adapter.review.diff.change import Change
from adapter.review.diff.routes import diff_locks
from adapter.review.lock.file import Lock, LockEntry, reading, split_lock
from adapter.review.output import changes as formats


def diff(
    *,
    base: str = "HEAD",
    format: Literal["text", "markdown", "json", "github"] = "text",
    fail_on: Literal["widens"] | None = None,
) -> int:
    """Say how exposure changed between the locks at a git revision and the files as they are now.

    Parameters
    ----------
    base
        The revision to compare with.
    format
        Markdown fits a pull-request comment; github adds workflow annotations to the text.
    fail_on
        Exit with 1 unless every change narrows.
    """
    revision = read_revision(Path.cwd(), base)
    locks, problems = _working_locks()
    changes = _changes(revision.locks, locks, base)
    if format == "github":
        say(formats.as_annotations(changes, base, locks, revision.folder))
    elif format == "json":
        say(formats.as_json(changes))
    else:
        say(formats.as_markdown(changes, base) if format == "markdown" else formats.as_text(changes, base))
    print_diagnostics(problem for problem in problems if problem.code != "stale-lock")
    if stale := [problem.location.file for problem in problems if problem.code == "stale-lock"]:
        locks_named = ", ".join(stale) if len(stale) <= 3 else f"{len(stale)} of its locks"
        note(f"The project differs from {locks_named}; run `adapter lock` before you commit.")
    return int(fail_on is not None and any(change.direction != "narrows" for change in changes))


def _working_locks() -> tuple[dict[str, Lock], list[Diagnostic]]:
    """What would be served or, where that is nothing, what `adapter lock` would write."""
    with progress() as update:
        project = load_project(Path.cwd(), progress=update)
        locks = compiled_locks(project)
        problems = [problem for found in lock_problems(project, locks).values() for problem in found]
        if problems and project.foreign:
            locks = compiled_locks(load_project(Path.cwd(), relock=True, progress=update))
    return locks, problems


def _changes(contents: dict[str, bytes], locks: dict[str, Lock], base: str) -> list[Change]:
    old, known = {}, dict[bytes, LockEntry]()
    for route, content in contents.items():
        with reading(route, base):
            unchanged = route in locks and locks[route].content == content
            old[route] = locks[route] if unchanged else split_lock(route, content, known)
    return diff_locks(old, locks, base)
