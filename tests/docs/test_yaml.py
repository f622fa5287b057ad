"""Every YAML block names its file, and is laid over the example's specs with the blocks before it under its heading."""

import json

import pytest

from tests.docs.example import bare_example, lay_out, parsed, with_blocks
from tests.docs.pages import all_blocks, blocks_of
from tests.support.project import REPOSITORY, Project

PLAYED = ("tutorial.md", "recipes.md", "mcp-servers.md")
"""Tests of their own follow these pages from top to bottom."""
GITLAB = ".gitlab-ci.yml"
"""tests/project/scaffold/test_repository.py runs it."""

BLOCKS = [block for block in all_blocks("yaml") if block.page not in PLAYED]


def holds(whole, part):
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    return whole == part


@pytest.mark.parametrize("block", BLOCKS, ids=str)
def test_a_block_makes_a_project_that_locks_and_passes_its_tests(block, tmp_path):
    if block.file.endswith(".lock"):
        assert holds(parsed((REPOSITORY / block.file).read_text("utf-8")), parsed(block.text))
        return
    if block.file == GITLAB:
        assert parsed(block.text)["adapter-review"]["script"]
        return
    section = [each for each in blocks_of(block.page, "yaml") if each.heading == block.heading]
    files = with_blocks(bare_example(), section[: section.index(block) + 1])
    with Project(tmp_path, template=None) as project:
        lay_out(project, fitted(files))
        project.run("lock")
        project.run("check")


def fitted(files):
    """What a block takes for granted, because its page is about something else."""
    settings, route = files["adapter.yaml"], files["routes/support.yaml"]
    route.setdefault("approvers", {"claims": {"groups": ["lead"]}})
    if "routes/support.eval.yaml" in files:
        route["grants"].append({"to": "anyone", "source": "shop", "allow": ["*"], "write": ["customer_update"]})
    if settings["sources"]["shop"]["credential"] == {"type": "user"}:
        files = with_blocks(files, blocks_of("sign-in.md", "yaml"))
    return files


@pytest.mark.parametrize("block", all_blocks("json"), ids=str)
def test_a_json_block_is_an_object(block):
    assert isinstance(json.loads(block.text), dict)


def test_each_providers_recipe_says_whether_it_was_run():
    headings = {block.heading for block in blocks_of("providers.md")}
    assert headings and all(heading.endswith(("(run)", "(only read)")) for heading in headings)
