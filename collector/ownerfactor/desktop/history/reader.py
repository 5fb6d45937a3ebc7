"""Reading the history: the archive's rows, then the samples that only the journal has yet."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import repeat
from operator import add
from pathlib import Path

from ownerfactor.base.errors import NoHistory
from ownerfactor.base.levels import DAY, HOUR, MINUTE, Levels, Span, total
from ownerfactor.base.timeline import averaged, clipped, patched, unknown
from ownerfactor.desktop.history.archive import Archive
from ownerfactor.desktop.history.directory import Files, formats_present, reading
from ownerfactor.desktop.history.journal import Journal
from ownerfactor.model.catalog import WINDOW_DAYS

_ROWS_A_FETCH = 120  # Python keeps the memory that the largest fetch took


@contextmanager
def read_history(state_dir: Path) -> Iterator["History"]:
    """Open the history. The sampler cannot update the archive meanwhile, so be brief."""
    if not (present := formats_present(state_dir)):
        raise NoHistory(f"no history has been recorded in {state_dir}")
    with reading(state_dir):
        yield open_history(next((f for f in present if f.archive.exists()), present[-1]))


def open_history(files: Files, kind: type[Archive] = Archive) -> "History":
    archive = kind(files.archive, files.schema)
    journalled = Journal(files).reaching_past(archive.end - 1)
    return History(archive, journalled, journalled[-1].end if journalled else archive.end)


class History:
    """An open history, which picks the rows to read for each question."""

    def __init__(self, archive: Archive, journalled: list[Span], end: int) -> None:
        self.path = archive.path
        self.end = end
        self._archive = archive
        self._journalled = journalled
        self._tail = [*archive.open_row, *clipped(journalled, archive.end, end)]
        self._steps = list(archive.schema.rows_by_step)
        # Each archive takes over on a boundary of the next coarser one, so rows never overlap.
        self._kept_from = {
            step: _ceil(_floor(archive.end, step) - rows * step, HOUR if step < HOUR else DAY)
            for step, rows in archive.schema.rows_by_step.items()
        }

    def until(self, time: int) -> "History":
        """A view that holds nothing later than `time`, not even as part of a row."""
        if time >= self.end:
            return self
        ends = [span.end for span in self._tail if span.end <= time]
        end = max(ends, default=min(_floor(time, self.step_at(time)), self._archive.rows_end))
        return History(self._archive, [s for s in self._journalled if s.end <= end], end)

    def step_at(self, time: int) -> int:
        """The length of the finest rows still kept for that time."""
        return next((step for step in self._steps if time >= self._kept_from[step]), HOUR)

    def spans(self, start: int, end: int) -> Iterator[Span]:
        """The recorded time, at the finest resolution that is kept."""
        return self._spans(start, end, MINUTE)

    def totals(self, start: int, end: int) -> Levels:
        """Each level times its seconds. A row that an edge cuts counts in proportion."""
        return total(self._spans(start, end, DAY))

    def rows(self, start: int, end: int, step: int) -> Iterator[Levels]:
        """Means on a grid. Time that was not recorded is `unknown`."""

        def row_at(time: int) -> tuple[int, int]:
            row_start = time - (time - start) % step
            return row_start, row_start + step

        coarsest = max((s for s in self._steps if math.gcd(start, step) % s == 0), default=MINUTE)
        spans = patched(self._spans(start, end, coarsest), start, end, unknown)
        for span in averaged(spans, row_at):
            yield from repeat(span.levels, _ceil(span.seconds, step) // step)

    def latest(self) -> Span | None:
        """The last sample, or the last row if the journal does not have it."""
        if self._journalled and self._journalled[-1].end == self.end:
            return self._journalled[-1]
        start = _floor(self.end - 1, self.step_at(self.end - 1))
        return max(self.spans(start, self.end), default=None)

    def last_sample_time(self) -> int | None:
        """The end of the last span in which the machine was sampled or imported as running."""
        if (latest := self.latest()) and latest.levels.running:
            return latest.end
        days = [span for span in self._spans(0, self.end, DAY) if span.levels.running]
        if not days:
            return None
        last_day = self.spans(days[-1].start, days[-1].end)
        return max((span.end for span in last_day if span.levels.running), default=None)

    def verify(self) -> None:
        """Read every row of every archive. Raises DamagedHistory."""
        for step in self._steps:
            for _ in self._spans(self._kept_from[step], self.end, step):
                pass

    def _spans(self, start: int, end: int, coarsest: int) -> Iterator[Span]:
        """The time in rows up to `coarsest` long, or in longer ones where no others are kept."""
        end = min(end, self.end)
        time, stop = max(start, self._kept_from[HOUR]), min(end, self._archive.rows_end)
        while time < stop:
            step = self._longest_row(time, stop, coarsest)
            limit = self._end_of_run(time, stop, step, coarsest)
            rows = self._archive.fetch(_floor(time, step), _ceil(limit, step), step)
            yield from clipped(rows, time, limit)
            time = limit
        yield from clipped(self._tail, start, end)

    def _longest_row(self, time: int, stop: int, coarsest: int) -> int:
        """The longest row that starts at `time` and ends by `stop`, or else the finest kept."""
        fitting = (s for s in self._steps if s <= coarsest and time % s == 0 and time + s <= stop)
        return max([self.step_at(time), *fitting])

    def _end_of_run(self, time: int, stop: int, step: int, coarsest: int) -> int:
        """How far one fetch of such rows goes, before rows of another length take over."""
        limit = min(stop, _floor(time, step) + _ROWS_A_FETCH * step)
        if step > self.step_at(time):  # Finer rows can finish the job, so no row is cut.
            limit = _floor(limit, step)
        if step > coarsest:  # Too long, so only until finer rows are kept.
            finer = max(s for s in self._steps if s < step)
            return min(limit, self._kept_from[finer])
        if step < coarsest:  # Needlessly short, so only until a longer row starts.
            longer = min(s for s in self._steps if s > step)
            return min(limit, _ceil(time + 1, longer))
        return limit


def windows(history: History, now: int) -> dict[int, Levels]:
    """Totals, by the window's length in days."""
    midnight = now - now % DAY
    today = history.totals(midnight, now)  # read once, as it takes the most rows
    return {
        days: Levels(*map(add, history.totals(now - days * DAY, midnight), today))
        for days in WINDOW_DAYS
    }


def _floor(time: int, step: int) -> int:
    return time // step * step


def _ceil(time: int, step: int) -> int:
    return -(-time // step) * step
