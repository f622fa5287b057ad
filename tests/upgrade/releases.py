"""The released commits, each installed in an environment of its own."""

import contextlib
import fcntl
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.support.project import REPOSITORY

# Oldest first. Add the full hash of each new release, since a remote serves a single commit only by that name.
RELEASED = [
    "2b6499255d3b8b201f92d573c587d41afa05f730",
]


@dataclass(frozen=True)
class Release:
    folder: Path

    @property
    def source(self):
        """The files of the commit."""
        return self.folder / "source"

    @property
    def shop(self):
        """Its own test project, because the working tree's may use keys that came later."""
        return self.source / "tests/data/shop"

    @property
    def python(self):
        """Isolated, so that neither PYTHONPATH nor the current folder can supply the working tree's package."""
        return [str(self.folder / "venv/bin/python"), "-I"]

    @contextlib.contextmanager
    def running(self, project):
        """Inside, the project's `spawn` and `serve` start this release."""
        present, project.command = project.command, [*self.python, "-m", "adapter"]
        try:
            yield
        finally:
            project.command = present


def install(commit, repository=REPOSITORY):
    """Installs once, under .cache/."""
    require_commit(commit, repository)
    cache = repository / ".cache/releases"
    cache.mkdir(parents=True, exist_ok=True)
    release = Release(cache / f"{commit[:12]}-{sys.implementation.cache_tag}")
    finished = release.folder / "installed"
    with (cache / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        # An environment only links to its interpreter, which may have been removed since.
        if not (finished.exists() and Path(release.python[0]).exists()):
            shutil.rmtree(release.folder, ignore_errors=True)
            _build(release, commit, repository)
            finished.touch()
    return release


def require_commit(commit, repository):
    found = subprocess.run(["git", "cat-file", "-e", f"{commit}^{{commit}}"], cwd=repository, capture_output=True)
    if found.returncode:
        pytest.fail(
            f"The upgrade test needs the released commit {commit[:7]}, which {repository} does not have. "
            f"In a shallow clone, run `git fetch --unshallow`; otherwise `git fetch origin {commit}`.\n"
            f"git said: {found.stderr.decode().strip()}",
            pytrace=False,
        )


def _build(release, commit, repository):
    release.source.mkdir(parents=True)
    archive, venv = release.folder / "source.tar", release.folder / "venv"
    uv = [sys.executable, "-m", "uv", "--quiet"]
    # With no bytecode, each command of the release would compile the libraries that it is the first to import.
    pip_install = [*uv, "pip", "install", "--compile-bytecode", "--python", venv]
    _step(["git", "archive", "--output", archive, commit], repository)
    _step(["tar", "-xf", archive], release.source)
    _step([*uv, "venv", "--python", sys.executable, venv], release.source)
    _step([*pip_install, "--constraints", "requirements.txt", ".[postgres]"], release.source)
    archive.unlink()


def _step(command, folder):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        pytest.fail(f"Cannot install the release: `{' '.join(map(str, command))}` said:\n{done.stderr}", pytrace=False)
