"""The manual's pages, and their fenced blocks."""

import re
from dataclasses import dataclass

from markdown_it import MarkdownIt

from tests.support.project import REPOSITORY

PAGES = {page.name: page for page in [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/**/*.md"))]}
MARKDOWN = MarkdownIt().enable("table")


@dataclass(frozen=True)
class Block:
    page: str
    line: int
    heading: str
    language: str
    text: str

    def __str__(self):
        return f"{self.page}:{self.line}"

    @property
    def file(self):
        """What a YAML block's first line says that it is part of."""
        found = re.match(r"# (\S+\.(?:ya?ml|lock))\n", self.text)
        assert found, f"{self} must begin with a comment that names its file"
        return found[1]


def text_of(page):
    return PAGES[page].read_text("utf-8")


def blocks_of(page, *languages):
    tokens, heading, blocks = MARKDOWN.parse(text_of(page)), "", []
    for at, token in enumerate(tokens):
        if token.type == "heading_open":
            heading = tokens[at + 1].content
        elif token.type in ("fence", "code_block") and (token.info in languages or not languages):
            blocks.append(Block(page, token.map[0] + 1, heading, token.info, token.content))
    return blocks


def all_blocks(*languages):
    return [block for page in PAGES for block in blocks_of(page, *languages)]
