"""Counts and hours for any set of attempts, and whether their forecasts came true."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from ownerfactor.base.levels import HOUR
from ownerfactor.model.forecast.scores import Bin, Score
from ownerfactor.pool.outcomes.attempt import EVICTIONS, KEPT, STOPS, Attempt, Ending

# These say nothing about whether the machine would have stayed free.
_CUT_OFF = {*STOPS, Ending.COMMAND, Ending.OTHER_JOB, Ending.OTHER}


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


class Forecasts(NamedTuple):
    """How well the chances that machines gave at each match came true."""

    judged: int
    chance: float | None  # the mean forecast
    came_true: float | None  # the share that was left alone
    finished: float | None  # the share that finished, perhaps after a suspension
    brier: float | None
    bins: list[Bin]
    suspensions_unseen: int  # of those that came true
    other_cause: int  # left out: ended by something that the forecast does not cover


def judge(attempts: Iterable[Attempt]) -> Forecasts:
    score = Score()
    finished = unseen = other_cause = 0
    for attempt in attempts:
        if attempt.chance is None:
            continue
        if attempt.ending in _CUT_OFF:
            other_cause += 1
        elif attempt.ending in KEPT:
            score.add(attempt.chance, not attempt.held)
            finished += 1
            unseen += attempt.visits is None
        else:
            # The chance was for the expected length, so a later eviction does not disprove it.
            score.add(attempt.chance, 0 < attempt.length <= attempt.seconds - attempt.held)

    def mean(total: float) -> float | None:
        return round(total / score.count, 6) if score.count else None

    return Forecasts(
        judged=score.count,
        chance=mean(sum(b.chance * b.forecasts for b in score.bins)),
        came_true=mean(sum(b.came_true * b.forecasts for b in score.bins)),
        finished=mean(finished),
        brier=mean((score.brier or 0) * score.count),
        bins=[b._replace(chance=round(b.chance, 6)) for b in score.bins],
        suspensions_unseen=unseen,
        other_cause=other_cause,
    )
