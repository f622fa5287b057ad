"""`adapter report`."""

import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from adapter.cli.shared.output import note, open_project
from adapter.model.diagnostic import CommandError
from adapter.project.locks import compiled_locks, lock_problems
from adapter.review.report.page import render_report

DEFAULT_FILE = Path("adapter-report.html")


def report(*, output: Annotated[Path | None, Parameter(alias="-o")] = None) -> None:
    """Write one static HTML page for a security review. It needs no server, network or secret.

    Args:
        output: The file to write. The default is stdout, or adapter-report.html when that is a terminal.
    """
    project = open_project()
    stale = lock_problems(project, compiled_locks(project)).keys() & project.routes.keys()
    page = render_report(project.root.name, project.settings, project.catalog, project.routes, stale)
    if output is None and not sys.stdout.isatty():
        sys.stdout.write(page)
        return
    output = output or DEFAULT_FILE
    try:
        output.write_bytes(page.encode())
    except OSError as error:
        raise CommandError(f"{output} cannot be written: {error.strerror}") from None
    note(f"Wrote {output.absolute()}")
