"""The manual's links lead somewhere, and its examples of files work."""

import re

import pytest

from adapter.cli.main import COMMANDS
from adapter.config.settings import Settings
from adapter.config.strict import parse
from tests.support.project import REPOSITORY

PAGES = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]


def text_of(name):
    return (REPOSITORY / name).read_text("utf-8")


def first_yaml(name):
    return re.search(r"```yaml\n(.*?)```", text_of(name), re.DOTALL)[1]


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    broken = []
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)(?:#([^)]*))?\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{path}#{anchor}")
    assert broken == []


def test_every_page_and_command_is_listed():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in text_of("README.md")] == []
    assert [name for group in COMMANDS.values() for name in group if f"`{name}" not in text_of("docs/cli.md")] == []


def test_the_files_that_the_architecture_names_exist():
    page = text_of("docs/architecture.md").partition("## What stays compatible")[0]
    named = re.findall(r"`(\w+/[\w/]+\.py)`", page)
    assert len(named) > 20
    assert [name for name in named if not any((REPOSITORY / top / name).exists() for top in ("adapter", ""))] == []


def test_example_settings_are_valid():
    assert parse(Settings, "adapter.yaml", first_yaml("docs/configuration.md").encode()).diagnostics == ()


@pytest.mark.parametrize("page", ["README.md", "docs/routes.md"])
def test_example_route_locks_and_passes_its_tests(shop, page):
    shop.write("routes/support.yaml", first_yaml(page))
    shop.run("lock")
    assert re.search(r"ok +support", shop.run("check").stdout)
