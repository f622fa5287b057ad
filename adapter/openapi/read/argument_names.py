"""Argument names that every model provider accepts, for parameters named anything."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence

MAX_LENGTH = 64
LEGAL = re.compile(rf"[A-Za-z0-9_.-]{{1,{MAX_LENGTH}}}")

_ILLEGAL = re.compile(r"[^A-Za-z0-9_.-]+")


def argument_names(parameters: Sequence[tuple[str, str]], taken: Collection[str] = ()) -> list[str]:
    """A name for each (name, place), whatever their order. A name in `taken` is the body's."""
    names = [_legal(name) or place for name, place in parameters]
    if len(set(names)) == len(names) and not any(name in taken or len(name) > MAX_LENGTH for name in names):
        return names
    places = defaultdict(set, {name: {"body"} for name in taken})
    for name, (_, place) in zip(names, parameters, strict=True):
        places[name].add(place)
    wanted = [
        (name if place == "path" or len(places[name]) == 1 else f"{name}_{place}")[:MAX_LENGTH]
        for name, (_, place) in zip(names, parameters, strict=True)
    ]
    used: set[str] = set()
    for n in sorted(range(len(wanted)), key=lambda n: (parameters[n][1] != "path", parameters[n])):
        names[n] = wanted[n] if wanted[n] not in used else numbered(wanted[n], used.union(wanted))
        used.add(names[n])
    return names


def numbered(name: str, taken: Collection[str]) -> str:
    """The name itself if it is free, else with the lowest number that makes it so."""
    candidate, count = name, 1
    while candidate in taken:
        count += 1
        candidate = f"{name[: MAX_LENGTH - len(str(count)) - 1]}_{count}"
    return candidate


def _legal(name: str) -> str:
    return "_".join(filter(None, _ILLEGAL.split(name.replace("<", "_lt").replace(">", "_gt"))))
