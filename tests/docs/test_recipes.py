"""Each recipe, laid over the example's specs and names with none of its rules."""

import re
import shlex

import pytest

from tests.docs.example import bare_example, lay_out, with_blocks
from tests.docs.pages import blocks_of
from tests.support.project import Project

RULES = ("limit", "budget", "owner", "never_return", "until")
BLOCKS = blocks_of("recipes.md")


def without_rules(value):
    if isinstance(value, dict):
        return {key: without_rules(item) for key, item in value.items() if key not in RULES}
    return [without_rules(item) for item in value] if isinstance(value, list) else value


@pytest.fixture
def project(tmp_path):
    with Project(tmp_path / "project", template=None) as project:
        project.env["AUDIT_KEY"] = "0123456789abcdef" * 4
        yield project


@pytest.mark.parametrize("title", dict.fromkeys(block.heading for block in BLOCKS))
def test_a_recipe_works_and_its_test_needs_its_rule(project, title):
    blocks = [block for block in BLOCKS if block.heading == title]
    files = with_blocks(bare_example(), [block for block in blocks if block.language == "yaml"])
    lay_out(project, files)
    if typed := "".join(block.text for block in blocks if block.language != "yaml"):
        for command, error in re.findall(r"^\$ adapter (.*)\n((?:[^$].*\n)?)", typed, re.MULTILINE):
            assert error.strip() in project.run(*shlex.split(command), status=int(bool(error))).stderr
        return
    project.run("lock")
    project.run("check")
    lay_out(project, without_rules(files))
    project.run("lock")
    assert "test-failed" in project.run("check", status=1).stderr
