"""The reference of the commands, from the same parameters and docstrings as `--help`."""

import inspect
import re
import typing
from collections.abc import Iterator
from typing import Any, Literal

from cyclopts import App, Argument

from adapter.cli.main import COMMANDS, build_app
from manual.keys import LINKS
from manual.markdown import table


def commands() -> dict[str, App]:
    """By the words that follow `adapter`, in the order of `--help`."""
    root = build_app()
    return dict(found for group in COMMANDS.values() for name in group for found in _under(name, root[name]))


def _under(words: str, app: App) -> Iterator[tuple[str, App]]:
    if app.default_command:
        yield words, app
    for name in app:
        if not name.startswith("-"):
            yield from _under(f"{words} {name}", app[name])


def commands_reference() -> str:
    return "\n".join(_section(words, app) for words, app in commands().items())


def _section(words: str, app: App) -> str:
    about = re.split(r"\n\n(?:Parameters\n-|Args:)", inspect.getdoc(app.default_command) or "")[0]
    arguments = app.assemble_argument_collection(parse_docstring=True)
    rows = [(f"`{_name(argument)}`", _default(argument), _meaning(words, argument)) for argument in arguments]
    text = f"## `adapter {words}`\n\n{about} [More]({LINKS['commands'][words]})\n"
    return text + ("\n" + table(["Argument", "Default", "Meaning"], rows) if rows else "")


def _name(argument: Argument) -> str:
    kind = argument.field_info.kind
    if kind is inspect.Parameter.KEYWORD_ONLY:
        return argument.name
    return argument.name.lstrip("-").upper().replace("-", "_") + "..." * (kind is inspect.Parameter.VAR_POSITIONAL)


def _default(argument: Argument) -> str:
    if argument.required:
        return "required"
    value = argument.field_info.default
    return "" if value is inspect.Parameter.empty or not value else f"`{value}`"


def _meaning(words: str, argument: Argument) -> str:
    if not argument.parameter.help:
        raise ValueError(f"{argument.name} of `adapter {words}` needs a line in its command's docstring")
    choices = ", ".join(f"`{choice}`" for choice in _choices(argument.hint))
    return argument.parameter.help + (f" It takes {choices}." if choices else "")


def _choices(hint: Any) -> list[object]:
    parts = typing.get_args(hint)
    return list(parts) if typing.get_origin(hint) is Literal else [each for part in parts for each in _choices(part)]
