"""Compares two entries of one tool."""

from collections.abc import Iterator

from adapter.model.values import Json, JsonObject, same_value
from adapter.review.diff.approval import risk_changes
from adapter.review.diff.arguments import ArgumentDiff
from adapter.review.diff.change import Graded, code, codes, from_to, twin
from adapter.review.diff.pair import LockPair
from adapter.review.diff.response import response_changes
from adapter.review.diff.settings import TOOL, setting_changes

_COMPARED_HERE = {
    *("risk", "approval", "pins", "unpinned", "arguments", "required", "constraints"),
    *("parameters", "not_paths", "returns", "response", "seal"),
}


def tool_changes(pair: LockPair, name: str, old: JsonObject, new: JsonObject) -> list[Graded]:
    found = list(risk_changes(name, old, new))
    explained = set(_COMPARED_HERE)
    if found:
        explained.add("reason")
    if old["risk"] != new["risk"]:
        explained.add("derived_risk")
        # A scope follows its tool's risk. That matters by itself only where tokens must hold it.
        explained |= set() if pair.new.head.get("require_catalog_scope") else {"scope"}
    if ("allow_slash" in old) != ("allow_slash" in new):
        explained.add("longer_paths")
    if ("reserved" in old) != ("reserved" in new):
        explained.add("reserved")
    if _body_follows_arguments(old, new):
        explained.add("body")
    found += _pin_changes(name, old, new)
    found += ArgumentDiff(pair, name, is_open=new.get("open", False)).changes(_schema(old, new), _schema(new, old))
    found += _request_changes(name, old, new)
    found += response_changes(pair, name, old, new)
    before, after = ({key: entry[key] for key in entry.keys() - explained} for entry in (old, new))
    return [*found, *setting_changes(before, after, TOOL, code(name), name)]


def _schema(entry: JsonObject, other: JsonObject) -> JsonObject:
    """Less what only one of the two entries pins, which is reported as a pin."""
    pins = entry.get("pins", {})
    apart = pins.keys() ^ other.get("pins", {}).keys()
    properties = {**entry.get("arguments", {}), **{argument: pin.get("fits", {}) for argument, pin in pins.items()}}
    return {
        **entry.get("constraints", {}),
        "properties": {argument: schema for argument, schema in properties.items() if argument not in apart},
        "required": [argument for argument in entry.get("required", []) if argument not in apart],
    }


def _pin_changes(name: str, old: JsonObject, new: JsonObject) -> Iterator[Graded]:
    before, after = old.get("pins", {}), new.get("pins", {})
    for argument in sorted(before.keys() | after.keys()):
        where = f"{code(argument)} in {code(name)}"
        if argument not in after:
            effect = "the caller chooses it" if argument in new.get("arguments", {}) else "it is not sent"
            mark = ", and the tool is unpinned" * (argument in new.get("unpinned", []))
            yield Graded("pin-removed", f"no longer pins {where} to {_filling(before[argument])}: {effect}{mark}", name)
        elif argument not in before:
            # A constant that no caller could send before is something new for the API to act on.
            confines = "claim" in after[argument] or argument in old.get("arguments", {})
            yield Graded(
                "pin-added" if confines else "pin-changed", f"now pins {where} to {_filling(after[argument])}", name
            )
        elif not all(same_value(before[argument].get(key), after[argument].get(key)) for key in ("claim", "value")):
            predicate = f"now pins {where} to {_filling(after[argument])}; before, to {_filling(before[argument])}"
            yield Graded("pin-changed", predicate, name)
    lacked, lacks = set(old.get("unpinned", [])), set(new.get("unpinned", []))
    if marked := sorted(lacks - lacked - before.keys()):
        yield Graded(
            "pin-added", f"leaves {code(name)} unpinned: it has no {codes(marked)} for the new pin to fill", name
        )
    if cleared := sorted(lacked - lacks - after.keys()):
        yield Graded("pin-removed", f"no longer marks {code(name)} as unpinned for lack of {codes(cleared)}", name, -1)


def _filling(pin: JsonObject) -> str:
    return f"claim {code(pin['claim'])}" if "claim" in pin else code(pin["value"])


def _request_changes(name: str, old: JsonObject, new: JsonObject) -> Iterator[Graded]:
    for argument in sorted(_sent(old) & _sent(new)):
        before, after = (entry.get("parameters", {}).get(argument, "body") for entry in (old, new))
        if not same_value(before, after):
            predicate = f"changes how {code(argument)} in {code(name)} is sent {from_to(before, after)}"
            yield Graded("request-changed", predicate, name)
    for widens, wider, narrower in ((True, new, old), (False, old, new)):
        for argument, paths in narrower.get("not_paths", {}).items():
            if freed := [path for path in paths if path not in wider.get("not_paths", {}).get(argument, [])]:
                verb = "now lets" if widens else "no longer lets"
                predicate = f"{verb} {code(argument)} in {code(name)} form {codes(freed)}"
                yield Graded(twin("constraint-loosened", widens=widens), predicate, name)


def _sent(entry: JsonObject) -> set[str]:
    return {*entry.get("arguments", {}), *entry.get("pins", {})}


def _body_follows_arguments(old: JsonObject, new: JsonObject) -> bool:
    """Whether the body came, went or became required only with arguments that are reported themselves."""
    bodies: list[Json] = [entry.get("body") for entry in (old, new)]
    if None in bodies:
        return _sent(old) != _sent(new)
    before, after = ({**body, "required": None} for body in bodies)
    return before == after and old.get("required") != new.get("required")
