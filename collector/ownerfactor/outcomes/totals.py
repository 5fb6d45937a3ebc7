"""Counts and hours, for any set of attempts."""

from collections.abc import Iterable
from typing import NamedTuple

from ownerfactor.levels import HOUR
from ownerfactor.outcomes.attempt import EVICTIONS, FINISHED, Attempt, Ending


class Totals(NamedTuple):
    attempts: int
    evictions: int
    finished_hours: float  # in attempts that finished, or saved by a checkpoint
    lost_hours: float  # in evicted attempts
    stopped: int  # attempts that were removed or held
    stopped_hours: float

    @property
    def worked_hours(self) -> float:
        return self.finished_hours + self.lost_hours

    @property
    def evicted_share(self) -> float:
        return self.evictions / (self.attempts or 1)

    @property
    def lost_share(self) -> float:
        return self.lost_hours / (self.worked_hours or 1)


class Tally:
    """By ending. Whole seconds add up the same in any order."""

    def __init__(self) -> None:
        self.counts = [0] * len(Ending)
        self.seconds = [0] * len(Ending)

    def add(self, attempt: Attempt) -> None:
        ending, saved = attempt.ending, attempt.saved
        self.counts[ending] += 1
        self.seconds[ending] += attempt.seconds - saved
        if saved:
            self.seconds[FINISHED] += saved

    @classmethod
    def of(cls, parts: Iterable["Tally"]) -> "Tally":
        whole = cls()
        for part in parts:
            for ending in Ending:
                whole.counts[ending] += part.counts[ending]
                whole.seconds[ending] += part.seconds[ending]
        return whole

    def hours(self, *endings: Ending) -> float:
        return round(sum(self.seconds[ending] for ending in endings) / HOUR, 6)

    def totals(self) -> Totals:
        return Totals(
            attempts=sum(self.counts),
            evictions=sum(self.counts[ending] for ending in EVICTIONS),
            finished_hours=self.hours(FINISHED),
            lost_hours=self.hours(*EVICTIONS),
            stopped=self.counts[Ending.STOPPED],
            stopped_hours=self.hours(Ending.STOPPED),
        )
