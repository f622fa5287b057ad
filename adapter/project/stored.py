"""The locks that a project has on disk. Each is read when it is needed, since together they can be very large."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from adapter.model.diagnostic import ProjectError
from adapter.project.files import names_in, read_file
from adapter.review.lock.file import RULES, Lock, SharedEntries, as_written, lock_file, split_lock, stated
from adapter.review.lock.from_text import DamagedLock
from adapter.review.lock.kept_names import HeldNames

MAX_LOCK_SIZE = 256 * 1024 * 1024


def locked_routes(root: Path) -> list[str]:
    return [name.removesuffix(".lock") for name in names_in(root, "routes") if name.endswith(".lock")]


def stored_lock(root: Path, route: str) -> bytes | None:
    """Raises ProjectError for one that exists and cannot be read."""
    file = lock_file(route)
    return as_written(read_file(root, file, MAX_LOCK_SIZE)) if (root / file).exists() else None


def held_and_foreign(root: Path, routes: Collection[str]) -> tuple[HeldNames, dict[str, Lock]]:
    """The names that these routes' locks hold, and the locks that were written under earlier rules."""
    held, foreign, known = HeldNames(), {}, SharedEntries()
    for route in sorted(routes):
        with suppress(ProjectError, DamagedLock):  # Verification names a lock that is unreadable or damaged.
            if content := stored_lock(root, route):
                held.read(route, content)
                if (stated(content, "rules") or 0) < RULES:
                    foreign[route] = split_lock(route, content, known)
    return held, foreign
