"""One machine's free, owner and off intervals, with quick answers about any stretch of them."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import accumulate

from ownerfactor.forecast.hindsight import Timeline
from ownerfactor.forecast.quarters import letter
from ownerfactor.history.timeline import averaged, patched, unknown
from ownerfactor.levels import FREE, OWNER, QUARTER, Span


class Tally:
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
    """`spans` are sorted and disjoint, and neighbours in one state are joined."""

    def __init__(self, spans: Sequence[Span]) -> None:
        self.spans = spans
        self.known = Tally(spans)
        self.free = Tally([span for span in spans if span.levels == FREE])
        self.owner = Tally([span for span in spans if span.levels == OWNER])

    def free_spells(self) -> list[tuple[int, int, int]]:
        """The start and end of each, and the time at which the record next has a gap."""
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
        """From the one that `time` is in, until the record has a gap."""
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
