"""`adapter calls`: looks into the journal, and settles what it cannot know."""

import asyncio
import json as json_format
from typing import Annotated, Literal

from cyclopts import App, Parameter, validators

from adapter.cli.shared.database import format_time, open_database
from adapter.cli.shared.output import note, print_json, print_table, say
from adapter.gateway.operator import resolve_call
from adapter.model.diagnostic import CommandError
from adapter.model.values import JsonObject
from adapter.store.database import Database
from adapter.store.journal import machine
from adapter.store.journal.entry import JournalEntry
from adapter.store.journal.states import CallState

app = App(name="calls", help="List, approve and resolve journalled calls.")
app.command("adapter.cli.approve:approve", name="approve", help="Approve a call that waits.")
app.command("adapter.cli.approve:reject", name="reject", help="Reject a call that waits.")


@app.command(name="list")
def list_calls(
    *,
    state: CallState | None = None,
    route: str | None = None,
    subject: str | None = None,
    tool: str | None = None,
    limit: Annotated[int, Parameter(validator=validators.Number(gte=1, lte=100_000))] = 100,
    json: bool = False,
) -> None:
    """List writes and calls that needed approval, the most recently changed first.

    Parameters
    ----------
    state
        Only calls in this state. Those that are `unknown` need an operator.
    route
        Only this route.
    subject
        Only this user: the token's `sub`.
    tool
        Only this tool.
    limit
        At most this many.
    json
        Print JSON.
    """
    with open_database() as database:
        found = asyncio.run(machine.Journal(database).find(state, route, subject, tool, limit + 1))
    entries = found[:limit]
    if json:
        print_json({"calls": [_as_json(entry) for entry in entries]})
    elif entries:
        print_table(("call_id", "changed", "state", "route", "subject", "tool", "arguments"), map(_line, entries))
    else:
        note("No calls match.")
    if len(found) > limit:
        note(f"These are the newest {limit} calls. For more, use --limit.")


@app.command
def show(call_id: str, /, *, json: bool = False) -> None:
    """Show one call, with its sensitive arguments masked.

    Parameters
    ----------
    call_id
        From the call's answer, `adapter calls list` or the audit trail.
    json
        Print JSON.
    """
    with open_database() as database:
        entry = _require(database, call_id)
    if json:
        return print_json(_as_json(entry))
    for name, value in _as_json(entry).items():
        if value:
            text = value if isinstance(value, str) else json_format.dumps(value, ensure_ascii=False)
            say(f"{name:<12}{' '.join(text.splitlines())}")
    if entry.state in ("unknown", "lapsed"):
        note(
            f"\nLook for it in the API, where it had the header Idempotency-Key: {entry.id}\n"
            f"Then run: adapter calls resolve {entry.id} --as done|not-done"
        )


@app.command
def resolve(
    call_id: str, /, *, outcome: Annotated[Literal["done", "not-done"], Parameter(name="--as")], comment: str = ""
) -> None:
    """Say what became of a call whose outcome is unknown.

    Parameters
    ----------
    call_id
        From `adapter calls list --state unknown`.
    outcome
        `done` if it took effect, `not-done` to let the caller send it again.
    comment
        Kept in the audit trail.
    """
    with open_database() as database:
        if not resolve_call(database, call_id, outcome, comment):
            state = _require(database, call_id).state
            raise CommandError(f'call {call_id} is in state "{state}"; only an unknown outcome can be resolved')
    then = "Its caller is told that it took effect." if outcome == "done" else "Its caller may send it again."
    say(f"Resolved {call_id} as {outcome}. {then}")


def _require(database: Database, call_id: str) -> JournalEntry:
    if entry := asyncio.run(machine.Journal(database).get(call_id)):
        return entry
    raise CommandError(f'the journal has no call "{call_id}"; `adapter calls list` shows those it has')


def _line(entry: JournalEntry) -> tuple[str, ...]:
    changed, arguments = (
        format_time(entry.updated_at, "seconds"),
        json_format.dumps(entry.arguments, ensure_ascii=False),
    )
    return entry.id, changed, entry.state, entry.route, entry.caller.subject, entry.tool, arguments


def _as_json(entry: JournalEntry) -> JsonObject:
    times = {name: getattr(entry, name) for name in ("created_at", "updated_at", "decided_at", "expires_at")}
    return {
        "call_id": entry.id,
        **{name: getattr(entry, name) for name in ("state", "summary", "route", "tool", "risk", "source", "operation")},
        **{name: getattr(entry.caller, name) for name in ("issuer", "subject", "client")},
        **{name: getattr(entry, name) for name in ("arguments", "pins", "why", "approver", "comment")},
        **{name: moment and format_time(moment) for name, moment in times.items()},
    }
