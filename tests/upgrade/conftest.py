"""These tests see the product as its users do: the command, HTTP, and what `adapter` itself exports."""

import contextlib
import os
import secrets
from urllib.parse import urlsplit

import pytest

from tests.support.project import Project
from tests.upgrade.history import make_history
from tests.upgrade.releases import RELEASED, install


@pytest.fixture(scope="session", params=RELEASED, ids=lambda commit: commit[:7])
def release(request):
    return install(request.param)


@pytest.fixture
def empty(tmp_path):
    with Project(tmp_path / "project", template=None) as project:
        yield project


@pytest.fixture
def released_shop(release, tmp_path):
    """The shop as the release had it, locked by the release."""
    with Project(tmp_path / "shop", release.shop) as project:
        with release.running(project):
            project.spawn("lock")
        yield project


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def history(request, release, tmp_path_factory):
    """A shop that the release has served, and what the release said about it."""
    root = tmp_path_factory.mktemp("history") / "shop"
    with Project(root, release.shop) as project, contextlib.ExitStack() as stack:
        if request.param == "postgresql":
            project.env["ADAPTER_DATABASE"] = stack.enter_context(_postgres())
        with release.running(project):
            made = make_history(project)
        yield made


@contextlib.contextmanager
def _postgres():
    """Fails where `postgres_url` would skip: a run without PostgreSQL must not pass for a tested upgrade."""
    server = os.environ.get("TEST_POSTGRES_URL")
    if not server:
        pytest.fail(
            "The upgrade test needs PostgreSQL: run `source .ci/services` first, or set TEST_POSTGRES_URL. "
            "For SQLite alone, run `pytest tests/upgrade -k 'not postgresql'`.",
            pytrace=False,
        )
    import psycopg

    name = f"upgrade_{secrets.token_hex(8)}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        try:
            yield urlsplit(server)._replace(path=f"/{name}").geturl()
        finally:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")
