"""From a model to chances. The cron and the replay both forecast through this."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from math import log1p

from ownerfactor.base.levels import DAY, QUARTER
from ownerfactor.model.forecast.clock import PER_HOUR, UtcOffset, wall_clock
from ownerfactor.model.forecast.coarse import CHANCE_HOURS
from ownerfactor.model.forecast.constants import SHIPPED
from ownerfactor.model.forecast.model import Model
from ownerfactor.model.forecast.quarters import FREE, UNKNOWN

_FORTNIGHT = 14 * DAY


def learning_starts(now: int) -> int:
    """The time from which the model learns: 12 to 14 weeks ago.

    It moves in jumps, so that a replay need not start again every day.
    """
    return now - now % _FORTNIGHT - 6 * _FORTNIGHT


class Forecaster:
    """A model that has seen every quarter up to `time`."""

    def __init__(self, model: Model, time: int, utc_offset: UtcOffset) -> None:
        self.model = model
        self.time = time
        self._utc_offset = utc_offset
        # A copy that runs ahead as if the machine stayed free, and the risks that it met.
        self._running_ahead: Model | None = None
        self._risks: list[float] = []
        self._shutdown_risks: list[float] = []

    def copy(self) -> "Forecaster":
        return Forecaster(self.model.copy(), self.time, self._utc_offset)

    def see(self, quarters: str) -> None:
        walls = wall_clock(self.time, len(quarters), self._utc_offset)
        for letter, wall in zip(quarters, walls, strict=True):
            self.model.see(letter, wall)
        self.time += len(quarters) * QUARTER
        if quarters.count(FREE) == len(quarters) <= len(self._risks):
            del self._risks[: len(quarters)], self._shutdown_risks[: len(quarters)]
        else:
            self._running_ahead, self._risks, self._shutdown_risks = None, [], []

    def risks(self, count: int) -> list[float]:
        """For each of the next quarters, -log of the chance that it is free if all before were."""
        self._running_ahead = self._running_ahead or self.model.copy()
        start = self.time + len(self._risks) * QUARTER
        for wall in wall_clock(start, count - len(self._risks), self._utc_offset):
            back, shutdown = self._running_ahead.see(FREE, wall)
            self._shutdown_risks.append(-log1p(-shutdown))
            self._risks.append(-log1p(-back) - log1p(-shutdown))
        return self._risks[:count]

    def shutdown_risks(self, count: int) -> list[float]:
        """The part of `risks` that is not the owner's."""
        self.risks(count)
        return self._shutdown_risks[:count]


def chance(risks: Sequence[float], spread: float = SHIPPED.spread) -> float:
    """The chance of staying free through all the quarters that have these risks."""
    return float((1 + spread * sum(risks)) ** (-1 / spread))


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
        """Whether the machine was free throughout. None if any of the time is unknown."""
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
    """The chance for each of CHANCE_HOURS, from a day of risks."""
    return [chance(risks[: hours * PER_HOUR]) for hours in CHANCE_HOURS]
