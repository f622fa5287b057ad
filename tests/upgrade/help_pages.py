"""Reads what a command takes from its `--help`."""

import re
from dataclasses import dataclass, field

WIDE = {"COLUMNS": "1000", "NO_COLOR": "1"}
"""So that each row of a page is one plain line."""

_PANEL = re.compile(r"^╭─ (.+?) ─+╮\n(.*?)^╰", re.MULTILINE | re.DOTALL)


@dataclass
class HelpPage:
    subcommands: list = field(default_factory=list)
    parameters: dict = field(default_factory=dict)
    """The choices of each flag, and of each argument by its position. Empty when any value will do."""
    required: set = field(default_factory=set)


def read_help(text):
    page = HelpPage()
    for title, panel in _PANEL.findall(text):
        for position, line in enumerate(panel.splitlines(), 1):
            row = line.strip("│ *")
            if flags := re.match(r"(--?[a-zA-Z][\w-]* +)+", row):
                names = flags[0].split()
            elif title == "Arguments":
                names = [f"argument {position}"]
            else:
                page.subcommands.append(row.split()[0])
                continue
            choices = re.search(r"\[choices: (.*?)\]", row)
            page.parameters |= {name: set(choices[1].split(", ")) if choices else set() for name in names}
            if "[required]" in row:
                page.required.add(names[0])
    return page


def every_page(help_of, words=()):
    """The page of each command that can be reached from the top, by the command's name."""
    page = read_help(help_of(words))
    pages = {" ".join(words): page}
    for name in page.subcommands:
        pages |= every_page(help_of, (*words, name))
    return pages
