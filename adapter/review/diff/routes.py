"""Two sets of locks to the changes between them. A difference that no rule explains is reported for review."""

from collections.abc import Hashable, Iterator, Mapping

from adapter.model.values import RISKS
from adapter.review.diff.approval import loosenings
from adapter.review.diff.change import KINDS, Change, Graded, code, codes, twin
from adapter.review.diff.grants import approver_changes, grant_changes, openings, rule_changes
from adapter.review.diff.pair import LockPair
from adapter.review.diff.settings import IDENTITY, INTROSPECTION, ROUTE, SOURCE, setting_changes
from adapter.review.diff.tool import tool_changes
from adapter.review.lock.file import RULES, Lock, reading

_RANKS = {kind: rank for rank, kind in enumerate(KINDS)}
_COMPARED_APART = {"version", "route", "identity", "sources", "grants", "deny", "approvers"}
_UNEXPLAINED = Graded(
    "other-change", "has another lock, and no rule finds that it permits more or less: read its git diff"
)
_OF_APPROVERS = {"allow_requester", "approval_ttl", "approval_webhook"}


def diff_locks(old: Mapping[str, Lock], new: Mapping[str, Lock], base: str = "") -> list[Change]:
    """Worst first. The new locks are compiled ones. Raises ProjectError for a damaged lock of revision `base`."""
    known: dict[Hashable, list[Graded]] = {}
    found = []
    for route in sorted(old.keys() | new.keys()):
        with reading(route, base):
            findings = dict.fromkeys(_route_changes(route, old.get(route), new.get(route), known))
        found += [(route, finding) for finding in findings]
    found.sort(key=lambda item: (_RANKS[item[1].kind], -item[1].weight, item[0], item[1].tool or ""))
    return [Change(route, f.tool, f.kind, KINDS[f.kind], f"{route} {f.predicate}") for route, f in found]


def _route_changes(
    route: str, old: Lock | None, new: Lock | None, known: dict[Hashable, list[Graded]]
) -> Iterator[Graded]:
    empty = Lock(route, b"{}")
    if old and new:
        if old.content != new.content:
            # Under another release's rules the text is laid out afresh and never written, so only meaning counts.
            unexplained = [_UNEXPLAINED] if new.head["rules"] == RULES else []
            yield from _RouteDiff(LockPair(old, new), known).changes() or unexplained
    elif new:
        issuer = code(new.head["identity"]["issuer"])
        yield Graded("route-added", f"is a new route with {_count(new)}, for tokens from {issuer}")
        diff = _RouteDiff(LockPair(empty, new), known)
        yield from (*diff.access(), *diff.sources(), *diff.approvers([]))
        if instructions := new.head.get("instructions"):
            yield Graded("instructions-changed", f"tells the model {code(instructions)}")
    elif old:
        yield Graded("route-removed", f"is removed, with its {_count(old)}")
        yield from _RouteDiff(LockPair(old, empty), known).access()


def _count(lock: Lock) -> str:
    return f"{len(lock.tools):,} tool{'s' * (len(lock.tools) != 1)}"


