"""Samples on their way to the history.

They are timed by the machine's uptime, which never steps, and given dates only when they are
written. So they can wait out a full disk, or a clock that starts in 1970.
"""

from ownerfactor.base.errors import OwnerFactorError
from ownerfactor.base.levels import HOUR, MINUTE, OFF, UNKNOWN, Levels, Span
from ownerfactor.base.timeline import averaged, patched, unknown
from ownerfactor.desktop.history.recorder import Recorder
from ownerfactor.desktop.machine import Moment
from ownerfactor.desktop.sampler.observer import Observation

EARLIEST_BELIEVABLE = 1_735_689_600  # 2025 began: no sampler ran before that
MOST_WAITING = 2000
_STALL_SECONDS = 15
_CLOCK_JITTER = 1.5  # seconds


class Backlog:
    def __init__(self, start: Moment, while_off: Levels = OFF) -> None:
        """`while_off` says what a shutdown just before this sampler's start counts as."""
        self.waiting: list[Span] = []
        self._previous = start
        self._while_off = while_off
        self._before_boot: Levels | None = None
        self._boot_time = 0
        self._boot_time_written: int | None = None
        self._idle_since: float | None = None

    def add(self, seen: Observation, now: Moment, interval: int) -> None:
        """Queue a sample for the time since the last, less any sleep or long stall."""
        before, self._previous, self._idle_since = self._previous, now, None
        start, end = int(before.uptime), int(now.uptime)
        awake = now.awake - before.awake
        woke = start + round(now.uptime - before.uptime - awake)
        seen_from = end - interval if awake > 2 * interval + _STALL_SECONDS else woke
        # The reason for a sleep may be known before it, or only after it.
        off = self._while_off if seen.while_off == OFF else seen.while_off
        self._while_off, self._before_boot = seen.while_off, self._before_boot or off
        parts = (
            Span(start, woke, off),
            Span(woke, seen_from, UNKNOWN),
            Span(seen_from, end, seen.levels),
        )
        self.waiting += [span for span in parts if span.seconds > 0]
        if len(self.waiting) > MOST_WAITING:
            self._coarsen()

    def skip(self, now: Moment) -> None:
        """In place of `add`: nothing is stored about the time since the last sample."""
        self._previous = now
        self._before_boot = self._before_boot or UNKNOWN
        if self._idle_since is None:
            self._idle_since = now.awake

    def forget(self) -> None:
        self.waiting = []

    def write(self, recorder: Recorder, now: Moment) -> None:
        """Hand the samples to the recorder. If this raises, they are still waiting."""
        if self.waiting:
            self._write_waiting(recorder, now)
        if self._idle_since is not None:
            _close_the_record(recorder, int(now.wall))
            if now.awake - self._idle_since >= HOUR:
                self._idle_since = now.awake
                recorder.age_while_idle(int(now.wall))

    def _write_waiting(self, recorder: Recorder, now: Moment) -> None:
        if now.wall < EARLIEST_BELIEVABLE:
            raise OwnerFactorError("the clock is years behind; samples wait until it is set")
        if abs(now.wall - now.uptime - self._boot_time) > _CLOCK_JITTER:
            self._boot_time = int(now.wall - now.uptime)
        boot, first = self._boot_time, self.waiting[0].start
        stepped = abs(boot - (self._boot_time_written or boot)) > MINUTE
        recorder.follow_the_clock(boot + first, self.waiting[-1].end - first, stepped)
        recorder.append(self._dated(recorder.last))
        self.waiting, self._boot_time_written = [], boot

    def _dated(self, last: Span | None) -> list[Span]:
        """The samples, as spans that follow on from `last`."""
        boot = self._boot_time
        spans = [last or Span(0, boot + self.waiting[0].start, UNKNOWN)]

        def extend(end: int, levels: Levels) -> None:
            if end > spans[-1].end:
                spans.append(Span(spans[-1].end, end, levels))

        # Before a boot the machine was off, if what came before is our own last sample.
        if last and last.levels.sampled and self._boot_time_written is None:
            extend(boot, self._before_boot or OFF)
        for sample in self.waiting:
            extend(boot + sample.start, UNKNOWN)
            # After a step back, samples count for half their length until the clock catches up.
            half = sample.end // 2 - sample.start // 2
            extend(max(boot + sample.end, spans[-1].end + half), sample.levels)
        return spans[1:]

    def _coarsen(self) -> None:
        """Average the samples into fewer, so that a long fault cannot fill the memory."""
        start, end = self.waiting[0].start, self.waiting[-1].end
        step = MINUTE + 2 * (end - start) // MOST_WAITING

        def row_at(time: int) -> tuple[int, int]:
            return time // step * step, (time // step + 1) * step

        self.waiting = list(averaged(patched(self.waiting, start, end, unknown), row_at))


def _close_the_record(recorder: Recorder, now: int) -> None:
    """End the history with unknown time, so that the gap until a later boot is not taken as off."""
    if (last := recorder.last) and last.levels.sampled and now > last.end:
        recorder.append([Span(last.end, min(now, last.end + MINUTE), UNKNOWN)])
