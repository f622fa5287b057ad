import re

import pytest

from tests.docs.pages import PAGES, text_of

PAGE = text_of("security.md")
NAMED_TEST = re.compile(r"\[`(test_\w+)`\]\(([^)]+)\)")


@pytest.mark.parametrize("page", ["security.md", "diff.md", "architecture.md"])
def test_every_test_that_a_page_names_exists(page):
    text = text_of(page)
    named = NAMED_TEST.findall(text)
    assert len(named) == text.count("`test_") > 0
    missing = [
        (name, path)
        for name, path in named
        if not re.search(rf"^(async )?def {name}\(", (PAGES[page].parent / path).read_text("utf-8"), re.MULTILINE)
    ]
    assert missing == []


def test_every_promise_names_a_test():
    promised = PAGE[PAGE.index("## What is promised") : PAGE.index("## What is not promised")]
    rows = [
        line for line in promised.splitlines() if line.startswith("|") and not line.startswith(("| Promise", "| -"))
    ]
    assert rows
    assert [row for row in rows if not NAMED_TEST.search(row)] == []
