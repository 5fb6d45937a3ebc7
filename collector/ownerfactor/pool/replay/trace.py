"""One machine's free, owner and off intervals, and what becomes of a job that runs in them."""

from bisect import bisect
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from ownerfactor.base.levels import FREE, MINUTE, OWNER, QUARTER, Span
from ownerfactor.base.timeline import averaged, patched, unknown
from ownerfactor.model.forecast.forecaster import Timeline
from ownerfactor.model.forecast.quarters import letter

# POLICY:DESKTOP's MaxSuspendTime and ContinueIdleTime
STOCK_SUSPENSION, _RESUME_AFTER = 10 * MINUTE, 5 * MINUTE

# How long a suspension may last, from when it begins and the seconds run before it.
SuspensionLimit = Callable[[int, int], float]


class SpanSeconds:
    """The seconds of some spans that fall between two times."""

    def __init__(self, spans: Sequence[Span]) -> None:
        self._starts = [span.start for span in spans]
        self._ends = [0, *(span.end for span in spans)]
        self._sums = list(accumulate((span.seconds for span in spans), initial=0))

    def between(self, start: int, end: int) -> int:
        return self._before(end) - self._before(start)

    def _before(self, time: int) -> int:
        begun = bisect(self._starts, time)
        return self._sums[begun] - max(0, self._ends[begun] - time)


class Trace:
    """A machine's past. `spans` are sorted and disjoint, and neighbours in one state are joined."""

    def __init__(self, spans: Sequence[Span]) -> None:
        self.spans = spans
        self.known = SpanSeconds(spans)
        self.free = SpanSeconds([span for span in spans if span.levels == FREE])
        self.owner = SpanSeconds([span for span in spans if span.levels == OWNER])

    def free_spells(self) -> list[tuple[int, int, int]]:
        """Each free spell's start and end, and the time at which the record next has a gap."""
        spells = []
        following = gap = -1
        for start, end, levels in reversed(self.spans):
            if end != following:
                gap = end
            if levels == FREE:
                spells.append((start, end, gap))
            following = start
        return spells[::-1]

    def spans_from(self, time: int) -> Iterator[Span]:
        """The spans from the one that `time` is in, until the record has a gap."""
        for index in range(bisect(self.spans, time, key=lambda span: span.end), len(self.spans)):
            if (span := self.spans[index]).start > time:
                return
            yield span
            time = span.end

    def timeline(self) -> Timeline:
        """The quarters that the cron would read after an import."""
        start, end = _quarter_at(self.spans[0].start)[0], _quarter_at(self.spans[-1].end)[1]
        rows = averaged(patched(self.spans, start, end, unknown), _quarter_at)
        return Timeline(start, "".join(letter(r.levels) * (r.seconds // QUARTER) for r in rows))


def _quarter_at(time: int) -> tuple[int, int]:
    start = time - time % QUARTER
    return start, start + QUARTER


class Course(NamedTuple):
    """What became of one attempt."""

    runs: list[tuple[int, int]]  # when it ran, from and to
    end: int
    held: int  # the seconds in which it was suspended while the owner was there

    def ran_by(self, time: int) -> int:
        return sum(min(end, time) - start for start, end in self.runs if start < time)


def course(trace: Trace, start: int, seconds: int, limit: SuspensionLimit) -> Course:
    """What becomes of a job that starts here. Off and unknown time evict it at once."""
    runs: list[tuple[int, int]] = []
    now, ran, held = start, 0, 0
    deadline = None  # while it is suspended
    for span in trace.spans_from(start):
        if span.levels == OWNER:
            if deadline is None:
                deadline = now + round(limit(now, ran))
            held += min(span.end, deadline) - now
        elif span.levels != FREE:
            break
        elif deadline is not None and now + _RESUME_AFTER < min(span.end, deadline + 1):
            now, deadline = now + _RESUME_AFTER, None
        if deadline is None:
            stop = min(span.end, now + seconds - ran)
            runs.append((now, stop))
            ran += stop - now
            if ran == seconds:
                return Course(runs, stop, held)
        elif deadline <= span.end:
            return Course(runs, deadline, held)
        now = span.end
    return Course(runs, now, held)
