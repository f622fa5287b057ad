"""Two sets of locks to the changes between them: the three stages, one after the other."""

from collections.abc import Mapping
from functools import cache

from adapter.review.diff.change import KINDS, Change
from adapter.review.diff.differences import Difference, KeyPath
from adapter.review.diff.findings import DiffFinding, Rewritten, Unclaimed
from adapter.review.diff.pair import LockPair, SharedPairs
from adapter.review.diff.rules.route import added_route, changed_route, removed_route
from adapter.review.diff.rules.tool import ToolRules
from adapter.review.diff.words.sentences import predicate
from adapter.review.lock.file import RULES, Lock, LockEntry, reading

_RANKS = {kind: rank for rank, kind in enumerate(KINDS)}


def diff_locks(old: Mapping[str, Lock], new: Mapping[str, Lock], base: str = "") -> list[Change]:
    """Worst first. The new locks are compiled ones. Raises ProjectError for a damaged lock of revision `base`."""
    pairs, tool_rules = SharedPairs(), ToolRules()
    found: list[tuple[str, DiffFinding]] = []
    for route in sorted(old.keys() | new.keys()):
        with reading(route, base):
            if route not in old:
                findings = added_route(new[route], tool_rules.secrets)
            elif route not in new:
                findings = removed_route(old[route])
            else:
                findings = _findings(LockPair(old[route], new[route], pairs), tool_rules)
        found += [(route, finding) for finding in findings]
    found.sort(key=lambda item: (_RANKS[item[1].kind], -item[1].weight, item[0], item[1].tool or ""))
    return _in_words(found)


def _findings(pair: LockPair, tool_rules: ToolRules) -> list[DiffFinding]:
    if pair.old.content == pair.new.content:
        return []
    findings = changed_route(pair, tool_rules)
    findings += map(_for_review, pair.unclaimed())
    # Under another release's rules the text is laid out afresh and never written, so only meaning counts.
    if not findings and pair.new.head.rules == RULES:
        return [DiffFinding("other-change", Rewritten([_dotted(one.path) for one in pair.differences()]))]
    return findings


def _for_review(difference: Difference) -> DiffFinding:
    path, tool = difference.path, None
    if path[0] == "tools" and len(path) > 2:
        path, tool = path[2:], str(path[1])
    before, after = (side.value if isinstance(side, LockEntry) else side for side in difference[1:])
    return DiffFinding("other-change", Unclaimed(_dotted(path), before, after), tool)


def _dotted(path: KeyPath) -> str:
    return ".".join(map(str, path))


def _in_words(found: list[tuple[str, DiffFinding]]) -> list[Change]:
    """Findings that read the same are one change."""
    said = cache(predicate)  # Routes share their findings.
    changes = (
        Change(route, each.tool, each.kind, KINDS[each.kind], f"{route} {said(each)}", each) for route, each in found
    )
    return list(dict.fromkeys(changes))
