"""The forecasts that a machine would have made at past times, each from what it knew then."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from ownerfactor.forecast.clock import PER_HOUR, UtcOffset
from ownerfactor.forecast.forecaster import Forecaster, chance, learning_starts
from ownerfactor.forecast.model import Model
from ownerfactor.forecast.quarters import FREE, UNKNOWN
from ownerfactor.levels import QUARTER


class Timeline:
    """A machine's quarters from `start`. All other time is unknown."""

    def __init__(self, start: int, quarters: str) -> None:
        self._start = start
        self._quarters = quarters

    def between(self, start: int, end: int) -> str:
        first, count = (start - self._start) // QUARTER, (end - start) // QUARTER
        known = self._quarters[max(first, 0) : max(first + count, 0)]
        return (UNKNOWN * min(-first, count) + known).ljust(count, UNKNOWN)

    def stayed_free(self, start: int, end: int) -> bool | None:
        """None if any of the time is unknown."""
        quarters = self.between(start, end)
        return None if UNKNOWN in quarters else quarters.count(FREE) == len(quarters)


def past_chances(
    timeline: Timeline, times: Iterable[int], hours: Sequence[float], utc_offset: UtcOffset
) -> Iterator[list[float]]:
    """For rising `times` on quarter hours, the chance of staying free for each of `hours`."""
    counts = [round(length * PER_HOUR) for length in hours]
    for start, run in groupby(times, learning_starts):
        forecaster = Forecaster(Model(), start, utc_offset)
        for time in run:
            forecaster.see(timeline.between(forecaster.time, time))
            risks = forecaster.risks(max(counts))
            yield [chance(risks[:count]) for count in counts]
