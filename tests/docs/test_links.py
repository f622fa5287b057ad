"""The manual's links lead somewhere, as the repository shows it. `make docs` checks them in the site."""

import re

import pytest

from tests.docs.pages import MARKDOWN, PAGES, text_of
from tests.support.project import REPOSITORY


def anchors(page):
    tokens = MARKDOWN.parse(page.read_text("utf-8"))
    headings = [tokens[at + 1].content for at, token in enumerate(tokens) if token.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_of(page):
    """The file and the anchor of each link or picture that is not on the web."""
    children = [child for token in MARKDOWN.parse(text_of(page)) for child in token.children or ()]
    links = [child.attrs.get("href") or child.attrs.get("src") for child in children]
    local = [link.partition("#") for link in links if link and not link.startswith("https://")]
    return [((PAGES[page].parent / path).resolve() if path else PAGES[page], anchor) for path, _, anchor in local]


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    links = set(links_of(page))
    assert [
        (file, anchor) for file, anchor in links if not file.exists() or (anchor and anchor not in anchors(file))
    ] == []


def test_every_page_is_listed_and_every_picture_is_shown():
    assert len(PAGES) == len(list(REPOSITORY.glob("docs/**/*.md"))) + 1, "two pages have one name"
    listed = {file for index in ("README.md", "index.md") for file, _ in links_of(index)}
    assert [name for name, page in PAGES.items() if page.resolve() not in listed] == ["README.md"]
    shown = {file for page in PAGES for file, _ in links_of(page)}
    assert [picture.name for picture in REPOSITORY.glob("docs/images/*") if picture.resolve() not in shown] == []


def test_the_files_that_the_architecture_names_exist():
    page = text_of("architecture.md").partition("## What stays compatible")[0]
    named = re.findall(r"`(\w+/[\w/]+\.py)`", page)
    assert len(named) > 20
    assert [name for name in named if not any((REPOSITORY / top / name).exists() for top in ("adapter", ""))] == []
