"""Why an approved call was not carried out, as far as its approver may know."""

import re

from adapter.gateway.masking import MASK, MAX_VALUES
from adapter.model.values import Json
from adapter.policy.route import Route
from adapter.policy.tool import Tool
from adapter.store.journal.entry import JournalEntry
from adapter.store.text import to_json

# A value that masking replaced, or the mark of a part that it cut, in which there may have been one.
_NOT_RECORDED = re.compile(rf'"{re.escape(MASK)}"|[0-9] more"')


def why_failed(entry: JournalEntry, route: Route, tool: Tool | None) -> str | None:
    """`tool` is None unless its policy is still the one that the call was made under."""
    if entry.state not in ("failed", "not-done", "unknown", "lapsed", "approved"):
        return None
    if not entry.summary:
        return None if entry.state == "approved" else "The server that sent it stopped before it recorded an answer."
    # The status of a read that checks an owner would tell a foreign object from a missing one.
    if entry.risk == "read" and (tool is None or tool.owner):
        return "The last attempt gave no result."
    ending = _sentence(entry.summary)
    if not (entry.result and entry.result.failure):
        return ending
    if tool is None or not route.screen(tool).keeps_out <= entry.result.free_of:
        return f"{ending} The API's message is withheld, because the tool's policy has changed since."
    # An API may repeat a value in any form, and the journal no longer has the real one to look for.
    if _may_lack_a_value(entry.arguments) or _may_lack_a_value(entry.pins):
        return f"{ending} The API's message is withheld, because it may repeat a sensitive value."
    return entry.result.failure.message


def _may_lack_a_value(recorded: Json) -> bool:
    """Release 0.1.0 left no mark where it dropped the fields past its limit."""
    return bool(_NOT_RECORDED.search(to_json(recorded))) or _values_in(recorded) >= MAX_VALUES


def _values_in(value: Json) -> int:
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return 1 + sum(map(_values_in, inner))


def _sentence(summary: str) -> str:
    """A summary holds no value. It is a clause, or the label of an answer, such as "422"."""
    return f"The API answered {summary}." if summary[0].isdigit() else f"{summary[0].upper()}{summary[1:]}."
