"""The log line of each call."""

import logging
from collections.abc import Callable

from adapter.model.audit import AuditRow
from adapter.model.values import JsonObject

log = logging.getLogger("adapter.calls")


class CallLog:
    def __init__(self) -> None:
        self.shortcut: Callable[[str, JsonObject], None] | None = None
        """Takes the message and its fields in place of `logging`, whose work is a large part of a read's cost.

        Only a process that has set up the log itself has one. A host application's handlers get records as usual.
        """

    def add(self, row: AuditRow) -> None:
        if not log.isEnabledFor(logging.INFO):
            return
        fields = {name: getattr(row, name) for name in ("route", "subject", "tool", "outcome", "duration_ms")}
        if row.call_id:
            fields["call_id"] = row.call_id
        if self.shortcut:
            self.shortcut(row.kind, fields)
        else:
            log.info(row.kind, extra={"fields": fields})


CALL_LOG = CallLog()
