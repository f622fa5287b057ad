"""`adapter route add`."""

import re
from pathlib import Path

from cyclopts import App

from adapter.cli.shared.output import UsageError, note, progress, say
from adapter.config.settings import NAME
from adapter.project.scaffold.new_route import create_route

app = App(name="route", help="Add a route.")


@app.command
def add(name: str, /) -> None:
    """Write and lock routes/NAME.yaml: a few read tools for callers with the scope NAME, and tests.

    Args:
        name: The route's name. It is served at /mcp/NAME.
    """
    if not re.fullmatch(NAME, name):
        raise UsageError(f'"{name}" cannot name a route: use at most 64 of a-z, 0-9, _ and -, from a letter or digit')
    with progress() as update:
        files = create_route(Path.cwd(), name, update)
    for file in files:
        say(f"created {file}")
    note(f"\nNext: edit the grants and tests in {files[0]}, then run `adapter lock` and `adapter check`.")
