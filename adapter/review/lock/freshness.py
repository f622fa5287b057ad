"""Whether a stored lock is the one that the project compiles to, and if not, what to tell its owner."""

from adapter.model.diagnostic import Diagnostic, Location, ProjectError
from adapter.model.values import same_value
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
from adapter.review.lock.to_text import as_data


def staleness(compiled: Lock, content: bytes | None) -> Diagnostic | None:
    route, file, wanted = compiled.route, lock_file(compiled.route), compiled.content
    if content == wanted:
        return None
    if content is None:
        return Diagnostic(Location(file), "missing-lock", f'route "{route}" has no lock', "run `adapter lock`")
    if newer := _from_later_release(route, content):
        return newer
    if marker := conflict_in(content):
        message = f'the lock of route "{route}" has merge conflict markers'
        fix = "resolve the other files, then run `adapter lock`: it keeps the names that either side holds"
        return Diagnostic(_at(file, content, marker.end() - 1), "conflicted-lock", message, fix)
    if stated(content, "version") != VERSION or compiled.head.rules != RULES:
        try:
            with reading(route):
                if _same_values(split_lock(route, content), compiled):
                    return None
        except ProjectError as error:
            return error.diagnostics[0]
    offset = shared_length(content, wanted)
    message = (
        f'route "{route}" differs from its lock, first at {_subject(wanted, offset)}: '
        "the project changed, or the lock was edited by hand"
    )
    return Diagnostic(_at(file, content, offset), "stale-lock", message, RELOCK)


def _from_later_release(route: str, content: bytes) -> Diagnostic | None:
    """Such a lock may hold limits that this release cannot see, so it is neither served nor written over."""
    for key, word, known in (("version", "format", VERSION), ("rules", "rules", RULES)):
        if (claimed := stated(content, key) or 0) > known:
            message = f'the lock of route "{route}" has {word} {claimed}, and this release reads up to {known}'
            fix = "upgrade the adapter; or delete the lock, with the names it holds, and run `adapter lock`"
            location = _at(lock_file(route), content, content.find(f"{key}: {claimed}".encode()))
            return Diagnostic(location, "newer-lock", message, fix)
    return None


def _same_values(stored: Lock, compiled: Lock) -> bool:
    """Another release may lay the same values out differently."""
    for section in SECTIONS:
        ours, theirs = getattr(compiled, section), getattr(stored, section)
        if ours.keys() != theirs.keys():
            return False
        differing = (name for name in ours if ours[name].content != theirs[name].content)
        if not all(same_value(as_data(ours[name].value), as_data(theirs[name].value)) for name in differing):
            return False
    return same_value(as_data(compiled.head), as_data(stored.head))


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
