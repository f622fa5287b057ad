"""MkDocs hooks. Pages link as they do in the repository, so the site gets the README and each file that they name."""

import posixpath
import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

REPOSITORY = Path(__file__).parents[1]
HOME = "index.md"
LINK = re.compile(r"(?<=\]\()(?!https?:)[^)#\s]+")


def on_files(files: Files, config: MkDocsConfig) -> Files:
    files.append(File.generated(config, HOME, abs_src_path=str(REPOSITORY / "README.md")))
    linked = {_target(page, link) for page in files.documentation_pages() for link in LINK.findall(page.content_string)}
    for path in sorted(linked):
        if (REPOSITORY / path).is_file() and _in_site(path) not in files.src_uris:
            files.append(File.generated(config, _in_site(path), abs_src_path=str(REPOSITORY / path)))
    return files


def on_page_markdown(markdown: str, page: Page, config: MkDocsConfig, files: Files) -> str:
    folder = posixpath.dirname(page.file.src_uri)
    return LINK.sub(lambda link: posixpath.relpath(_in_site(_target(page.file, link[0])), folder or "."), markdown)


def _target(page: File, link: str) -> str:
    """From the repository's root."""
    folder = "" if page.src_uri == HOME else posixpath.dirname(f"docs/{page.src_uri}")
    return posixpath.normpath(posixpath.join(folder, link))


def _in_site(path: str) -> str:
    if path == "README.md":
        return HOME
    # As .txt, a browser shows a source file rather than downloading it.
    return path.removeprefix("docs/") if path.startswith("docs/") else f"source/{path}.txt"
