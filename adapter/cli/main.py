"""The `adapter` command. Each subcommand's module is imported only when it runs."""

import io
import os
import sys
from importlib.metadata import version

from cyclopts import App, CycloptsError, Parameter

from adapter.cli.shared.output import UsageError, note, print_diagnostics
from adapter.model.diagnostic import CommandError, ProjectError
from adapter.model.gc_pause import slow_the_collector

COMMANDS = {
    "Build": {
        "init": ("init:init", "Make a project from OpenAPI specs."),
        "pull": ("pull:pull", "Write the tools of MCP servers to their snapshots."),
        "route": ("route:app", "Add a route."),
        "catalog": ("catalog:catalog", "List every operation with its name, risk and scope."),
        "lint": ("lint:lint", "Find tools that a model will misuse or miss."),
        "search": ("search:search", "Search a route's tools, with scores."),
        "eval": ("eval:evaluate", "Measure search on your own queries."),
        "call": ("call:call", "Try a tool through the real pipeline."),
    },
    "Review": {
        "lock": ("lock:lock", "Write each route's effective policy to its lock."),
        "check": ("check:check", "Validate the project, verify the locks and run the route tests."),
        "diff": ("diff:diff", "Say how exposure changed since a git revision."),
        "explain": ("explain:explain", "Show a decision and the lines that made it."),
        "report": ("report:report", "Write an HTML page for a security review."),
    },
    "Run": {
        "serve": ("serve:serve", "Serve every route."),
        "token": ("token:token", "Print a token from the dev issuer."),
        "connect": ("connect:connect", "Print the configuration for an MCP client."),
        "calls": ("calls:app", "List, approve and resolve journalled calls."),
        "sessions": ("sessions:app", "List and end the sessions of users who signed in."),
        "block": ("block:block", "Switch off a tool, source, route, subject or client."),
        "unblock": ("block:unblock", "Lift a block."),
        "audit": ("audit:app", "Read, verify or prune the audit trail."),
        "stats": ("stats:stats", "Say what the audit trail suggests changing."),
    },
}


def main() -> int:
    # OpenBLAS's threads spin when numpy is imported, and search never needs them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    slow_the_collector()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    return run(sys.argv[1:])


def run(words: list[str]) -> int:
    try:
        status = build_app()(_enter_folder(words), exit_on_error=False)
        sys.stdout.flush()
    except CycloptsError:  # It has printed its own message.
        return 2
    except UsageError as error:
        note(f"adapter: {error}")
        return 2
    except ProjectError as error:
        print_diagnostics(error.diagnostics)
        return 1
    except BrokenPipeError:  # Such as `adapter audit | head`. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (CommandError, OSError) as error:
        note(f"adapter: {error}")
        return 1
    return status or 0


def build_app() -> App:
    app = App(
        name="adapter",
        help="Serve an OpenAPI spec as governed, searchable MCP routes.\n\nCommands run in the project folder, "
        "or take `-C DIR`.",
        version=lambda: version("openapi-mcp-adapter"),
        default_parameter=Parameter(negative=()),
        result_action="return_value",
    )
    for group, commands in COMMANDS.items():
        for name, (target, summary) in commands.items():
            app.command(f"adapter.cli.{target}", name=name, help=summary, group=group)
    return app


def _enter_folder(words: list[str]) -> list[str]:
    """Acts on `-C DIR`, before or after the subcommand, and returns the other words."""
    options = words[: words.index("--")] if "--" in words else words
    if "-C" not in options:
        return words
    at = options.index("-C")
    if at + 1 == len(options):
        raise UsageError("-C needs a folder")
    try:
        os.chdir(words[at + 1])
    except OSError as error:
        raise UsageError(f"cannot enter {words[at + 1]}: {error.strerror}") from None
    return _enter_folder(words[:at] + words[at + 2 :])
