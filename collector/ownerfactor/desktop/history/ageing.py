"""Thinning old history, without letting a wrong clock age it.

A gap looks the same whether the machine was off or its clock jumped ahead. So it is recorded at
once, but ages nothing until the clock has carried on after it: for an hour for each day of the
gap, and for at most two weeks.
"""

from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from ownerfactor.base.levels import DAY, HOUR, QUARTER, UNKNOWN, WEEK, Span
from ownerfactor.base.timeline import averaged, clipped, patched, unknown
from ownerfactor.desktop.history.directory import KEEP, KEPT, Schema, read_note

SHORTEST_GAP = QUARTER
LONGEST_PROBATION = 14 * DAY


def probation(gap_seconds: int) -> int:
    return min(gap_seconds * HOUR // DAY, LONGEST_PROBATION)


def kept_for(state_dir: Path) -> int:
    return int(read_note(state_dir / KEEP) or KEPT)


class Gap(NamedTuple):
    """Time in which the machine did not run, and after which the sampler's clock gave the date."""

    start: int
    end: int
    elapsed_before: int

    @property
    def seconds(self) -> int:
        return self.end - self.start


class Extent:
    """Where a history ends, and how far its dates can be believed."""

    def __init__(self, spans: Iterable[Span], start: int = 0) -> None:
        self.last: Span | None = None
        self.elapsed = 0  # for how long the clock has carried on; no one jump counts for much
        self._gaps: list[Gap] = []
        self._running_until = start
        self._imported_until = 0
        for span in spans:
            self.add(span)

    def add(self, span: Span) -> None:
        self.last = span
        if not span.levels.running:
            return
        gap = span.start - self._running_until
        self.elapsed += min(gap, WEEK) if self._running_until else 0
        if not span.levels.sampled:
            self._imported_until = span.end
        elif gap > SHORTEST_GAP:
            self._gaps.append(Gap(self._running_until, span.start, self.elapsed))
        self.elapsed += span.seconds
        self._running_until = span.end

    @property
    def end(self) -> int:
        return self.last.end if self.last else 0

    @property
    def trusted_time(self) -> int:
        """The time by which the history is aged."""
        doubted = (gap for gap in self._gaps if self._since(gap) < probation(gap.seconds))
        return next((gap.start for gap in doubted if gap.start), self.end)

    @property
    def possible_jumps(self) -> list[Gap]:
        """The recent gaps that no import follows. Imported time brought its own dates."""
        recent = (gap for gap in self._gaps if self._since(gap) < LONGEST_PROBATION)
        return [gap for gap in recent if gap.start >= self._imported_until]

    def _since(self, gap: Gap) -> int:
        return self.elapsed - gap.elapsed_before


def thinned(spans: Iterable[Span], end: int, now: int, keep: int, schema: Schema) -> Iterator[Span]:
    """Contiguous spans from time 0 to `end`, no finer or older than the archives hold at `now`."""
    needed_from = {
        step: (now - step * rows) // HOUR * HOUR
        for step, rows in schema.rows_by_step.items()
        if step < HOUR
    }

    def row_at(time: int) -> tuple[int, int]:
        step = next((step for step, start in needed_from.items() if time >= start), HOUR)
        return time // step * step, (time // step + 1) * step

    def is_hole(span: Span) -> bool:
        row_start, row_end = row_at(span.start)
        return span.levels == UNKNOWN and span.seconds >= row_end - row_start

    kept = patched(clipped(spans, (now - keep) // HOUR * HOUR, end), 0, None, unknown)
    # Holes keep their exact edges, so that an import can fill them to the second.
    for hole, group in groupby(kept, is_hole):
        if hole:
            holes = list(group)
            yield Span(holes[0].start, holes[-1].end, UNKNOWN)
        else:
            yield from averaged(group, row_at)
