"""The chance that a free machine goes off in one quarter hour: by a timetable, or at random."""

from math import exp, log

from ownerfactor.forecast.clock import PER_DAY, PER_WEEK
from ownerfactor.forecast.constants import Constants
from ownerfactor.forecast.hazard import Hazard, Weights

# Limits on the log odds that there is a timetable, so that one can still begin or end.
_LEAST_BELIEF, _MOST_BELIEF = -4.0, 20.0


class Shutdowns:
    """The timetable learns from a single night, so it takes a chance failure for a habit too.
    It is therefore believed only as far as it has done better than failures at a steady rate."""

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
        """Then learns what `happened`, unless it is None."""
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
