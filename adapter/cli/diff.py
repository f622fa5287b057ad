"""adapter diff"""

from pathlib import Path
from typing import Literal

from adapter.cli.shared.output import note, print_diagnostics, progress, say
from adapter.project.changes import changes_since
from adapter.review.output import changes as formats


def diff(
    *,
    base: str = "HEAD",
    format: Literal["text", "markdown", "json", "github"] = "text",
    fail_on: Literal["widens"] | None = None,
) -> int:
    """Say how exposure changed between the locks at a git revision and the files as they are now.

    Parameters
    ----------
    base
        The revision to compare with.
    format
        Markdown fits a pull-request comment; github adds workflow annotations to the text.
    fail_on
        Exit with 1 unless every change narrows.
    """
    with progress() as update:
        found = changes_since(Path.cwd(), base, update)
    changes, stale = found.changes, found.stale
    if format == "github":
        say(formats.as_annotations(changes, base, found.locks, found.folder))
    elif format == "json":
        say(formats.as_json(changes))
    else:
        say(formats.as_markdown(changes, base) if format == "markdown" else formats.as_text(changes, base))
    print_diagnostics(found.problems)
    if stale:
        locks_named = ", ".join(stale) if len(stale) <= 3 else f"{len(stale)} of its locks"
        note(f"The project differs from {locks_named}; run `adapter lock` before you commit.")
    return int(fail_on is not None and not found.only_narrow)
