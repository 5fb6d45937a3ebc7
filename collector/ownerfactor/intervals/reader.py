"""The one reader of `machine,start,end,state` files, for `import` and `replay`."""

import time
from collections import defaultdict
from collections.abc import Sequence
from datetime import tzinfo
from pathlib import Path

from ownerfactor.errors import OwnerFactorError
from ownerfactor.intervals import COLUMNS, STATES
from ownerfactor.intervals.cells import from_cell
from ownerfactor.intervals.table import Table
from ownerfactor.intervals.times import DayOrMonth, day_comes_first, parse_time
from ownerfactor.levels import UNKNOWN, Levels, Span

_Row = tuple[int, int, int, int, Levels]  # start, end, which file, line, state


def read_intervals(paths: Sequence[Path], zone: tzinfo | None) -> dict[str, list[Span]]:
    """Each machine's known time as sorted, disjoint spans; neighbours in one state are joined.

    Times with no UTC offset are read in `zone`. One bad line fails the whole call.
    """
    rows: dict[str, list[_Row]] = defaultdict(list)
    for file, path in enumerate(paths):
        for machine, found in _read_file(Table(path, COLUMNS), file, zone).items():
            rows[machine] += found
    spans = {machine: _spans(machine, rows.pop(machine), paths) for machine in sorted(rows)}
    if not any(spans.values()):
        where = paths[0] if len(paths) == 1 else "these files"
        raise OwnerFactorError(f"there is no free, owner or off time in {where}")
    return {machine: known for machine, known in spans.items() if known}


def _read_file(
    table: Table, file: int, zone: tzinfo | None, day_first: bool | None = None
) -> dict[str, list[_Row]]:
    now = time.time()
    rows: dict[str, list[_Row]] = defaultdict(list)
    for line, cells in table.rows():
        machine, start_text, end_text, state_text = cells
        state = STATES.get(state_text) or STATES.get(state_text.strip().lower())
        if state is None:
            if table.is_filler(cells):
                continue
            raise table.error(line, f"state {_show(state_text)} is not one of {', '.join(STATES)}")
        try:
            start = parse_time(text := start_text, zone, day_first)
            end = parse_time(text := end_text, zone, day_first)
        except ValueError as problem:
            if isinstance(problem, DayOrMonth):
                day_first = day_comes_first(cell for _, row in table.rows() for cell in row[1:3])
                if day_first is not None:
                    return _read_file(table, file, zone, day_first)
            raise table.error(line, f"{_show(text)} {problem}") from None
        if end < start:
            raise table.error(line, f"end {_show(end_text)} is before start {_show(start_text)}")
        if end > now:
            hint = "; write seconds, not milliseconds" if end > 100 * now else ""
            raise table.error(line, f"{_show(end_text)} is in the future{hint}")
        if not (machine := machine.strip()):
            raise table.error(line, "the machine has no name")
        if start < end:
            rows[machine].append((start, end, file, line, state))
    return {from_cell(machine): found for machine, found in rows.items()}


def _spans(machine: str, rows: list[_Row], paths: Sequence[Path]) -> list[Span]:
    spans: list[Span] = []
    last_end = last_file = last_line = 0
    last_state = UNKNOWN
    for start, end, file, line, state in sorted(rows):
        if start < last_end:
            other = f"line {last_line}" + (f" of {paths[last_file]}" if last_file != file else "")
            raise OwnerFactorError(
                f"{paths[file]}, line {line}: this interval of {_show(machine)} overlaps {other}"
            )
        if state is not UNKNOWN:
            if start == last_end and state is last_state:
                start = spans.pop().start
            spans.append(Span(start, end, state))
        last_end, last_file, last_line, last_state = end, file, line, state
    return spans


def _show(cell: str) -> str:
    return repr(cell if len(cell) <= 60 else cell[:60] + "...")
