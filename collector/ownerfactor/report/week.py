"""A machine's usual week, in local time, and what it means for jobs."""

import time
from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from ownerfactor.history.reader import History
from ownerfactor.levels import QUARTER, WEEK

WEEKS = 12
DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
HOURS = range(7 * 24)  # of the week, from Monday 00:00
RELIABLY_FREE = 0.8

_WORKING = [hour for hour in HOURS if hour < 5 * 24 and 8 <= hour % 24 < 18]
_PARTS = {
    "in working hours": _WORKING,
    "on weeknights": [hour for hour in HOURS[: 5 * 24] if hour not in _WORKING],
    "at weekends": HOURS[5 * 24 :],
}


class Shares(NamedTuple):
    """Of the time that is known. Dozing counts as free: a job would have kept the machine awake."""

    free: float
    owner: float
    off: float


class Week:
    def __init__(self, history: History, now: int) -> None:
        self._seconds = [[0.0, 0.0, 0.0] for _ in HOURS]
        self.dozing_seconds = 0.0
        end = now - now % QUARTER + QUARTER
        start = end - WEEKS * WEEK
        rows = zip(range(start, end, QUARTER), history.rows(start, end, QUARTER), strict=True)
        for row_start, levels in rows:
            seconds = self._seconds[hour_of_week(row_start)]
            dozing = levels.dozing
            for state, share in enumerate(
                (levels.free + dozing, levels.owner, levels.off - dozing)
            ):
                seconds[state] += share * QUARTER
            self.dozing_seconds += dozing * QUARTER
        self.known_seconds = sum(map(sum, self._seconds))

    def shares(self, hours: Iterable[int] = HOURS) -> Shares | None:
        seconds = [sum(state) for state in zip(*(self._seconds[h] for h in hours), strict=True)]
        known = sum(seconds)
        return Shares(*(state / known for state in seconds)) if known else None

    def free_by_part(self) -> dict[str, float]:
        """Working hours are Monday to Friday, 08:00 to 18:00."""
        parts = {name: self.shares(hours) for name, hours in _PARTS.items()}
        return {name: shares.free for name, shares in parts.items() if shares}

    def longest_free_stretch(self) -> range:
        """Hours that are each reliably free. They may run on into the next week."""

        def reliable(hour: int) -> bool:
            shares = self.shares([hour % len(HOURS)])
            return shares is not None and as_shown(shares.free) >= RELIABLY_FREE

        runs = (list(run) for free, run in groupby(range(2 * len(HOURS)), reliable) if free)
        longest = max(runs, key=len, default=[])[: len(HOURS)]
        return range(longest[0], longest[-1] + 1) if longest else range(0)


def as_shown(share: float) -> float:
    """To a whole percent, so that a colour or a grade agrees with the figure beside it."""
    return round(100 * share) / 100


def hour_of_week(unix_time: int) -> int:
    local = time.localtime(unix_time)
    return local.tm_wday * 24 + local.tm_hour


def hour_name(hour: int) -> str:
    return f"{DAYS[hour // 24 % 7]} {hour % 24:02}:00"
