"""adapter lock"""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from adapter.cli.shared.output import note, print_diagnostics, progress, say
from adapter.project.load import load_project
from adapter.project.locks import write_locks

_Switch = Annotated[bool, Parameter(negative="")]


def lock(*, rename: _Switch = False, rederive: _Switch = False) -> None:
    """Write each route's whole effective policy to routes/NAME.lock.

    Parameters
    ----------
    rename
        Let go of the names and domains that the locks hold, and take those derived today.
    rederive
        Let go of the risks that the locks hold from an earlier release, and take those derived today.
    """
    with progress() as update:
        project = load_project(Path.cwd(), rename=rename, rederive=rederive, relock=True, progress=update)
    print_diagnostics(project.diagnostics)
    changed = write_locks(project)
    for file in changed:
        say(f"{'wrote' if (project.root / file).exists() else 'removed'} {file}")
    if not changed:
        note(
            "The locks are up to date." if project.routes else "There are no routes: add one with `adapter route add`."
        )
