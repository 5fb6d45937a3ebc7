"""A machine's usual week, in local time, and what it means for jobs."""

import time
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from ownerfactor.base.levels import HOUR, MINUTE, QUARTER, WEEK, Levels
from ownerfactor.desktop.history.reader import History
from ownerfactor.model.forecast import quarters

WEEKS = 12
DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
HOURS = range(7 * 24)  # of the week, from Monday 00:00
RELIABLY_FREE = 0.8
JOB_HOURS = 4

_A_GLIMPSE = 10 * MINUTE  # Less of an hour says nothing about it.
_MOST_VISITS = 2 / 3  # Usual hours hold this much of the owner's time.
_WORKING = [hour for hour in HOURS if hour < 5 * 24 and 8 <= hour % 24 < 18]
_PARTS = {
    "in working hours": _WORKING,
    "on weeknights": [hour for hour in HOURS[: 5 * 24] if hour not in _WORKING],
    "at weekends": HOURS[5 * 24 :],
}


class Shares(NamedTuple):
    """Shares of the known time. Dozing counts as free: a job would have kept the machine awake."""

    free: float
    owner: float
    off: float


class Week:
    def __init__(self, history: History, now: int) -> None:
        self._seconds = [[0.0, 0.0, 0.0] for _ in HOURS]
        self.dozing_seconds = 0.0
        end = now - now % QUARTER + QUARTER
        start = end - WEEKS * WEEK
        rows = list(history.rows(start, end, QUARTER))
        for row_start, levels in zip(range(start, end, QUARTER), rows, strict=True):
            seconds = self._seconds[hour_of_week(row_start)]
            dozing = levels.dozing
            for state, share in enumerate(
                (levels.free + dozing, levels.owner, levels.off - dozing)
            ):
                seconds[state] += share * QUARTER
            self.dozing_seconds += dozing * QUARTER
        self.known_seconds = sum(map(sum, self._seconds))
        self.by_hour = [
            self.shares([h]) if sum(self._seconds[h]) >= _A_GLIMPSE else None for h in HOURS
        ]
        self.left_alone = _left_alone(rows)

    def shares(self, hours: Iterable[int] = HOURS) -> Shares | None:
        seconds = [sum(state) for state in zip(*(self._seconds[h] for h in hours), strict=True)]
        known = sum(seconds)
        return Shares(*(state / known for state in seconds)) if known else None

    def free_by_part(self) -> dict[str, float]:
        """The free share of each part of the week whose hours were mostly observed."""
        return {
            name: shares.free
            for name, hours in _PARTS.items()
            if 2 * sum(bool(self.by_hour[hour]) for hour in hours) >= len(hours)
            and (shares := self.shares(hours))
        }

    def longest_free_stretch(self) -> range:
        """Hours that are each reliably free. They may run on into the next week."""
        free = [bool(shares and as_shown(shares.free) >= RELIABLY_FREE) for shares in self.by_hour]
        return max(_stretches(free), key=len, default=range(0))

    def usual_visits(self) -> tuple[list[int], list[range]]:
        """The days and the hours in which the owner mostly comes. With no habit, no hours."""
        owner = [shares.owner if shares else 0 for shares in self.by_hour]
        by_day = [sum(owner[24 * day : 24 * day + 24]) for day in range(7)]
        days = [day for day in range(7) if by_day[day] > max(by_day) / 3]
        by_clock = [sum(owner[24 * day + hour] for day in days) for hour in range(24)]
        usual = [use > max(by_clock) / 3 for use in by_clock]
        held = sum(use for use, is_usual in zip(by_clock, usual, strict=True) if is_usual)
        stretches = _stretches(usual)
        is_a_habit = sum(owner) >= 1 and held >= _MOST_VISITS * sum(owner) and sum(usual) <= 16
        return days, stretches if is_a_habit and len(stretches) <= 2 else []


def _left_alone(rows: list[Levels]) -> float | None:
    """The share of jobs started in free time that would have met no owner and no shutdown."""
    letters, length = quarters.letters(rows), JOB_HOURS * HOUR // QUARTER
    started = finished = 0.0
    for first in range(len(rows) - length + 1):
        if quarters.UNKNOWN not in (met := letters[first : first + length]):
            started += rows[first].free
            finished += rows[first].free * (met.count(quarters.FREE) == length)
    return finished / started if started else None


def _stretches(holds: Sequence[bool]) -> list[range]:
    """The stretches in which it holds. The hours go round, so the last may run past the end."""
    if all(holds):
        return [range(len(holds))]
    first = holds.index(False)
    runs = groupby(range(first, first + len(holds)), lambda hour: holds[hour % len(holds)])
    found = [[hour % len(holds) for hour in run] for held, run in runs if held]
    return [range(run[0], run[0] + len(run)) for run in sorted(found)]


def as_shown(share: float) -> float:
    """A share to a whole percent, so that a colour or a grade agrees with the figure beside it."""
    return round(100 * share) / 100


def hour_of_week(unix_time: int) -> int:
    local = time.localtime(unix_time)
    return local.tm_wday * 24 + local.tm_hour


def hour_name(hour: int) -> str:
    return f"{DAYS[hour // 24 % 7]} {hour % 24:02}:00"
