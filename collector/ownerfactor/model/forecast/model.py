"""What one machine has learned about its owner and its shutdowns. docs/forecast.md explains it."""

from math import exp, log

from ownerfactor.model.forecast.clock import PER_DAY, PER_HOUR, PER_WEEK, is_weekend
from ownerfactor.model.forecast.constants import SHIPPED, Constants
from ownerfactor.model.forecast.hazard import Hazard, Shutdowns, Weights
from ownerfactor.model.forecast.quarters import FREE, OFF, OWNER, UNKNOWN

VERSION = 3  # Raise it with any change to the model's code, so that cached fits are dropped.

_OLDEST = 2000  # quarters; a longer absence tells no more
_DAWN = 4 * PER_HOUR  # a visit before this belongs to the day before


class Model:
    """A machine's habits, learned from one quarter hour after another."""

    def __init__(self, constants: Constants = SHIPPED) -> None:
        self.constants = c = constants
        self._returns = Hazard(
            [
                Weights(1, c.lately_variance, c.lately_keep, c.lately_trust),
                Weights(2 * 8, c.part_of_day_variance),  # weekday or weekend, by 3 hours
                Weights(7 * 24, c.hour_of_week_variance),
                Weights(2 * PER_DAY, c.quarter_variance, c.quarter_keep, c.quarter_trust),
                Weights(2 * 12, c.here_today_variance),  # been here today or not, by 2 hours
                Weights(4 * 8, c.away_variance),  # time away, by 3 hours
            ]
        )
        self._shutdowns = Shutdowns(c, _OLDEST)
        self._daily_habit: list[float] = [c.usual_habit] * PER_DAY
        self._weekly_habit: list[float] = [c.usual_habit] * PER_WEEK
        self.away = 0  # quarters seen free since the last visit or shutdown
        self._was_free = 0
        self._was_off_last = 0
        self._was_ever_here = 0
        self._free_quarters = 0
        self._day_of_last_visit = 0

    def see(self, letter: str, wall: int) -> tuple[float, float]:
        """Learn from a quarter. For a free one, return the chances that it had had of a return
        and of a shutdown."""
        if letter == UNKNOWN:
            return 0.0, 0.0
        shutdown = back = 0.0
        # Only a free machine can be interrupted, so only a free machine teaches the hazards.
        learning = self._was_free
        if learning or letter == FREE:
            went_off = letter == OFF if learning else None
            shutdown = self._shutdowns.chance(wall, min(self.away, _OLDEST), went_off)
            if letter != OFF:
                back = self._return_chance(wall, letter != FREE if learning else None)
            if not self._was_ever_here:  # It may have no owner at all, like a cluster node.
                back *= exp(-self._free_quarters / self.constants.ownerless_quarters)
        self._remember(letter, wall)
        return back, shutdown

    def _return_chance(self, wall: int, happened: bool | None) -> float:
        of_day, of_week, weekend = wall % PER_DAY, wall % PER_WEEK, is_weekend(wall)
        hour = of_day // PER_HOUR
        away = min(self.away, _OLDEST) or 1
        here_today = (wall - _DAWN) // PER_DAY == self._day_of_last_visit
        c = self.constants
        prior = (
            c.return_base
            + c.return_away * log(away)
            + c.return_weekly_habit * log(self._weekly_habit[of_week] + c.least_habit)
            + c.return_daily_habit * log(self._daily_habit[of_day] + c.least_habit)
            + c.return_here_today * here_today
            + c.return_off_last * self._was_off_last
            + c.return_weekend * weekend
            + c.return_night * (hour < c.night_ends)
            + c.return_evening * (hour >= c.evening_starts)
        )
        how_long = (away >= PER_HOUR) + (away >= 4 * PER_HOUR) + (away >= PER_DAY)
        rows = (
            0,
            weekend * 8 + (hour + 1) % 24 // 3,
            of_week // PER_HOUR,
            weekend * PER_DAY + of_day,
            here_today * 12 + hour // 2,
            how_long * 8 + hour // 3,
        )
        return self._returns.chance(prior, rows, happened)

    def _remember(self, letter: str, wall: int) -> None:
        here, c = letter not in (FREE, OFF), self.constants
        daily, weekly = self._daily_habit, self._weekly_habit
        daily[wall % PER_DAY] += c.daily_habit_gain * (here - daily[wall % PER_DAY])
        weekly[wall % PER_WEEK] += c.weekly_habit_gain * (here - weekly[wall % PER_WEEK])
        self._was_free = letter == FREE
        self._was_ever_here |= here
        if letter == FREE:
            self.away += 1
            self._free_quarters += 1
        elif letter == OWNER:
            self.away, self._was_off_last = 0, False
            self._day_of_last_visit = (wall - _DAWN) // PER_DAY
        elif letter == OFF:
            self.away, self._was_off_last = 0, True

    def save(self) -> list[float]:
        """All that it knows, for `Model.load`."""
        numbers: list[float] = [getattr(self, name) for name in _COUNTERS]
        for values in self._lists():
            numbers += values
        return numbers

    @classmethod
    def load(cls, numbers: list[float], constants: Constants = SHIPPED) -> "Model":
        model = cls(constants)
        for name, number in zip(_COUNTERS, numbers, strict=False):
            setattr(model, name, int(number))
        start = len(_COUNTERS)
        for values in model._lists():
            values[:] = numbers[start : start + len(values)]
            start += len(values)
        return model

    def copy(self) -> "Model":
        return Model.load(self.save(), self.constants)

    def _lists(self) -> list[list[float]]:
        return [
            self._returns.weights,
            self._returns.variances,
            self._shutdowns.timetable.weights,
            self._shutdowns.timetable.variances,
            self._shutdowns.tally,
            self._daily_habit,
            self._weekly_habit,
        ]


_COUNTERS = (
    "away",
    "_was_free",
    "_was_off_last",
    "_was_ever_here",
    "_free_quarters",
    "_day_of_last_visit",
)
