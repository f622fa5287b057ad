"""Names that a server may read as one: Go and .NET ignore case, protobuf takes `a_b` for `aB`, PHP `a[]` for `a`."""

import re
from collections.abc import Iterable, Mapping
from itertools import islice

_PUNCTUATION = re.compile(r"[\W_]+")
_NESTING = re.compile(r"[\[.\0]")
_MAX_LEVELS = 8


def plain(name: str) -> str:
    # Through upper case, because Java and .NET also take the dotless ı for i.
    return _PUNCTUATION.sub("", name.upper().casefold()) or name


def by_plain_spelling(names: Iterable[str]) -> dict[str, set[str]]:
    spellings: dict[str, set[str]] = {}
    for name in names:
        spellings.setdefault(plain(name), set()).add(name)
    return spellings


def readings(name: str) -> list[str]:
    """The plain spellings of a name and of what it is a member of."""
    ends = [match.start() for match in islice(_NESTING.finditer(name), _MAX_LEVELS)]
    return [plain(name[:end]) for end in (len(name), *ends)]


def resembled(name: str, names: Mapping[str, str]) -> str | None:
    return next((names[key] for key in readings(name) if key in names), None)
