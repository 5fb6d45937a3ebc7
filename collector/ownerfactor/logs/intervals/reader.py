"""The reader of `machine,start,end,state` files."""

import re
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import tzinfo
from functools import cache
from pathlib import Path

from ownerfactor.base.errors import OwnerFactorError
from ownerfactor.base.levels import FREE, OWNER, Levels, Span
from ownerfactor.logs.format import Evidence, InputFile
from ownerfactor.logs.intervals import COLUMNS, STATES, from_cell
from ownerfactor.logs.intervals.table import Row, Table
from ownerfactor.logs.times import DayOrMonth, day_comes_first, parse_time, share_an_offset

NAME = "intervals"

_Interval = tuple[int, int, int, int, Levels]  # start, end, which file, line, state

_HEADER = re.compile("^" + "".join(rf"(?=.*\b{name}\b)" for name in COLUMNS), re.I | re.M)
_OWNER_ALONE = (
    "there are owner rows but no free ones, so the machine looks never free. "
    "Time that no row covers is unknown: add free rows for it"
)
_MARK = re.compile(r"#(?!N/A|[A-Z/0]+[!?])")  # A spreadsheet's #N/A or #REF! is no comment.
_SWALLOWED_STATE = rf"(?im)(^|[,;\t|]) *({'|'.join(STATES)}) *([,;\t|]|\r?$)"
_CONTROL = re.compile(r"[\0-\x1f\x7f]")  # It cannot be seen, and would make a second machine.
_DITTO_MARKS = {'"', '""', "''", "\u3003", "\u201c", "\u201d", "\u201e"}


def recognises(file: InputFile) -> bool:
    return bool(_HEADER.search(file.head_text))


def read(machine: str, files: list[InputFile], zone: tzinfo | None) -> Iterator[Evidence]:
    tables = (Table(file.path, file.whole(), COLUMNS) for file in files)
    paths = [file.path for file in files]
    for name, spans in _read_tables(tables, zone).items():
        states = {span.levels for span in spans}
        warnings = [_OWNER_ALONE] if OWNER in states and FREE not in states else []
        yield Evidence(NAME, name, paths, spans, warnings=warnings)


def _read_tables(tables: Iterable[Table], zone: tzinfo | None) -> dict[str, list[Span]]:
    """Each machine's rows as sorted, disjoint spans; neighbours in one state are joined.

    Times with no UTC offset are read in `zone`. One bad line fails the whole call.
    """
    intervals: dict[str, list[_Interval]] = defaultdict(list)
    paths: list[Path] = []
    for table in tables:
        for machine, found in _read_table(table, len(paths), zone).items():
            intervals[from_cell(machine)] += found
        paths.append(table.path)
    return {name: _spans(name, intervals.pop(name), paths) for name in sorted(intervals)}


def _read_table(
    table: Table, file: int, zone: tzinfo | None, day_first: bool | None = None
) -> dict[str, list[_Interval]]:
    now = time.time()
    intervals: dict[str, list[_Interval]] = defaultdict(list)
    for (line, (machine, start_text, end_text, _), _), state in _data_rows(table):
        local = None if share_an_offset(start_text, end_text) else zone
        try:
            start = parse_time(text := start_text, local, day_first)
            end = parse_time(text := end_text, local, day_first)
        except ValueError as problem:
            if isinstance(problem, DayOrMonth):
                cells = (cell for row, _ in _data_rows(table) for cell in row.wanted[1:3])
                if (day_first := day_comes_first(cells)) is not None:
                    return _read_table(table, file, zone, day_first)
            raise table.error(line, f"{_show(text)} {problem}") from None
        if end < start:
            raise table.error(line, f"end {_show(end_text)} is before start {_show(start_text)}")
        if end > now:
            hint = "; write seconds, not milliseconds" if end > 100 * now else ""
            raise table.error(line, f"{_show(end_text)} is in the future{hint}")
        if not (machine := machine.strip()):
            raise table.error(line, "the machine has no name")
        if not machine.isprintable() and _CONTROL.search(machine):
            raise table.error(line, f"the name {_show(machine)} holds a control character")
        if machine in _DITTO_MARKS:
            raise table.error(line, "write the machine's name in place of the ditto mark")
        if start < end:
            intervals[machine].append((start, end, file, line, state))
    return intervals


def _data_rows(table: Table) -> Iterator[tuple[Row, Levels]]:
    """Each row with its state, less blank rows, comments and repeated headers."""
    plain_names = cache(lambda: _names_in_unmarked_rows(table))
    for row in table.rows():
        state = _state(row)
        text = "".join(row.cells).lstrip()
        if "\n" in text or "\r" in text:
            _check_quotes(table, row)
        if _MARK.match(text) and (state is None or _is_commented_out(row, plain_names())):
            continue
        if state is not None:
            yield row, state
        elif not table.is_filler(row):
            problem = f"state {_show(row.wanted[3])} is not one of {', '.join(STATES)}"
            raise table.error(row.line, problem)


def _state(row: Row) -> Levels | None:
    return STATES.get(row.wanted[3].strip().lower())


def _is_commented_out(row: Row, plain_names: set[str]) -> bool:
    """Whether a row's # is a comment's, and not part of a name such as #12 or of a row number."""
    name = row.wanted[0].strip()
    if "".join(row.cells).lstrip().startswith("# "):
        return True
    if re.fullmatch(r"#\d+", name):
        return name[1:] in plain_names
    return bool(plain_names)


def _names_in_unmarked_rows(table: Table) -> set[str]:
    rows = (row for row in table.rows() if not _MARK.match("".join(row.cells).lstrip()))
    return {row.wanted[0].strip() for row in rows if _state(row)}


def _check_quotes(table: Table, row: Row) -> None:
    """Refuse a cell that has swallowed rows. CSV takes two ditto marks for a pair of quotes."""
    for cell in row.cells:
        if all(re.search(sign, cell) for sign in (r"[\r\n]", r"\d\d", _SWALLOWED_STATE)):
            raise table.error(
                row.line, 'a stray " or a ditto mark makes one cell of several rows; remove it'
            )


def _spans(machine: str, intervals: list[_Interval], paths: Sequence[Path]) -> list[Span]:
    spans: list[Span] = []
    last_end = last_file = last_line = 0
    for start, end, file, line, state in sorted(intervals):
        if start <= last_end and state is spans[-1].levels:
            if end <= last_end:
                continue
            start = spans.pop().start
        elif start < last_end:
            other = f"line {last_line}" + (f" of {paths[last_file]}" if last_file != file else "")
            raise OwnerFactorError(
                f"{paths[file]}, line {line}: this interval of {_show(machine)} overlaps {other}, "
                "which has another state"
            )
        spans.append(Span(start, end, state))
        last_end, last_file, last_line = end, file, line
    return spans


def _show(cell: str) -> str:
    return repr(cell if len(cell) <= 60 else cell[:60] + "...")
