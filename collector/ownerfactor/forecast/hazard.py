"""The chance of an event in one quarter hour, learned online.

The log odds are a prior plus one weight from each of a few tables. Each weight has a variance,
and a surprise is shared out by those variances: a Kalman filter with no covariances.
"""

from collections.abc import Sequence
from math import exp
from operator import add
from typing import NamedTuple


class Weights(NamedTuple):
    size: int
    variance: float  # of a weight about which nothing is known
    keep: float = 1.0  # the share of a weight that is left after each use
    trust: float = 1.0  # the same for the certainty about it


class Hazard:
    def __init__(self, tables: Sequence[Weights]) -> None:
        self.variances: list[float] = []
        self._firsts = []
        for table in tables:
            self._firsts.append(len(self.variances))
            self.variances += [table.variance] * table.size
        self.weights = [0.0] * len(self.variances)
        self._tables = [table[1:] for table in tables]

    def chance(self, prior: float, rows: Sequence[int], happened: bool | None) -> float:
        """The chance given a row of each table. Then learns what `happened`, unless it is None."""
        weights, variances = self.weights, self.variances
        cells = list(map(add, self._firsts, rows))
        log_odds, doubt = prior, 0.0
        for cell in cells:
            log_odds += weights[cell]
            doubt += variances[cell]
        chance = 1 / (1 + exp(-log_odds))
        if happened is not None:
            slope = chance * (1 - chance)
            surprise = (happened - chance) / (1 + doubt * slope)
            information = slope / (1 + doubt * slope)
            for cell, (initial, keep, trust) in zip(cells, self._tables, strict=True):
                variance = variances[cell]
                weights[cell] = keep * (weights[cell] + variance * surprise)
                variance -= variance * variance * information
                variances[cell] = initial + trust * (variance - initial)
        return chance
