"""The tables of docs/reference.md, from the code. To refresh: python -m tests.docs.reference"""

import argparse
import re
from itertools import groupby
from pathlib import Path

from ownerfactor.cron import main as cron

from ownerfactor import cli
from ownerfactor.cli.setup import ROLES
from ownerfactor.model.catalog import ATTRIBUTES

SETTINGS = dict.fromkeys(setting for role in ROLES.values() for setting in role.settings)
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
    """Those that differ only in a number, such as a window's days, share a row."""
    rows = []
    for _, names in groupby(ATTRIBUTES, key=lambda name: re.sub(r"\d+", "N", name)):
        first, *others = names
        unit, meaning = ATTRIBUTES[first]
        likewise = f" Likewise {', '.join(map(code, others))}." if others else ""
        rows.append((code(first), unit, meaning + likewise))
    return table(("Attribute", "Unit", "Meaning"), rows)


def knobs():
    setup = parsers()["ownerfactor setup"]
    options = {a.dest: f", `{a.option_strings[0]}`" for a in setup._actions if a.option_strings}
    rows = [
        (code(s.knob) + options.get(s.knob, ""), s.default and code(s.default), s.meaning)
        for s in SETTINGS
    ]
    return table(("Knob and option", "Default", "Meaning"), rows)


def commands():
    """The options that set knobs are in the table of knobs, and --help explains the rest."""
    left_out = {"help", *(setting.knob for setting in SETTINGS)}
    rows = [
        (
            code(name.removeprefix("ownerfactor ")),
            sentence(parser.description),
            " ".join(argument(a) for a in parser._actions if a.dest not in left_out),
        )
        for name, parser in parsers().items()
    ]
    return table(("Command", "Purpose", "Arguments"), rows)


def argument(action):
    value = action.metavar or "|".join(action.choices or ())
    value += "..." if action.nargs in ("+", "*") else ""
    return code(f"{'/'.join(action.option_strings)} {value}".strip())


def code(text):
    return f"`{text}`"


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