class _RouteDiff:
    def __init__(self, pair: LockPair, known: dict[Hashable, list[Graded]]) -> None:
        self.pair, self.old, self.new, self.known = pair, pair.old, pair.new, known
        self.kept = _kept_tools(self.old, self.new)
        self.moved_scopes: set[str] = set()

    def changes(self) -> list[Graded]:
        found = [*self.access(), *self.tools()]
        found += rule_changes(self.old.head, self.new.head, found, self.moved_scopes)
        found += self.approvers(found)
        return [*found, *self.identity(), *self.sources(), *self.settings(), *self.denied()]

    def access(self) -> Iterator[Graded]:
        # A tool that is gone may have left its name to another.
        renamed = {name: f"{name} (former)" for name in self.old.tools.keys() & self.new.tools.keys()} | self.kept
        yield from grant_changes(openings(self.old.head, renamed), openings(self.new.head), self.about)
        for name in sorted(self.new.tools.keys() - self.kept.values()):
            yield from loosenings(name, self.new.tools[name].data)

    def about(self, name: str) -> tuple[str, int]:
        entry = self.new.tools[name].data
        marks = [entry["risk"], *["system"] * ("exposure" in entry), *["unpinned"] * ("unpinned" in entry)]
        return f"{', '.join(marks)}: {code(entry['operation'])}", RISKS.index(entry["risk"])

    def tools(self) -> Iterator[Graded]:
        for former, name in self.kept.items():
            before, after = self.old.tools[former], self.new.tools[name]
            if before.content == after.content and after.uses.isdisjoint(self.pair.touched):
                continue
            if former != name:
                yield Graded("tool-renamed", f"renames {code(former)} to {code(name)}", name)
            if before.data["scope"] != after.data["scope"]:
                self.moved_scopes |= {before.data["scope"], after.data["scope"]}
            key = before.content, after.content, self.pair.basis, self.new.head.get("require_catalog_scope")
            if key not in self.known:
                self.known[key] = tool_changes(self.pair, name, before.data, after.data)
            yield from self.known[key]

    def approvers(self, found: list[Graded]) -> Iterator[Graded]:
        before, after = self.old.head.get("approvers"), self.new.head.get("approvers")
        yield from approver_changes(before, after, tightened=any(f.kind == "approval-tightened" for f in found))
        if before is None and self.new.head.get("allow_requester"):
            yield Graded("approvers-widened", "lets requesters approve their own calls")
        if before is None and (webhook := self.new.head.get("approval_webhook")):
            yield Graded("upstream-changed", f"now tells {code(webhook)} of its approvals")

    def identity(self) -> Iterator[Graded]:
        before, after = (dict(lock.head["identity"]) for lock in (self.old, self.new))
        was, now = before.pop("introspection", None), after.pop("introspection", None)
        yield from setting_changes(before, after, IDENTITY)
        if was and now:
            yield from setting_changes(was, now, INTROSPECTION)
        elif was or now:
            predicate = f"{'now' if now else 'no longer'} asks its issuer, by introspection, whether a token is revoked"
            yield Graded(twin("guard-loosened", widens=not now), predicate)

    def sources(self) -> Iterator[Graded]:
        before = self.old.head.get("sources", {})
        for name, source in self.new.head.get("sources", {}).items():
            if name in before:
                yield from setting_changes(before[name], source, SOURCE, f"source {code(name)}")
            else:
                where = f"at {code(source['base_url'])} with the credential {code(source['credential'])}"
                yield Graded("upstream-changed", f"now calls source {code(name)} {where}")

    def settings(self) -> Iterator[Graded]:
        heads = self.old.head, self.new.head
        apart = _COMPARED_APART if all("approvers" in head for head in heads) else _COMPARED_APART | _OF_APPROVERS
        before, after = ({key: head[key] for key in head.keys() - apart} for head in heads)
        # What is active matters only among the tools that the route has on both sides.
        for head, names in ((before, self.kept), (after, {name: name for name in self.kept.values()})):
            if (active := head.get("active", [])) != "all":
                head["active"] = sorted(names[name] for name in active if name in names) or None
        return setting_changes(before, after, ROUTE)

    def denied(self) -> Iterator[Graded]:
        both = [(entry, self.new.denied[name]) for name, entry in self.old.denied.items() if name in self.new.denied]
        if names := [old.name for old, new in both if old.content != new.content and old.data != new.data]:
            yield Graded("other-change", f"holds another operation or domain for the denied {codes(names)}")


def _kept_tools(old: Lock, new: Lock) -> dict[str, str]:
    """The new name of each tool that both locks have: the same operation or, failing that, the same name."""
    kept = {
        name: name
        for name, entry in old.tools.items()
        if name in new.tools and new.tools[name].content == entry.content
    }
    unmatched = {(e.data["source"], e.data["operation"]): name for name, e in new.tools.items() if name not in kept}
    for name, entry in old.tools.items() if unmatched else ():
        if name not in kept and (match := unmatched.pop((entry.data["source"], entry.data["operation"]), None)):
            kept[name] = match
    return kept | {name: name for name in unmatched.values() if name in old.tools and name not in kept}
