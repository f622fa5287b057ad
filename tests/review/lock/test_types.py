import pytest

from adapter.model.diagnostic import ProjectError
from adapter.review.diff.routes import diff_locks
from adapter.review.lock.file import split_lock
from adapter.review.lock.from_text import DamagedLock
from adapter.review.lock.to_text import entry_text, head_text
from tests.support.project import REPOSITORY

LOCKS = [*sorted(REPOSITORY.glob("routes/*.lock")), REPOSITORY / "tests/data/locked/routes/desk.lock"]
DESK = LOCKS[-1].read_text("utf-8")


def edited(old, new):
    assert old in DESK
    return split_lock("desk", DESK.replace(old, new, 1).encode())


def rewritten(lock):
    for entry in (*lock.denied.values(), *lock.tools.values(), *lock.definitions.values()):
        entry.content = entry_text(entry.name, entry.value)
    lock.head_content = head_text(lock.head)
    return lock.text


@pytest.mark.parametrize("file", LOCKS, ids=lambda file: file.stem)
def test_a_lock_that_is_read_and_written_keeps_its_bytes_and_has_no_unknown_key(file):
    lock = split_lock(file.stem, file.read_bytes())
    assert rewritten(lock) == file.read_text("utf-8")
    parts = [lock.head, lock.head.identity, *lock.head.sources.values(), *(e.value for e in lock.tools.values())]
    assert not any(part.unknown for part in parts)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("deny: [book_export]\n", "deny: [book_export]\nnovelty: 1\n"),
        ("    max_concurrency: 100\n", "    max_concurrency: 100\n    novelty: 1\n"),
        ("      - member_update\n", "      - member_update\n    novelty: 1\n"),
        ("    seal: xdddbd23\n", "    seal: xdddbd23\n    unknown: 1\n"),
        ("fits: {type: string}}", "fits: {type: string}, novelty: 1}"),
        ("binary: true}", "binary: true, novelty: 1}"),
    ],
)
def test_a_key_that_this_release_does_not_know_is_kept(old, new):
    assert rewritten(edited(old, new)) == DESK.replace(old, new, 1)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("risk: write", "risk: 5", '"book_cover_upload.risk" has a value of the wrong kind'),
        ("    scope: book.write\n", "", '"book_cover_upload.scope" is missing'),
        ("max_concurrency: 100", "max_concurrency: true", '"sources.library.max_concurrency" has a value'),
        ("{book_id: path}", "{book_id: nowhere}", '"book_cover_upload.parameters.book_id" has a value'),
        ("{claim: branch, fits", "{fits", '"book_create.pins.branch" has neither a claim nor a value'),
        ('op: ">"', "op: in", '"fine_waive.approval.when" lists no values'),
        ("{scopes: [desk]}", "{scopes: [desk], novelty: 1}", '"grants.to.novelty" is a key that this release does'),
        ("value: 20}", "value: 20, novelty: 1}", '"fine_waive.approval.when.novelty" is a key that this release'),
    ],
)
def test_what_does_not_fit_its_type_is_named(old, new, words):
    with pytest.raises(DamagedLock, match=words):
        rewritten(edited(old, new))


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("maxLength: 200", "maxLength: long", '"book_create" has a schema that is not valid'),
        ("response: library/out/Book", "response: library/out/Gone", '"library/out/Gone" is not among'),
        ("response: library/out/Book", "response: [5]", '"response" has a value of the wrong kind'),
        ("rate_limit: 600/minute", "rate_limit: often", '"rate_limit" has a value of the wrong kind'),
    ],
)
def test_damage_that_only_a_comparison_finds_is_named_too(old, new, words):
    with pytest.raises(ProjectError, match=words):
        diff_locks({"desk": edited(old, new)}, {"desk": split_lock("desk", DESK.encode())})
