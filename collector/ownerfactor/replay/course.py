"""What becomes of a job on one machine: it runs, sits out visits, and finishes or is evicted."""

from collections.abc import Callable
from typing import NamedTuple

from ownerfactor.levels import FREE, MINUTE, OWNER
from ownerfactor.replay.trace import Trace

# POLICY:DESKTOP's MaxSuspendTime and ContinueIdleTime
STOCK_SUSPENSION, _RESUME_AFTER = 10 * MINUTE, 5 * MINUTE

# How long a suspension may last, from when it begins and the seconds run before it.
Limit = Callable[[int, int], float]


class Course(NamedTuple):
    runs: list[tuple[int, int]]  # when it ran, from and to
    end: int
    held: int  # the seconds in which it was suspended while the owner was there

    def ran_by(self, time: int) -> int:
        return sum(min(end, time) - start for start, end in self.runs if start < time)


def course(trace: Trace, start: int, seconds: int, limit: Limit) -> Course:
    """Off and unknown time evict at once."""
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
