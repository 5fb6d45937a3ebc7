"""The tables of docs/reference.md, from the code. To refresh: python -m tests.docs.reference"""

import argparse
import re
from pathlib import Path

from ownerfactor.cron import main as cron

from ownerfactor import cli
from ownerfactor.cli.setup import ROLES
from ownerfactor.model.catalog import ATTRIBUTES

SETTINGS = dict.fromkeys(setting for role in ROLES.values() for setting in role.settings)
SHARED = ("state_dir", "json")
PAGE = Path(__file__).parents[2] / "docs/reference.md"


def parsers():
    """By the words that run each command."""
    actions = cli.build_parser()._actions
    commands = next(a for a in actions if isinstance(a, argparse._SubParsersAction)).choices
    return {parser.prog: parser for parser in (*commands.values(), cron.build_parser())}


def table(headings, rows):
    lines = [" | ".join(cell.replace("|", r"\|") for cell in row) for row in (headings, *rows)]
    first, *rest = (f"| {line} |\n" for line in lines)
    return "".join([first, "|---" * len(headings) + "|\n", *rest])


def attributes():
    rows = [(f"`{name}`", *attribute) for name, attribute in ATTRIBUTES.items()]
    return table(("Attribute", "Unit", "Meaning"), rows)


def knobs():
    setup = parsers()["ownerfactor setup"]
    options = {a.dest: f"`{a.option_strings[0]}`" for a in setup._actions if a.option_strings}
    rows = [
        (f"`{s.knob}`", options.get(s.knob, ""), s.default and f"`{s.default}`", s.meaning)
        for s in SETTINGS
    ]
    return table(("Knob", "Option", "Default", "Meaning"), rows)


def commands():
    return "\n".join(command(name, parser) for name, parser in parsers().items())


def command(name, parser):
    """What many commands share, and the options that set knobs, are explained once."""
    told_elsewhere = {"help", *SHARED, *(setting.knob for setting in SETTINGS)}
    shared = [f"`{a.option_strings[0]}`" for a in parser._actions if a.dest in SHARED]
    also = f" Takes {' and '.join(shared)}." if shared else ""
    own = "".join(argument(a) for a in parser._actions if a.dest not in told_elsewhere)
    return f"### `{name}`\n\n{sentence(parser.description)}{also}\n\n{own}".rstrip() + "\n"


def argument(action):
    value = action.metavar or "|".join(action.choices or ())
    value += "..." if action.nargs in ("+", "*") else ""
    spelling = f"{', '.join(action.option_strings)} {value}".strip()
    return f"- `{spelling}`: {action.help % vars(action)}\n"


def sentence(text):
    return f"{text[0].upper()}{text[1:]}."


def refreshed(page):
    for part in (attributes, knobs, commands):
        start = f"<!-- {part.__name__} -->\n"
        before, after = re.split(f"{start}.*?(?=<!-- end -->)", page, flags=re.DOTALL)
        page = f"{before}{start}\n{part()}\n{after}"
    return page


if __name__ == "__main__":
    PAGE.write_text(refreshed(PAGE.read_text()))
