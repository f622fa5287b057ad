"""Whether a stored lock is the one that the project compiles to, and if not, what to tell its owner."""

from adapter.model.diagnostic import Diagnostic, Location, ProjectError
from adapter.review.diff.words.quoting import shared_length
from adapter.review.lock.file import (
    RELOCK,
    RULES,
    SECTIONS,
    VERSION,
    Lock,
    conflict_in,
    lock_file,
    reading,
    split_lock,
    stated,
)


def staleness(compiled: Lock, content: bytes | None) -> Diagnostic | None:
    route, file, wanted = compiled.route, lock_file(compiled.route), compiled.content
    if content == wanted:
        return None
    if content is None:
        return Diagnostic(Location(file), "missing-lock", f'route "{route}" has no lock', "run `adapter lock`")
    if marker := conflict_in(content):
        message = f'the lock of route "{route}" has merge conflict markers'
        fix = "resolve the other files, then run `adapter lock`: it keeps the names that either side holds"
        return Diagnostic(_at(file, content, marker.end() - 1), "conflicted-lock", message, fix)
    if newer := _newer_format(route, content):
        return newer
    if stated(content, "version") != VERSION or compiled.head.rules != RULES:
        try:
            with reading(route):
                if _means_the_same(split_lock(route, content), compiled):
                    return None
        except ProjectError as error:
            return error.diagnostics[0]
    offset = shared_length(content, wanted)
    message = (
        f'route "{route}" differs from its lock, first at {_subject(wanted, offset)}: '
        "the project changed, or the lock was edited by hand"
    )
    return Diagnostic(_at(file, content, offset), "stale-lock", message, RELOCK)


def _newer_format(route: str, content: bytes) -> Diagnostic | None:
    if (version := stated(content, "version") or 0) <= VERSION:
        return None
    message = f'the lock of route "{route}" has format {version}, and this release reads up to {VERSION}'
    fix = "upgrade the adapter; or delete the lock, with the names it holds, and run `adapter lock`"
    return Diagnostic(Location(lock_file(route)), "newer-lock", message, fix)


def _means_the_same(stored: Lock, compiled: Lock) -> bool:
    """Another release may lay the same policy out differently."""
    from adapter.review.diff.routes import diff_locks

    return not diff_locks({stored.route: stored}, {compiled.route: compiled})


def _subject(content: bytes, offset: int) -> str:
    """The key or the entry that this part of a lock belongs to."""
    entry, end = "", content.find(b"\n", min(offset, len(content) - 1))
    while end > 0:
        start = content.rfind(b"\n", 0, end)
        line, end = content[start + 1 : end].decode(), start
        key = line.strip().partition(":")[0]
        if line[:1].isalpha():
            return f'"{entry if key in SECTIONS and entry else key}"'
        entry = entry or (key if line[2:3].strip() else "")
    return "its top"


def _at(file: str, content: bytes, offset: int) -> Location:
    return Location(file, content.count(b"\n", 0, offset) + 1)
