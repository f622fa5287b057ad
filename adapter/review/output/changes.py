"""Changes as text, Markdown, JSON and GitHub annotations. These only lay out what the diff found."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import groupby

from adapter.review.diff.change import Change
from adapter.review.diff.words.quoting import code
from adapter.review.lock.file import Lock, lock_file
from adapter.review.output.lines import Line, lines_of, routes_of

MAX_COMMENT = 60_000
"""In bytes. GitHub takes 65,536 characters in a comment, and a workflow adds a few of its own."""
MAX_ANNOTATIONS = 10
"""Of one level, which is as many as GitHub shows for a step."""

_JSON_FIELDS = ("route", "tool", "kind", "direction", "message")
_FOLD_FROM = 8
_SHOWN = (1000, 300, 100, 50, 20, 10, 5, 2, 1, 0)
_HEADINGS = {"widens": "Widens", "review": "Needs review", "narrows": "Narrows"}
_LEVELS = {"widens": "warning", "review": "notice"}


def summary(changes: Sequence[Change], base: str) -> str:
    if not changes:
        return f"No change of exposure since {code(base)}."
    counts = Counter(change.direction for change in changes)
    parts = (f"{counts['widens']:,} widening", f"{counts['review']:,} to review", f"{counts['narrows']:,} narrowing")
    return f"{len(changes):,} change{'s' * (len(changes) > 1)} of exposure since {code(base)}: {', '.join(parts)}."


def as_text(changes: Sequence[Change], base: str) -> str:
    lines = [f"{line.changes[0].direction:<8} {line.text(whole=True)}" for line in lines_of(changes)]
    return "\n".join([*lines, *[""] * bool(lines), summary(changes, base)])


def as_json(changes: Sequence[Change]) -> str:
    rows = [{field: getattr(change, field) for field in _JSON_FIELDS} for change in changes]
    return json.dumps({"changes": rows}, ensure_ascii=False)


def as_markdown(changes: Sequence[Change], base: str) -> str:
    """Every kind of change keeps its count and routes; the longest lists are cut until the whole fits a comment."""
    groups = [list(group) for _, group in groupby(lines_of(changes), lambda line: line.changes[0].kind)]
    pages = (_page(groups, shown, summary(changes, base)) for shown in _SHOWN)
    return next(page for page in pages if len(page.encode()) <= MAX_COMMENT)


def as_annotations(changes: Sequence[Change], base: str, locks: Mapping[str, Lock], folder: str) -> str:
    """`folder` is the project's, from the top of the repository. The whole list follows, for the job's log."""
    lines = []
    for direction, level in _LEVELS.items():
        own = [change for change in changes if change.direction == direction]
        shown = own if len(own) <= MAX_ANNOTATIONS else own[: MAX_ANNOTATIONS - 1]
        for change in shown:
            file = _property(folder + lock_file(change.route))
            where = f"file={file},line={_line(locks[change.route], change.tool)}"
            lines.append(f"::{level} {where},title={direction}%3A {change.kind}::{_data(change.message)}")
        if rest := own[len(shown) :]:
            lines.append(
                f"::{level} title={direction}::{_data(f'{len(rest):,} more in {routes_of(rest)}: see the log')}"
            )
    return "\n".join([*lines, as_text(changes, base)])


def _page(groups: list[list[Line]], shown: int, opening: str) -> str:
    blocks = ["## Exposure", opening]
    for direction, of_direction in groupby(groups, lambda group: group[0].changes[0].direction):
        blocks.append(f"### {_HEADINGS[direction]}")
        blocks += [_group(group, shown) for group in of_direction]
    return "\n\n".join(blocks)


def _group(lines: list[Line], shown: int) -> str:
    group = [change for line in lines for change in line.changes]
    title = group[0].kind.replace("-", " ").capitalize()
    items = [f"- {line.text(whole=False)}" for line in lines[:shown]]
    if rest := [change for line in lines[shown:] for change in line.changes]:
        items.append(f"- {len(rest):,} more in {routes_of(rest)}; `adapter diff` lists them all")
    if len(lines) < _FOLD_FROM:
        return "\n".join([f"**{title}**", "", *items])
    # The worst few stay in sight. HTML holds only our own words, since Markdown is not read inside a tag.
    top, folded = items[:3], items[3:]
    fold = ["", "<details><summary>The rest</summary>", "", *folded, "", "</details>"] if folded else []
    return "\n".join([f"**{title}**: {len(group):,} in {routes_of(group)}", "", *top, *fold])


def _line(lock: Lock, tool: str | None) -> int:
    content = lock.content
    return content.count(b"\n", 0, content.find(lock.tools[tool].content) if tool and tool in lock.tools else 0) + 1


def _data(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
