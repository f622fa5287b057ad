"""The locks of a project at a git revision."""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from adapter.config.settings import NAME
from adapter.model.diagnostic import CommandError
from adapter.project.stored import MAX_LOCK_SIZE
from adapter.review.lock.file import as_written

_LISTED_LOCK = re.compile(rf"100\d+ blob (\w+) +(\d+)\troutes/({NAME})\.lock")


@dataclass(frozen=True, slots=True)
class Revision:
    locks: dict[str, bytes]
    """By route. Empty where the project does not exist yet."""
    folder: str
    """The project's, from the top of the repository: empty, or ending in a slash."""


def read_revision(root: Path, revision: str) -> Revision:
    """Raises CommandError. The revision reaches git only as an operand, and only until it is a commit's id."""
    where = _git(root, "rev-parse", "--is-shallow-repository", "--show-prefix")
    if where.returncode:
        if b"not a git repository" not in where.stderr:
            raise _failure(where)
        raise CommandError(f"{root} is not in a git repository; run `git init`, then commit the project with its locks")
    shallow, folder = os.fsdecode(where.stdout).removesuffix("\n").split("\n", 1)
    commit = _commit(root, revision, shallow=shallow == "true")
    listing = _output(root, "ls-tree", "-z", "--long", commit, "--", "routes/").decode(errors="replace")
    locks = {}
    for match in filter(None, map(_LISTED_LOCK.fullmatch, listing.split("\0"))):
        blob, size, route = match.groups()
        if int(size) > MAX_LOCK_SIZE:
            raise CommandError(f"routes/{route}.lock at {revision} is larger than {MAX_LOCK_SIZE >> 20} MB")
        locks[route] = as_written(_output(root, "cat-file", "blob", blob))
    return Revision(locks, folder)


def _commit(root: Path, revision: str, *, shallow: bool) -> str:
    if ".." in revision and not revision.startswith(":/"):
        raise CommandError(f'"{revision}" is a range; give one revision, such as "$(git merge-base main HEAD)"')
    if revision and not revision.startswith(("-", "^")) and "\0" not in revision:
        # In two steps, because a suffix would become part of a revision such as ":/message".
        named = _git(root, "rev-parse", "--verify", "--quiet", "--end-of-options", revision).stdout.decode().strip()
        if named and (commit := _git(root, "rev-parse", "--verify", "--quiet", f"{named}^{{commit}}").stdout.strip()):
            return commit.decode()
    if shallow:
        fix = "run `git fetch --unshallow`, or check out with `fetch-depth: 0` (GitHub) or `GIT_DEPTH: 0` (GitLab)"
        raise CommandError(f'this is a shallow clone, and it does not have the revision "{revision}"; {fix}')
    if _git(root, "rev-parse", "--verify", "--quiet", "HEAD").returncode:
        raise CommandError(f'the repository has no commits yet, so there is no revision "{revision}" to compare with')
    raise CommandError(f'unknown revision "{revision}"; name a commit, branch or tag, and `git fetch` it if need be')


def _output(root: Path, *words: str) -> bytes:
    if (done := _git(root, *words)).returncode:
        raise _failure(done)
    return done.stdout


def _git(root: Path, *words: str) -> subprocess.CompletedProcess[bytes]:
    environment = {**os.environ, "LC_ALL": "C", "GIT_TERMINAL_PROMPT": "0"}
    try:
        return subprocess.run(["git", *words], cwd=root, env=environment, stdin=subprocess.DEVNULL, capture_output=True)
    except FileNotFoundError:
        raise CommandError("git is not installed, and the locks of a revision are read with it") from None


def _failure(done: subprocess.CompletedProcess[bytes]) -> CommandError:
    return CommandError(f"git failed: {done.stderr.decode(errors='replace').strip()}")
