"""The chance of an event in one quarter hour, learned online: a return, or a shutdown.

The log odds are a prior plus one weight from each of a few tables. Each weight has a variance,
and a surprise is shared out by those variances: a Kalman filter with no covariances.
"""

from collections.abc import Sequence
from math import exp, log
from operator import add
from typing import NamedTuple

from ownerfactor.model.forecast.clock import PER_DAY, PER_WEEK
from ownerfactor.model.forecast.constants import Constants

# Limits on the log odds that there is a timetable, so that one can still begin or end.
_LEAST_BELIEF, _MOST_BELIEF = -4.0, 20.0


class Weights(NamedTuple):
    """The size of one table of weights, and how fast it learns and forgets."""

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


class Shutdowns:
    """The chance of a shutdown, from a learned timetable and a steady rate of failures.

    The timetable learns from a single night, so it takes a chance failure for a habit too. It is
    therefore believed only as far as it has done better than the steady rate.
    """

    def __init__(self, c: Constants, longest_away: int) -> None:
        self._base = c.shutdown_base
        self.timetable = Hazard(
            [
                Weights(PER_DAY, c.shutdown_daily_variance, trust=c.shutdown_daily_trust),
                Weights(PER_WEEK, c.shutdown_weekly_variance, trust=c.shutdown_weekly_trust),
                Weights(longest_away.bit_length() + 1, c.shutdown_away_variance),
            ]
        )
        self._least_failures = c.failure_count
        self.tally: list[float] = [c.timetable_belief, 0.0, c.failure_quarters]

    def chance(self, wall: int, away: int, happened: bool | None) -> float:
        """The chance in this quarter. Then learns what `happened`, unless it is None."""
        belief, failures, quarters = self.tally
        if not failures and not happened:  # It has never gone off.
            self.tally[2] += happened is not None
            return 0.0
        rows = (wall % PER_DAY, wall % PER_WEEK, away.bit_length())
        timetabled = self.timetable.chance(self._base, rows, happened)
        believed, steady = (
            timetabled / (1 + exp(-belief)),
            (failures + self._least_failures) / quarters,
        )
        chance = _either(believed, steady)
        if happened is not None:
            # Bayes' rule: how much likelier was this with a timetable than without one?
            if happened:
                belief = min(_MOST_BELIEF, belief + log(_either(timetabled, steady) / steady))
                failures += steady / chance
            else:
                belief = max(_LEAST_BELIEF, belief + log(1 - timetabled))
            self.tally[:] = belief, failures, quarters + 1
        return chance


def _either(one: float, other: float) -> float:
    return one + other - one * other
