"""The seeded life of one project: a series of pull requests that compile."""

import random
from pathlib import Path
from tempfile import TemporaryDirectory

from adapter.model.diagnostic import ProjectError
from tests.oracle.mutations import mutated
from tests.oracle.probes import permitted_calls
from tests.oracle.projects import random_project
from tests.oracle.version import Version

STEPS = 20
FIRST_EDITS = 8


def history(seed):
    """For each step, the version before, the version after and the names of the edits."""
    rng = random.Random(seed)
    with TemporaryDirectory() as name:
        folder = Path(name)
        old, _ = _next_version(rng, None, FIRST_EDITS, folder)
        for _ in range(STEPS):
            new, edits = _next_version(rng, old, rng.choice([1, 1, 1, 1, 2, 2, 3]), folder)
            yield old, new, edits
            # Edits of a tool that nobody can call show little, so a step that ends one is seldom built on.
            if _callable_tools(new) >= _callable_tools(old) or rng.random() < 0.2:
                old = new


def _next_version(rng, old, count, folder):
    while True:
        files, edits = mutated(rng, old.files if old else random_project(rng), count)
        try:
            version = Version(files, folder)
        except ProjectError:
            continue
        if old or _callable_tools(version) > 1:
            return version, edits


def _callable_tools(version):
    return len({probe.tool for probe in permitted_calls(version)})
