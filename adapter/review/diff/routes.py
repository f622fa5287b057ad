"""Two sets of locks to the changes between them: the three stages, one after the other."""

from collections.abc import Mapping
from functools import cache

from adapter.review.diff.change import KINDS, Change
from adapter.review.diff.findings import DiffFinding, Unexplained
from adapter.review.diff.pair import LockPair, SharedPairs
from adapter.review.diff.rules.route import added_route, changed_route, removed_route
from adapter.review.diff.rules.tool import ToolRules
from adapter.review.diff.words.sentences import predicate
from adapter.review.lock.file import RULES, Lock, reading

_RANKS = {kind: rank for rank, kind in enumerate(KINDS)}


def diff_locks(old: Mapping[str, Lock], new: Mapping[str, Lock], base: str = "") -> list[Change]:
    """Worst first. The new locks are compiled ones. Raises ProjectError for a damaged lock of revision `base`."""
    pairs, tool_rules = SharedPairs(), ToolRules()
    found: list[tuple[str, DiffFinding]] = []
    for route in sorted(old.keys() | new.keys()):
        with reading(route, base):
            if route not in old:
                findings = added_route(new[route])
            elif route not in new:
                findings = removed_route(old[route])
            else:
                findings = _findings(LockPair(old[route], new[route], pairs), tool_rules)
        found += [(route, finding) for finding in findings]
    found.sort(key=lambda item: (_RANKS[item[1].kind], -item[1].weight, item[0], item[1].tool or ""))
    return _in_words(found)


def _findings(pair: LockPair, tool_rules: ToolRules) -> list[DiffFinding]:
    """What no rule claims is left in `pair.unclaimed()`. It is reported only where nothing else is."""
    if pair.old.content == pair.new.content:
        return []
    findings = changed_route(pair, tool_rules)
    # Under another release's rules the text is laid out afresh and never written, so only meaning counts.
    if not findings and pair.new.head.rules == RULES:
        return [DiffFinding("other-change", Unexplained())]
    return findings


def _in_words(found: list[tuple[str, DiffFinding]]) -> list[Change]:
    """Findings that read the same are one change."""
    said = cache(predicate)  # Routes share their findings.
    sentences = dict.fromkeys((route, each.tool, each.kind, said(each)) for route, each in found)
    return [Change(route, tool, kind, KINDS[kind], f"{route} {words}") for route, tool, kind, words in sentences]
