"""The hazard model of one machine. docs/forecast.md explains it."""

from bisect import bisect
from typing import NamedTuple

from ownerfactor.forecast.clock import PER_DAY, PER_HOUR, PER_WEEK, UtcOffset, wall_clock
from ownerfactor.forecast.quarters import FREE, UNKNOWN
from ownerfactor.levels import DAY, QUARTER

VERSION = 1
WINDOW = 84 * DAY
HORIZON = PER_DAY + 1
_AGES = [int(hours * PER_HOUR) for hours in (0.75, 1.5, 3, 8, 20, 44, 96, 192)]
_FADE = 0.5 ** (1 / (2 * PER_DAY))


class Model(NamedTuple):
    rates: list[float]
    by_age: list[float]
    age: int
    observed: float
    expected: float


def fit(quarters: str, end: int, utc_offset: UtcOffset) -> Model:
    walls = wall_clock(end - len(quarters) * QUARTER, len(quarters), utc_offset)
    risk = [[0.0] * 9 for _ in range(168)]
    events, age_events, age, seen = [0.0] * 168, [0.0] * 9, 0, []
    for index, (state, wall) in enumerate(zip(quarters, walls, strict=True)):
        if state == UNKNOWN:
            continue
        if age:
            weight = 0.5 ** ((len(quarters) - index) / (56 * PER_DAY))
            hour, group = wall % PER_WEEK // PER_HOUR, bisect(_AGES, age)
            risk[hour][group] += weight
            seen.append((len(quarters) - index, hour, group, state != FREE))
            if state != FREE:
                events[hour] += weight
                age_events[group] += weight
        age = age + 1 if state == FREE else 0
    by_age = [1.0] * 9
    for _ in range(3):
        exposure = [sum(r * m for r, m in zip(row, by_age, strict=True)) for row in risk]
        rates = [(sum(events) + 0.5) / (sum(exposure) + 40)] * 168
        for groups, prior in (([0] * 7, 0.2), ([0] * 5 + [1] * 2, 1), (list(range(7)), 4)):
            keys = [groups[hour // 24] * 24 + hour % 24 for hour in range(168)]
            got, due = [prior] * 168, [prior] * 168
            for hour, key in enumerate(keys):
                for step, share in ((-1, 0.15), (0, 1), (1, 0.15)):
                    got[key] += share * events[(hour + step) % 168]
                    due[key] += share * exposure[(hour + step) % 168] * rates[hour]
            rates = [rate * got[key] / due[key] for rate, key in zip(rates, keys, strict=True)]
        by_age = [
            (age_events[g] + 1.5) / (sum(risk[h][g] * rates[h] for h in range(168)) + 1.5)
            for g in range(9)
        ]
    observed = sum(_FADE**ago for ago, _, _, hit in seen if hit)
    expected = sum(_FADE**ago * rates[h] * by_age[g] for ago, h, g, _ in seen)
    return Model(rates, by_age, age, observed, expected)


class Forecaster:
    """A fitted model, kept up to date with the quarters that follow its fit."""

    def __init__(self, model: Model, fitted_at: int, utc_offset: UtcOffset) -> None:
        self._rates, self._by_age, self.age, self._observed, self._expected = model
        self._walls = wall_clock(fitted_at, PER_DAY + HORIZON, utc_offset)
        self._next = 0

    def _hazard(self, ahead: int) -> float:
        hour = self._walls[self._next + ahead] % PER_WEEK // PER_HOUR
        return self._rates[hour] * self._by_age[bisect(_AGES, self.age + ahead)]

    def see(self, quarters: str) -> None:
        for state in quarters:
            self._observed *= _FADE
            self._expected *= _FADE
            if state != UNKNOWN:
                if self.age:
                    self._observed += state != FREE
                    self._expected += self._hazard(0)
                self.age = self.age + 1 if state == FREE else 0
            self._next += 1

    def interrupt(self) -> None:
        """The quarter under way has had an interruption already."""
        self.age = 0

    @property
    def recent_level(self) -> float:
        return (self._observed + 1) / (self._expected + 1)

    def curve(self, length: int = HORIZON) -> list[float]:
        """The chance of staying free for 0, 1, ... `length` quarters."""
        total, chances, level = 0.0, [1.0], self.recent_level
        for ahead in range(length):
            total += level * self._hazard(ahead)
            chances.append((1 + 0.35 * total) ** (-1 / 0.35))
        return chances

    def shutdown_chance(self) -> float:
        return 0.0
