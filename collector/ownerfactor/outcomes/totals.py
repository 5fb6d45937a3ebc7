"""Counts and hours, for any set of attempts."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from ownerfactor.levels import HOUR
from ownerfactor.outcomes.attempt import EVICTIONS, STOPS, Attempt


class Totals(NamedTuple):
    attempts: int
    evictions: int
    finished_hours: float  # in attempts that finished, or saved by a checkpoint
    lost_hours: float  # in evicted attempts
    stopped: int  # attempts that were removed or held
    stopped_hours: float

    @classmethod
    def of(cls, attempts: Collection[Attempt]) -> "Totals":
        evicted = [a.seconds - a.kept for a in attempts if a.ending in EVICTIONS]
        stopped = [a.seconds - a.kept for a in attempts if a.ending in STOPS]
        finished = _hours(attempt.kept for attempt in attempts)
        return cls(
            len(attempts), len(evicted), finished, _hours(evicted), len(stopped), _hours(stopped)
        )

    @property
    def worked_hours(self) -> float:
        return self.finished_hours + self.lost_hours

    @property
    def evicted_share(self) -> float:
        return self.evictions / (self.attempts or 1)

    @property
    def lost_share(self) -> float:
        return self.lost_hours / (self.worked_hours or 1)


class VisitTotals(NamedTuple):
    """What came of suspending jobs while their machine's owner was there."""

    survived: int
    survived_long: int  # known to be longer than stock HTCondor allows
    saved_hours: float  # of work that was kept, and that stock HTCondor would have lost
    saved_hours_at_most: float  # more, where only a job's ad tells of its suspensions
    held_hours: float
    unseen: int  # attempts whose suspensions no record gives

    @classmethod
    def of(cls, attempts: Collection[Attempt]) -> "VisitTotals":
        seen = [attempt.visits for attempt in attempts if attempt.visits]
        return cls(
            survived=sum(visits.survived for visits in seen),
            survived_long=sum(visits.survived_long for visits in seen),
            saved_hours=_hours(visits.saved for visits in seen),
            saved_hours_at_most=_hours(visits.saved_at_most for visits in seen),
            held_hours=_hours(visits.suspensions.seconds for visits in seen),
            unseen=len(attempts) - len(seen),
        )


def _hours(seconds: Iterable[int]) -> float:
    return round(sum(seconds) / HOUR, 6)
