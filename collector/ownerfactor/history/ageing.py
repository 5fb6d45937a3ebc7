"""Thinning old history, without letting a wrong clock age it.

A long gap looks the same whether the machine was off or its clock jumped ahead. So the gap is
recorded at once, but stays on probation: until two weeks have been recorded after it, the
snapshot is thinned as if the gap had not happened, and the gap can be taken out again.
"""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from ownerfactor.history.schema import Schema
from ownerfactor.history.timeline import averaged, clipped, patched, unknown
from ownerfactor.levels import DAY, HOUR, UNKNOWN, Span

LONG_GAP = DAY
PROBATION = 14 * DAY

Gap = tuple[int, int]


class Survey(NamedTuple):
    last: Span | None
    gaps_on_probation: list[Gap]

    @property
    def end(self) -> int:
        return self.last.end if self.last else 0

    @property
    def trusted_time(self) -> int:
        return self.gaps_on_probation[0][0] if self.gaps_on_probation else self.end


def survey(spans: Iterable[Span]) -> Survey:
    last = None
    gaps: list[tuple[Gap, int]] = []  # each with the seconds recorded before it
    running_until = recorded = 0
    for last in spans:
        if last.levels.running:
            if last.start - running_until > LONG_GAP:
                gaps.append(((running_until, last.start), recorded))
                running_until = last.start
            recorded += last.end - running_until
            running_until = last.end
    return Survey(last, [gap for gap, before in gaps if recorded - before < PROBATION])


def thinned(spans: Iterable[Span], found: Survey, schema: Schema) -> Iterator[Span]:
    """Contiguous spans from time 0, no finer or older than the archives could need."""
    now = found.trusted_time - LONG_GAP  # a jump too short to be a long gap must not age it either
    needed_from = {
        step: (now - step * rows) // DAY * DAY
        for step, rows in schema.rows_by_step.items()
        if step <= HOUR
    }

    def row_at(time: int) -> tuple[int, int]:
        step = next((step for step, start in needed_from.items() if time >= start), HOUR)
        return time // step * step, (time // step + 1) * step

    def is_hole(span: Span) -> bool:
        row_start, row_end = row_at(span.start)
        return span.levels == UNKNOWN and span.seconds >= row_end - row_start

    kept = patched(clipped(spans, needed_from[HOUR], found.end), 0, None, unknown)
    # Holes keep their exact edges, so that an import can fill them to the second.
    for hole, group in groupby(kept, is_hole):
        if hole:
            yield from group
        else:
            yield from averaged(group, row_at)


def cuts_to_end_by(found: Survey, time: int) -> list[Gap] | None:
    """What to cut from the gaps that reach into the future, or None if they are too short."""
    cuts = []
    excess = found.end - time
    for start, end in reversed(found.gaps_on_probation):
        if end > time and excess > 0:
            cuts.append((max(start, end - excess), end))
            excess -= end - cuts[-1][0]
    return cuts if cuts and excess < LONG_GAP else None


def without(spans: Iterable[Span], cuts: list[Gap]) -> Iterator[Span]:
    """The spans with those stretches of time removed, and all that follows moved earlier."""

    def moved(time: int) -> int:
        return time - sum(min(time, end) - start for start, end in cuts if start < time)

    for start, end, levels in spans:
        if moved(start) < moved(end):
            yield Span(moved(start), moved(end), levels)
