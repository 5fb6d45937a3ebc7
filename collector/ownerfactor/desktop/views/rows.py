"""The history as rows of means, in CSV or JSON. What was not seen has no value, not zero."""

import csv
import json
from collections.abc import Iterable, Iterator
from typing import TextIO

from ownerfactor.base.errors import OwnerFactorError
from ownerfactor.base.levels import MEASUREMENTS, Levels, Span
from ownerfactor.base.words import duration
from ownerfactor.desktop.history.reader import History
from ownerfactor.desktop.views.window import Window, recorded
from ownerfactor.logs.intervals import to_cell
from ownerfactor.logs.times import iso

MOST_ROWS = 100_000

_SHARES = ("free", "owner", "off")


def grid(history: History, window: Window, step: int | None) -> list[Span]:
    """Rows of `step` seconds, counted from 1970, and cut short at the window's ends."""
    step = step or history.step_at(min(window.start, history.end - window.seconds))
    kept = history.step_at(max(window.start, recorded(history).start))
    if step < kept:
        raise OwnerFactorError(
            f"only rows of {duration(kept)} are kept that far back; "
            "ask for a coarser --resolution or a shorter --last"
        )
    if window.seconds > MOST_ROWS * step:
        raise OwnerFactorError(f"that is over {MOST_ROWS:,} rows; ask for a coarser --resolution")
    first, last = -(-window.start // step) * step, window.end // step * step
    edges = [window] if first > last else [(window.start, first), (first, last), (last, window.end)]
    rows = []
    for start, end in edges:
        if length := min(step, end - start):
            means = zip(range(start, end, length), history.rows(start, end, length), strict=True)
            rows += [Span(time, time + length, levels) for time, levels in means]
    return rows


def write_csv(file: TextIO, machine: str, rows: Iterable[Span]) -> None:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(["machine", "start", "end", *dict(_means(Levels()))])
    for start, end, levels in rows:
        cells = ("" if mean is None else _decimal(mean) for _, mean in _means(levels))
        writer.writerow([to_cell(machine), iso(start), iso(end), *cells])


def write_json(file: TextIO, machine: str, rows: Iterable[Span]) -> None:
    """A row a line, so that two years can still be read with `less`."""
    file.write(f'{{"machine": {json.dumps(machine)}, "rows": [')
    for index, (start, end, levels) in enumerate(rows):
        row = {"start": iso(start), "end": iso(end), **dict(_means(levels))}
        file.write(f"{',' if index else ''}\n{json.dumps(row)}")
    file.write("\n]}\n")


def _means(levels: Levels) -> Iterator[tuple[str, float | None]]:
    known = levels.observed + levels.off > 0
    for name in _SHARES:
        yield name, round(getattr(levels, name), 6) if known else None
    yield "unknown", round(levels.unknown, 6)
    for coverage, names in MEASUREMENTS.items():
        seen = getattr(levels, coverage)
        yield coverage, round(seen, 6) if seen else None
        for name in names:
            yield name, round(getattr(levels, name) / seen, 6) if seen else None


def _decimal(number: float) -> str:
    return f"{number:.6f}".rstrip("0").rstrip(".")
