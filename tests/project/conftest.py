import pytest

from tests.support.project import REPOSITORY, Project


@pytest.fixture
def library(tmp_path):
    """It was locked under format 1 and rules 1."""
    with Project(tmp_path / "library", REPOSITORY / "tests/data/locked") as project:
        yield project
