"""A history as `machine,start,end,state` intervals.

A row of history says how long each state lasted, but not in what order. Each state gets its
seconds, in the order that needs the fewest changes of state.
"""

import csv
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, pairwise
from typing import TextIO

from ownerfactor.base.levels import Span
from ownerfactor.logs.intervals import COLUMNS, STATES, to_cell
from ownerfactor.logs.times import iso


def write_intervals(file: TextIO, machine: str, rows: Iterable[Span]) -> None:
    """Write contiguous rows of history as CSV. Unknown time is left out."""
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(COLUMNS)
    for start, end, state in _joined(_pieces(rows)):
        if state != "unknown":
            writer.writerow([to_cell(machine), iso(start), iso(end), state])


def _pieces(rows: Iterable[Span]) -> Iterator[tuple[int, int, str]]:
    before = "unknown"
    beyond: tuple[int, dict[str, int]] = (0, {})
    for (time, seconds), (_, following) in pairwise(chain(map(_by_state, rows), [beyond])):
        for state, length in _in_order(seconds, before, following):
            yield time, time + length, state
            time, before = time + length, state


def _by_state(row: Span) -> tuple[int, dict[str, int]]:
    """The row's start, and whole seconds that add up to its length."""
    seconds, share, taken = {}, 0.0, 0
    for state in STATES:
        share += getattr(row.levels, state)
        if (length := round(share * row.seconds) - taken) > 0:
            seconds[state] = length
            taken += length
    return row.start, seconds


def _in_order(
    seconds: dict[str, int], before: str, following: dict[str, int]
) -> list[tuple[str, int]]:
    """A row's states in order: first the one that carries on, last the one that leads on."""
    order = sorted(seconds, key=lambda state: (state != before, following.get(state, 0)))
    pieces = [(state, seconds[state]) for state in order]
    if len(order) > 1 and order[0] == before and list(following) == [before]:
        # It came and went within this row. The middle is the guess that can be least wrong.
        half = seconds[before] // 2
        return [(before, half), *pieces[1:], (before, seconds[before] - half)]
    return pieces


def _joined(pieces: Iterable[tuple[int, int, str]]) -> Iterator[tuple[int, int, str]]:
    for state, run in groupby((p for p in pieces if p[0] < p[1]), key=lambda piece: piece[2]):
        parts = list(run)
        yield parts[0][0], parts[-1][1], state
