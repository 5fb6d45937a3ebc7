"""The least chance at which a job may start. `setup submit` and `replay` both use this."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping
from itertools import accumulate
from statistics import fmean
from typing import NamedTuple

from ownerfactor.lengths.ladder import LADDER
from ownerfactor.levels import DAY, HOUR
from ownerfactor.settings import Setting, number, optional

GATE_CHANCE = Setting(
    "OWNERFACTOR_GATE_CHANCE",
    "0.7",
    optional(number(0, 1)),
    "On an access point: the chance of finishing that a job waits for, where the pool offers it. "
    "0 holds no job back.",
    metavar="P",
)
WEEK_DAYS = 7
FULLY_EASED = 5
# The share of the week's good starts that is above the bar. Idle machines have less to lose.
_KEPT_WHEN_FULL, _KEPT_WHEN_IDLE = 0.35, 0.65
_DAYS_NEEDED = 4
_STEPS = 100


class Day(NamedTuple):
    """What the pool offered."""

    chances: dict[int, list[int]]  # by length, how many offers were at each step of chance
    idle: list[float]  # at each look, the share of the free machines that had no job


class Bars:
    """For each length, a bar that the pool clears in the best hours of its week."""

    def __init__(
        self, days: dict[int, Day] | None = None, looked: int = 0, too_early: bool = False
    ) -> None:
        self.days = days or {}
        self.looked = looked
        self.too_early = too_early  # most machines have too little history to refuse a job on

    def is_due(self, now: int) -> bool:
        return now // HOUR != self.looked // HOUR

    def see(self, now: int, chances: Mapping[int, Iterable[float]], idle: float) -> None:
        """The free machines' chances, by length."""
        self.looked, today = now, now // DAY
        self.days = {day: seen for day, seen in self.days.items() if 0 <= today - day <= WEEK_DAYS}
        seen = self.days.setdefault(today, Day({}, []))
        seen.idle.append(idle)
        for length, offered in chances.items():
            counts = seen.chances.setdefault(length, [0] * (_STEPS + 1))
            for chance in offered:
                counts[int(min(max(chance, 0), 1) * _STEPS)] += 1

    def bars(self, now: int, highest: float) -> dict[int, float]:
        """By length. They go by whole days, so that waiting jobs need editing only once a day."""
        if self.too_early:
            return dict.fromkeys(LADDER, 0.0)
        week = [seen for day, seen in self.days.items() if day < now // DAY]
        if len(week) < _DAYS_NEEDED:  # The best hours may be still to come.
            return dict.fromkeys(LADDER, highest)
        idle = fmean(share for seen in week for share in seen.idle)
        kept = _KEPT_WHEN_FULL + idle * (_KEPT_WHEN_IDLE - _KEPT_WHEN_FULL)
        return {
            length: min(highest, _bar([seen.chances[length] for seen in week], kept))
            for length in week[0].chances
        }


def _bar(week: Iterable[list[int]], kept: float) -> float:
    # An offer is worth its chance: so many of the jobs that took one would have finished.
    worth = [(step + 0.5) * sum(counts) for step, counts in enumerate(zip(*week, strict=True))]
    from_the_top = list(accumulate(reversed(worth)))
    return (_STEPS - bisect_left(from_the_top, kept * from_the_top[-1])) / _STEPS


class Patience:
    """Eases the bar for a job that the pool's best hours have passed by, as when it can use only a
    few machines. Mere age does not count, or a backlog would open the gate for every job."""

    def __init__(
        self, oldest_ended: dict[int, int] | None = None, clusters: dict[str, int] | None = None
    ) -> None:
        self.oldest_ended = oldest_ended or {}  # by day: the earliest submission that ended in it
        self.clusters = clusters or {}  # the easing with which each one's last job ran, if any

    def see_end(self, now: int, submitted: int, cluster: str = "", eased: int = 0) -> None:
        today = now // DAY
        self.oldest_ended[today] = min(submitted, self.oldest_ended.get(today, submitted))
        if len(self.oldest_ended) > WEEK_DAYS + FULLY_EASED:
            del self.oldest_ended[min(self.oldest_ended)]
        if cluster and eased:
            self.clusters[cluster] = eased

    def easing(self, now: int, submitted: int, waiting_since: int, cluster: str = "") -> int:
        """One step for each day, after a week in which no job ahead of it has ended."""
        days = now // DAY - waiting_since // DAY
        if days > WEEK_DAYS:
            moved = (day for day, oldest in self.oldest_ended.items() if oldest <= submitted)
            days = min(days, now // DAY - max(moved, default=0))
        return min(max(days - WEEK_DAYS, self.clusters.get(cluster, 0)), FULLY_EASED)


def eased(bar: float, easing: int) -> float:
    return 0.0 if easing >= FULLY_EASED else round(bar / 2**easing, 3)
