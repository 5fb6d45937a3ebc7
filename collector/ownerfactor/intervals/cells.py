"""Keeps a name in a CSV cell from being run as a spreadsheet formula."""

import re

_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def to_cell(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def from_cell(cell: str) -> str:
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell
