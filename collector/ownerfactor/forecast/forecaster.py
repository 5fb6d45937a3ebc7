"""From a model to chances. The cron and the replay both forecast through this."""

from collections.abc import Sequence
from math import log1p

from ownerfactor.forecast.clock import UtcOffset, wall_clock
from ownerfactor.forecast.constants import SHIPPED
from ownerfactor.forecast.model import Model
from ownerfactor.forecast.quarters import FREE
from ownerfactor.levels import DAY, QUARTER

_FORTNIGHT = 14 * DAY


def learning_starts(now: int) -> int:
    """12 to 14 weeks ago. It moves in jumps, so that a replay need not start again every day."""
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
        self._running_ahead = self._running_ahead or Model.load(
            self.model.save(), self.model.constants
        )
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
    """Of getting through them all."""
    return float((1 + spread * sum(risks)) ** (-1 / spread))
