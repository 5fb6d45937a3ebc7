"""How well chances came true."""

from bisect import bisect
from collections.abc import Mapping
from itertools import accumulate
from typing import NamedTuple

from ownerfactor.base.levels import DAY


class Bin(NamedTuple):
    """The forecasts from `low` up to `high`: their mean, and the share that stayed free."""

    low: float
    high: float
    forecasts: int
    chance: float
    came_true: float


class Score:
    """A running Brier score and calibration table."""

    def __init__(self, bins: int = 10) -> None:
        self._counts = [0] * bins
        self._chances = [0.0] * bins
        self._outcomes = [0] * bins
        self._squares = 0.0

    def add(self, chance: float, stayed_free: bool) -> None:
        index = int(chance * len(self._counts)) if chance < 1 else -1
        self._counts[index] += 1
        self._chances[index] += chance
        self._outcomes[index] += stayed_free
        self._squares += (chance - stayed_free) ** 2

    @property
    def count(self) -> int:
        return sum(self._counts)

    @property
    def brier(self) -> float | None:
        return self._squares / self.count if self.count else None

    @property
    def calibration_error(self) -> float | None:
        gaps = (abs(c - o) for c, o in zip(self._chances, self._outcomes, strict=True))
        return sum(gaps) / self.count if self.count else None

    @property
    def bins(self) -> list[Bin]:
        """The bins that hold a forecast."""
        size = len(self._counts)
        return [
            Bin(i / size, (i + 1) / size, n, self._chances[i] / n, self._outcomes[i] / n)
            for i, n in enumerate(self._counts)
            if n
        ]


class FlatRate:
    """The forecast to beat: the share of such jobs that got through in the last 30 days."""

    def __init__(self, outcomes: Mapping[int, bool], seconds: int) -> None:
        """`outcomes` says, by rising start time, whether a job of `seconds` got through."""
        self._ends = [start + seconds for start in outcomes]
        self._through = list(accumulate(outcomes.values(), initial=0))

    def at(self, now: int) -> float:
        first, last = bisect(self._ends, now - 30 * DAY), bisect(self._ends, now)
        return (self._through[last] - self._through[first] + 0.5) / (last - first + 1)
