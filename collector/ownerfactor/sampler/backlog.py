"""Samples on their way to the history.

They are timed by the machine's uptime, which never steps, and given dates only when they are
written. So they can wait out a full disk, or a clock that starts in 1970.
"""

from ownerfactor.errors import OwnerFactorError
from ownerfactor.history.recorder import Recorder
from ownerfactor.history.timeline import averaged
from ownerfactor.levels import DAY, MINUTE, OFF, UNKNOWN, Levels, Span
from ownerfactor.machine import Moment
from ownerfactor.sampler.observer import Observation

EARLIEST_BELIEVABLE = 1_735_689_600  # 2025 began: no sampler ran before that
MOST_WAITING = 2000
_STALL_SECONDS = 15


class Backlog:
    def __init__(self, start: Moment, while_off: Levels = OFF) -> None:
        """`while_off` is that of the last observation before this sampler started."""
        self.waiting: list[Span] = []
        self._previous = start
        self._while_off = while_off
        self._before_boot: Levels | None = None
        self._boot_time = 0
        self._has_written = False

    def add(self, seen: Observation, now: Moment, interval: int) -> None:
        """The sample stands for the time since the last, except for sleep or a long stall."""
        before, self._previous = self._previous, now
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

    def write(self, recorder: Recorder, now: Moment) -> None:
        """If this raises, the samples are still waiting."""
        if not self.waiting:
            return
        if now.wall < EARLIEST_BELIEVABLE:
            raise OwnerFactorError("the clock is years behind; samples wait until it is set")
        if abs(now.wall - now.uptime - self._boot_time) > 1.5:
            self._boot_time = int(now.wall - now.uptime)
        far_behind = recorder.last and recorder.last.end - now.wall > DAY
        start = self._boot_time + self.waiting[0].start
        if far_behind and not recorder.bring_back_from_the_future(start):
            raise OwnerFactorError("the clock is days behind the history; samples wait for it")
        recorder.append(self._dated(recorder.last))
        self.waiting, self._has_written = [], True

    def _dated(self, last: Span | None) -> list[Span]:
        boot = self._boot_time
        start = boot + self.waiting[0].start
        spans, time = [], last.end if last else start
        # Before a boot the machine was off, if what came before is our own last sample.
        if last and last.levels.sampled and not self._has_written and time < boot:
            spans.append(Span(time, time := boot, self._before_boot or OFF))
        if time < start:
            spans.append(Span(time, time := start, UNKNOWN))
        for sample in self.waiting:
            # After a step back, samples count for half their length until the clock catches up.
            end = max(boot + sample.end, time + sample.end // 2 - sample.start // 2)
            if end > time:
                spans.append(Span(time, time := end, sample.levels))
        return spans

    def _coarsen(self) -> None:
        step = MINUTE + 2 * (self.waiting[-1].end - self.waiting[0].start) // MOST_WAITING
        rows = averaged(self.waiting, lambda time: (time - time % step, time - time % step + step))
        self.waiting = list(rows)
