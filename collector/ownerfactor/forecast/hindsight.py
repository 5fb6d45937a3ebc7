"""The forecasts that a machine would have made at past times, each from what it knew then."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from ownerfactor.forecast.clock import PER_HOUR, UtcOffset
from ownerfactor.forecast.coarse import CHANCE_HOURS
from ownerfactor.forecast.forecaster import Forecaster, chance, learning_starts
from ownerfactor.forecast.model import Model
from ownerfactor.forecast.quarters import FREE, UNKNOWN
from ownerfactor.levels import QUARTER


class Timeline:
    """A machine's quarters from `start`. All other time is unknown."""

    def __init__(self, start: int, quarters: str) -> None:
        self.start = start
        self.quarters = quarters

    def between(self, start: int, end: int) -> str:
        first, count = (start - self.start) // QUARTER, (end - start) // QUARTER
        known = self.quarters[max(first, 0) : max(first + count, 0)]
        return (UNKNOWN * min(-first, count) + known).ljust(count, UNKNOWN)

    def stayed_free(self, start: int, end: int) -> bool | None:
        """None if any of the time is unknown."""
        quarters = self.between(start, end)
        return None if UNKNOWN in quarters else quarters.count(FREE) == len(quarters)


def past_forecasters(
    timeline: Timeline, times: Iterable[int], utc_offset: UtcOffset
) -> Iterator[Forecaster]:
    """For rising `times` on quarter hours, a forecaster that has seen what came before."""
    for start, run in groupby(times, learning_starts):
        forecaster = Forecaster(Model(), start, utc_offset)
        for time in run:
            forecaster.see(timeline.between(forecaster.time, time))
            yield forecaster


def chances_by_hours(risks: Sequence[float]) -> list[float]:
    """For each of CHANCE_HOURS, from a day of risks."""
    return [chance(risks[: hours * PER_HOUR]) for hours in CHANCE_HOURS]
