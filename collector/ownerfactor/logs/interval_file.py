"""Files of `machine,start,end,state` rows. `intervals/` does the reading."""

import re
from collections.abc import Iterator
from datetime import tzinfo

from ownerfactor.base.levels import FREE, OWNER
from ownerfactor.logs.format import File, Reading
from ownerfactor.logs.intervals import COLUMNS
from ownerfactor.logs.intervals.reader import read_tables
from ownerfactor.logs.intervals.table import Table

NAME = "intervals"

_HEADER = re.compile("^" + "".join(rf"(?=.*\b{name}\b)" for name in COLUMNS), re.I | re.M)
_OWNER_ALONE = (
    "there are owner rows but no free ones, so the machine looks never free. "
    "Time that no row covers is unknown: add free rows for it"
)


def recognises(file: File) -> bool:
    return bool(_HEADER.search(file.head_text))


def read(machine: str, files: list[File], zone: tzinfo | None) -> Iterator[Reading]:
    tables = (Table(file.path, file.whole(), COLUMNS) for file in files)
    paths = [file.path for file in files]
    for name, spans in read_tables(tables, zone).items():
        states = {span.levels for span in spans}
        warnings = [_OWNER_ALONE] if OWNER in states and FREE not in states else []
        yield Reading(NAME, name, paths, spans, warnings=warnings)
