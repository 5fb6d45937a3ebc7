"""The forecasts that a machine would have made at past times, each from what it knew then."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from ownerfactor.forecast import model
from ownerfactor.forecast.clock import UtcOffset
from ownerfactor.forecast.quarters import FREE, UNKNOWN
from ownerfactor.levels import DAY, QUARTER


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


def past_curves(
    timeline: Timeline, times: Iterable[int], utc_offset: UtcOffset, length: int
) -> Iterator[list[float]]:
    """For rising `times` on quarter hours, the chance of staying free for 0 to `length` more."""
    for midnight, times_that_day in groupby(times, lambda at: at - at % DAY):
        fitted = model.fit(
            timeline.between(midnight - model.WINDOW, midnight), midnight, utc_offset
        )
        forecaster = model.Forecaster(fitted, midnight, utc_offset)
        seen = midnight
        for at in times_that_day:
            forecaster.see(timeline.between(seen, at))
            seen = at
            yield forecaster.curve(length)
