"""Files of `machine,start,end,state` intervals."""

import re

from ownerfactor.base.levels import FREE, OFF, OWNER, UNKNOWN

COLUMNS = ("machine", "start", "end", "state")
STATES = {"free": FREE, "owner": OWNER, "off": OFF, "unknown": UNKNOWN}

_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def to_cell(text: str) -> str:
    """The text, marked so that no spreadsheet runs it as a formula. `from_cell` undoes that."""
    return f"'{text}" if _FORMULA.match(text) else text


def from_cell(cell: str) -> str:
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell
