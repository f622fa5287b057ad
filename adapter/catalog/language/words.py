"""Identifiers and paths to plain lower-case words."""

import re
import unicodedata
from functools import lru_cache

from adapter.catalog.language import english

Words = tuple[str, ...]

_WORD = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])[0-9]*|[A-Z]?[a-z]+[0-9]*|[0-9]+[a-z]*")
_JOINED = re.compile("|".join(english.JOINED_WORDS))
_CACHED = 1 << 15


@lru_cache(maxsize=_CACHED)
def split(text: str) -> Words:
    """`getAPIKeys_v2` is get, api, keys, v2. Accents are dropped, and so is any other script."""
    if not text.isascii():
        text = "".join(char for char in unicodedata.normalize("NFKD", text) if not unicodedata.combining(char))
    return tuple(word.lower() for word in _WORD.findall(_JOINED.sub(_as_one_word, text)))


@lru_cache(maxsize=_CACHED)
def singular(word: str) -> str:
    if not word.endswith("s") or word in english.IRREGULAR_PLURALS:
        return english.IRREGULAR_PLURALS.get(word, word)
    if len(word) < 3 or word in english.NOT_PLURALS:
        return word
    return next(word.removesuffix(end) + stem for end, stem in english.PLURAL_ENDINGS if word.endswith(end))


def singulars(words: Words) -> Words:
    return tuple(map(singular, words))


def is_plural(word: str) -> bool:
    return singular(word) != word


def starts_with_plain_verb(words: Words) -> bool:
    """`download job logs` does, and `download job` does not."""
    if not words or words[0] not in english.PLAIN_VERBS:
        return False
    if words[0] not in english.ACTIVITIES or len(words) == 1 or singular(words[1]) not in english.RECORDS:
        return True
    return len(words) > 2 and all(words[2] not in others for others in (english.LINKS, english.JOINERS, english.VERBS))


def _as_one_word(match: re.Match[str]) -> str:
    return re.sub("[-_ ]", "", match[0]).capitalize()
