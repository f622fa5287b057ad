"""Finds the pages, and fills in what stands between `<!-- generated KIND NAME... -->` and `<!-- end -->`."""

import os
import re
from pathlib import Path

from manual.codes import codes_table
from manual.flags import commands_reference
from manual.keys import keys_table

REPOSITORY = Path(__file__).parents[1]
DOCS = REPOSITORY / "docs"
GENERATED = re.compile(r"^(<!-- generated (\w+) ?(.*?) -->\n)(?s:.*?)^(<!-- end -->)$", re.MULTILINE)


def regenerated() -> dict[Path, str]:
    """The text that each page should have."""
    pages = {page: page.read_text("utf-8") for page in sorted(DOCS.rglob("*.md"))}
    tabled = {name for text in pages.values() for name in named(text, "keys")}
    return {page: _filled(page, text, tabled) for page, text in pages.items()}


def named(text: str, kind: str) -> list[str]:
    """The models, or the groups of codes, that a page has tables of."""
    return [name for found in GENERATED.finditer(text) if found[2] == kind for name in found[3].split()]


def _filled(page: Path, text: str, tabled: set[str]) -> str:
    def fill(found: re.Match[str]) -> str:
        match found[2], found[3].split():
            case "keys", models:
                content = keys_table(models, tabled)
            case "codes", [group]:
                content = codes_table(group)
            case "commands", []:
                content = commands_reference()
            case _:
                raise ValueError(f"nothing generates {found[1]}")
        return f"{found[1]}\n{_linked_from(page, content)}\n{found[4]}"

    return GENERATED.sub(fill, text)


def _linked_from(page: Path, content: str) -> str:
    paths = {each.name: Path(os.path.relpath(each, page.parent)).as_posix() for each in DOCS.rglob("*.md")}
    return re.sub(r"(?<=\]\()[\w-]+\.md", lambda found: paths[found[0]], content)
