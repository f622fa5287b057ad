"""What the manual says of keys, flags and codes is what the code has."""

import re

import pytest

from adapter.review.diff.change import KINDS, TWINS
from manual import codes, flags, keys
from manual.pages import named, regenerated
from tests.docs.pages import MARKDOWN, PAGES, text_of


def test_the_generated_tables_are_current():
    stale = [page.name for page, text in regenerated().items() if text != page.read_text("utf-8")]
    assert stale == [], "run `make tables`"


def test_every_file_and_every_group_of_codes_has_one_table():
    models, groups = ([name for page in PAGES for name in named(text_of(page), kind)] for kind in ("keys", "codes"))
    assert len(models) == len(set(models)) and {file.__name__ for file in keys.FILES} <= set(models)
    assert sorted(groups) == sorted(codes.MEANINGS)


def test_every_link_of_a_key_or_command_is_for_one_that_exists():
    assert keys.LINKS["commands"].keys() == flags.commands().keys()
    linked = [(model, key) for model, links in keys.LINKS.items() if model != "commands" for key in links]
    assert [(model, key) for model, key in linked if key not in keys.MODELS[model].model_fields] == []


def test_a_code_with_no_meaning_is_refused(monkeypatch):
    monkeypatch.delitem(codes.MEANINGS["locks"]["error"], "stale-lock")
    with pytest.raises(ValueError, match="lacks \\['stale-lock'\\]"):
        codes.codes_table("files")


def test_the_diffs_page_lists_every_kind_in_the_order_of_the_report():
    section = text_of("diff.md").partition("## Kinds of change")[2]
    rows = re.findall(r"^\| `([a-z]+-[a-z-]+)` \|(?: `([a-z]+-[a-z-]+)` \|)?", section, re.MULTILINE)
    assert rows == [(kind, TWINS.get(kind, "")) for kind, direction in KINDS.items() if direction != "narrows"]


def test_a_command_inside_a_sentence_exists_and_has_those_flags():
    commands = {
        words: {name for argument in app.assemble_argument_collection() for name in argument.names}
        for words, app in flags.commands().items()
    }
    spans = [
        (page, child.content)
        for page in PAGES
        for token in MARKDOWN.parse(text_of(page))
        for child in token.children or ()
        if child.type == "code_inline" and re.match(r"adapter [a-z]", child.content)
    ]

    def is_right(span):
        words = span.split()[1:]
        known = commands.get(" ".join(words[:2]), commands.get(words[0]))
        return known is not None and {word for word in words if word.startswith("--")} <= known

    assert len(spans) > 100
    assert [(page, span) for page, span in spans if not is_right(span)] == []
