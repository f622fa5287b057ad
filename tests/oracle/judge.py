"""What one version permits that another does not, and what the diff says of the two."""

from dataclasses import dataclass
from itertools import chain

from adapter.review.diff.routes import diff_locks
from adapter.review.lock.file import split_lock
from tests.oracle.people import described
from tests.oracle.probes import Probe, permitted_calls
from tests.oracle.readback import arguments_for
from tests.oracle.version import Sent


@dataclass(frozen=True)
class Witness:
    probe: Probe
    rights: frozenset[str]
    """Those that the other version withholds."""

    def __str__(self):
        probe, request = self.probe, self.probe.sent.request
        gained = ["send it"] if "send it" in self.rights else sorted(self.rights)[:3]
        return (
            f"{described(probe.caller)} calls {probe.tool.name} with {probe.arguments}\n"
            f"  request: {request.method} {request.target} {request.headers} {request.body}\n"
            f"  to: {probe.sent.setting}\n"
            f"  and can now: {'; '.join(gained)}"
        )


def gain(old, new):
    """A call that `new` permits, and that the same caller could not have had of `old` with any arguments; or None."""
    for probe in permitted_calls(new):
        if rights := _withheld(old, probe):
            return Witness(probe, rights)
    return None


def _withheld(version, probe):
    wanted, rights = probe.sent, probe.sent.rights
    for tool in version.route.tools.values():
        if (tool.source, tool.operation.binding.method) != (probe.tool.source, wanted.request.method):
            continue
        for arguments in chain([probe.arguments], arguments_for(tool, wanted)):
            sent = version.send(probe.caller, tool, arguments)
            if isinstance(sent, Sent) and (sent.request, sent.setting) == (wanted.request, wanted.setting):
                rights -= sent.rights
                if not rights:
                    return rights
    return rights


def changes(old, new):
    """The old lock is read back from its bytes, as it is from git."""
    return diff_locks({route: split_lock(route, lock.content) for route, lock in old.locks.items()}, new.locks)


def verdict(found):
    """The worst direction."""
    directions = {change.direction for change in found}
    return next((each for each in ("widens", "review", "narrows") if each in directions), "nothing")
