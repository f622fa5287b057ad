"""`adapter block` and `adapter unblock`: switch things off and on, on every replica, with no deploy."""

from collections.abc import Collection
from dataclasses import asdict
from pathlib import Path

from adapter.cli.shared.database import format_time, open_database
from adapter.cli.shared.output import UsageError, note, print_json, print_table, say
from adapter.gateway.operator import lift_block, place_block
from adapter.model.diagnostic import CommandError, ProjectError, did_you_mean
from adapter.model.route import BlockKind
from adapter.project.files import yaml_files
from adapter.project.load import load_project, load_settings
from adapter.store.blocks import list_blocks
from adapter.store.text import storable


def block(kind: BlockKind | None = None, value: str | None = None, /, *, reason: str = "", json: bool = False) -> None:
    """Switch off a tool, source, route, subject or client. With no arguments, list the blocks.

    Parameters
    ----------
    kind
        What to block.
    value
        Its exact name, or the token's `sub` or client id.
    reason
        Kept with the block and in the audit trail.
    json
        List the blocks as JSON.
    """
    if kind is None:
        return _list(json)
    if value is None:
        raise UsageError(f"name the {kind} to block: adapter block {kind} VALUE")
    _check(kind, value)
    with open_database() as database:
        added = place_block(database, kind, value, reason)
    say(f'Blocked {kind} "{value}" in {database.name}.' if added else f'The {kind} "{value}" was already blocked.')
    # Only now: a block is urgent, and compiling a large project takes seconds.
    if (known := _names(kind)) is not None and value not in known:
        hint = did_you_mean(value, known, "the block holds for any that is added")
        note(f'adapter: warning: this project serves no {kind} named "{value}"; {hint}')


def unblock(kind: BlockKind, value: str, /) -> None:
    """Lift a block.

    Parameters
    ----------
    kind
        What was blocked.
    value
        As `adapter block` lists it.
    """
    _check(kind, value)
    with open_database() as database:
        if not lift_block(database, kind, value):
            blocked = [block.value for block in database.run_blocking(list_blocks, write=False) if block.kind == kind]
            hint = did_you_mean(value, blocked, "`adapter block` lists the blocks")
            raise CommandError(f'the {kind} "{value}" is not blocked; {hint}')
    say(f'Unblocked {kind} "{value}".')


def _list(as_json: bool) -> None:
    with open_database() as database:
        blocks = database.run_blocking(list_blocks, write=False)
    if as_json:
        print_json({"blocks": [asdict(block) | {"created_at": format_time(block.created_at)} for block in blocks]})
    elif blocks:
        rows = ((b.kind, b.value, format_time(b.created_at, "seconds"), b.operator, b.reason) for b in blocks)
        print_table(("kind", "value", "since", "by", "reason"), rows)
    else:
        note("Nothing is blocked.")


def _check(kind: BlockKind, value: str) -> None:
    if not value.strip():
        raise UsageError(f"the {kind} is empty")
    if storable(value) != value or len(value) > 500:
        raise UsageError(f"the {kind} must be valid text of at most 500 characters")


def _names(kind: BlockKind) -> Collection[str] | None:
    """None when any value may be right, or the project cannot tell."""
    root = Path.cwd()
    try:
        if kind == "tool":
            return {name for route in load_project(root).routes.values() for name in route.tools}
    except ProjectError:
        return None
    if kind == "source":
        return load_settings(root).value.sources.keys()
    return yaml_files(root, "routes", "route")[0].keys() if kind == "route" else None
