"""What a path says about an operation."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from adapter.catalog.language import chinese, english
from adapter.catalog.language.words import Words, split

Segments = tuple[Words, ...]
"""The words of each segment of a path. A variable is an empty segment."""

_VARIABLE = re.compile(r"{[^}]*}|(?<=/):[^/]+")
_VERSION = re.compile(r"v?[0-9][0-9._-]*((alpha|beta|rc|p)[0-9]*)*", re.IGNORECASE)
_CONSTANT = re.compile(r"(?<=[-_])[0-9][A-Za-z0-9]{7,}")
EXTENSION = re.compile(rf"\.({'|'.join(english.FILE_EXTENSIONS)})$", re.IGNORECASE)
_BOUNDARY = re.compile(r"[/:#?&]|\.(?![0-9])")


@lru_cache(maxsize=1 << 14)
def segments_of(path: str) -> Segments:
    """Without versions, a file extension and leading words such as `api`. `chat.delete` and `a:b` are two segments."""
    if not path.isascii():
        path = re.sub(chinese.TERMS, lambda term: f" {chinese.GLOSSARY[term[0]]} ", path)
    found: list[Words] = []
    for text in _BOUNDARY.split(EXTENSION.sub("", _VARIABLE.sub("{}", path))):
        words = split(_CONSTANT.sub("", text))
        if not words and "{" not in text:
            continue
        if not _VERSION.fullmatch(text) and (any(found) or text.lower() not in english.PATH_PREFIXES):
            found.append(words)
    return tuple(found)


def variables_of(path: str) -> list[Words]:
    return [split(variable) for variable in _VARIABLE.findall(path)]


def shared_base(paths: Sequence[str]) -> Segments:
    """The leading segments that nearly all of a large spec's paths share, such as `/Accounts/{sid}`."""
    remaining = [segments_of(path) for path in sorted(set(paths))]
    needed = max(english.LARGE_SPEC, 0.9 * len(remaining))
    base: Segments = ()
    while True:
        steps = Counter(segments[len(base)] for segments in remaining if len(segments) > len(base))
        step = next((step for step, count in steps.items() if count >= needed), None)
        if step is None:
            return base
        base += (step,)
        remaining = [segments for segments in remaining if segments[: len(base)] == base]


def below(base: Segments, path: str) -> Segments:
    segments = segments_of(path)
    rest = segments[len(base) :]
    return rest if segments[: len(base)] == base and any(rest) else segments


def is_version(word: str) -> bool:
    return word[0] == "v" and word[1:].isdigit()
