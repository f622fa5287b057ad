"""The names, domains and risks that locks hold, read without parsing them, and out of a merge conflict too."""

import hashlib
import re
from contextlib import suppress
from typing import TypeAlias

from adapter.config.document import read_document
from adapter.model.capability import Capability, KeptName
from adapter.model.diagnostic import Diagnostic, Location, ProjectError
from adapter.review.lock.file import lock_file
from adapter.review.lock.types import LockedName

OperationKey: TypeAlias = tuple[str, str]
"""A source, and the method and path of one of its operations."""

_HOLDING = re.compile(
    rb"\n  (\S+): *\n    operation: (.+)\n    source: (.+)\n    domain: (.+)\n    seal: (.+)(?:\n    held_risk: (.+))?"
)
_CONFLICT = re.compile(rb"(?ms)^<{7}[^\n]*\n(.*?)(?:^\|{7}[^\n]*\n.*?)?^={7}\n(.*?)^>{7}[^\n]*\n")


def locked_name(tool: Capability) -> LockedName:
    operation, source, domain = tool.operation.key, tool.source, tool.domain
    return LockedName(
        operation=operation, source=source, domain=domain, seal=seal_of(tool.name, operation, source, domain)
    )


class HeldNames:
    """Where locks disagree, the one that was read first wins."""

    def __init__(self) -> None:
        self.by_operation: dict[OperationKey, KeptName] = {}
        self.risk_marks: dict[OperationKey, str] = {}
        """Each `held_risk` as it is written. Only the operation can tell whether its seal is whole."""
        self.edits: list[Diagnostic] = []
        self._names: set[str] = set()
        self._sealed: set[tuple[bytes, ...]] = set()

    def read(self, route: str, content: bytes) -> None:
        sides = [_CONFLICT.sub(side, content) for side in (rb"\1", rb"\2")] if b"\n=======\n" in content else [content]
        for written in [found for side in sides for found in _HOLDING.findall(side) if found not in self._sealed]:
            name, operation, source, domain, seal, held_risk = map(_unquoted, written)
            if seal != seal_of(name, operation, source, domain):
                self.edits.append(_edited(route, content, written[0]))
                continue
            self._sealed.add(written)
            if held_risk:
                self.risk_marks.setdefault((source, operation), held_risk)
            if name not in self._names and (source, operation) not in self.by_operation:
                self.by_operation[source, operation] = KeptName(name, domain)
                self._names.add(name)


def seal_of(*values: str) -> str:
    """Shows an edit. It is no signature: what stops a forged name is that the diff reports it."""
    return "x" + hashlib.sha256("\n".join(values).encode()).hexdigest()[:7]


def _unquoted(written: bytes) -> str:
    with suppress(ProjectError):
        if written.startswith(b'"'):
            return str(read_document("", written).data)
    return written.rstrip().decode(errors="replace")


def _edited(route: str, content: bytes, name: bytes) -> Diagnostic:
    location = Location(lock_file(route), content.count(b"\n", 0, content.find(b"\n  %b:" % name)) + 2)
    message = f'the name, operation or domain of "{_unquoted(name)}" was edited by hand, so it is no longer held'
    fix = 'to rename a tool, set "name" or "scope" in its policy file; then run `adapter lock`'
    return Diagnostic(location, "edited-lock", message, fix, "warning")
