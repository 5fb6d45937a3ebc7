"""What one machine has learned about its owner and its shutdowns. docs/forecast.md explains it."""

from math import log

from ownerfactor.forecast.clock import PER_DAY, PER_HOUR, PER_WEEK, is_weekend
from ownerfactor.forecast.hazard import Hazard, Weights
from ownerfactor.forecast.quarters import FREE, OFF, OWNER, UNKNOWN

VERSION = 2  # Raise it with any change here, so that cached fits are dropped.

_OLDEST = 2000  # quarters; a longer absence tells no more
_DAWN = 4 * PER_HOUR  # a visit before this belongs to the day before
_USUAL_HABIT = 0.1
_LEAST_HABIT = 1e-4

_RETURN_TABLES = (
    Weights(1, 0.8, keep=0.995, trust=0.99),  # lately
    Weights(2 * 8, 2.7),  # weekday or weekend, by 3 hours
    Weights(7 * 24, 0.5),  # hour of the week
    Weights(2 * PER_DAY, 0.32, keep=0.974, trust=0.948),  # weekday or weekend, by quarter
    Weights(2 * 12, 0.5),  # been here today or not, by 2 hours
    Weights(4 * 8, 0.23),  # time away, by 3 hours
)
_SHUTDOWN_TABLES = (
    Weights(PER_DAY, 11.0, trust=0.997),  # quarter of the day
    Weights(PER_WEEK, 3.2, trust=0.85),  # quarter of the week
    Weights(_OLDEST.bit_length() + 1, 0.37),  # time away, by doublings
)
_SHUTDOWN_PRIOR = -13.7


class Model:
    """Learns from one quarter after another."""

    def __init__(self) -> None:
        self._returns = Hazard(_RETURN_TABLES)
        self._shutdowns = Hazard(_SHUTDOWN_TABLES)
        # How often the owner was here lately, at each quarter of the day and of the week.
        self._daily_habit = [_USUAL_HABIT] * PER_DAY
        self._weekly_habit = [_USUAL_HABIT] * PER_WEEK
        self.away = 0  # quarters seen free since the last visit or shutdown
        self._was_free = 0
        self._was_off_last = 0
        self._was_ever_off = 0
        self._day_of_last_visit = 0

    def see(self, letter: str, wall: int) -> tuple[float, float]:
        """Learn from a quarter. For a free one, return the chances that it had had of a return
        and of a shutdown."""
        if letter == UNKNOWN:
            return 0.0, 0.0
        shutdown = back = 0.0
        self._was_ever_off |= letter == OFF
        # Only a free machine can be interrupted, so only a free machine teaches the hazards.
        learning = self._was_free
        if learning or letter == FREE:
            if self._was_ever_off:
                shutdown = self._shutdown_chance(wall, letter == OFF if learning else None)
            if letter != OFF:
                back = self._return_chance(wall, letter != FREE if learning else None)
        self._remember(letter, wall)
        return back, shutdown

    def _return_chance(self, wall: int, happened: bool | None) -> float:
        of_day, of_week, weekend = wall % PER_DAY, wall % PER_WEEK, is_weekend(wall)
        hour = of_day // PER_HOUR
        away = min(self.away, _OLDEST) or 1
        here_today = (wall - _DAWN) // PER_DAY == self._day_of_last_visit
        prior = (
            -0.22
            - 0.35 * log(away)
            + 0.43 * log(self._weekly_habit[of_week] + _LEAST_HABIT)
            + 0.11 * log(self._daily_habit[of_day] + _LEAST_HABIT)
            + 0.42 * here_today
            - 0.3 * self._was_off_last
            - 1.94 * weekend
            - (2.0 if hour < 7 else 1.67 if hour >= 18 else 0.0)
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

    def _shutdown_chance(self, wall: int, happened: bool | None) -> float:
        rows = (wall % PER_DAY, wall % PER_WEEK, min(self.away, _OLDEST).bit_length())
        return self._shutdowns.chance(_SHUTDOWN_PRIOR, rows, happened)

    def _remember(self, letter: str, wall: int) -> None:
        here = letter not in (FREE, OFF)
        self._daily_habit[wall % PER_DAY] += 0.35 * (here - self._daily_habit[wall % PER_DAY])
        self._weekly_habit[wall % PER_WEEK] += 0.21 * (here - self._weekly_habit[wall % PER_WEEK])
        self._was_free = letter == FREE
        if letter == FREE:
            self.away += 1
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
    def load(cls, numbers: list[float]) -> "Model":
        model = cls()
        for name, number in zip(_COUNTERS, numbers, strict=False):
            setattr(model, name, int(number))
        start = len(_COUNTERS)
        for values in model._lists():
            values[:] = numbers[start : start + len(values)]
            start += len(values)
        return model

    def _lists(self) -> list[list[float]]:
        return [
            self._returns.weights,
            self._returns.variances,
            self._shutdowns.weights,
            self._shutdowns.variances,
            self._daily_habit,
            self._weekly_habit,
        ]


_COUNTERS = ("away", "_was_free", "_was_off_last", "_was_ever_off", "_day_of_last_visit")
