"""Whether the forecasts came true for real jobs."""

import math
from typing import NamedTuple

from ownerfactor.forecast.scores import Bin, Score
from ownerfactor.outcomes.attempt import FINISHED, UNSEEN, Attempt, Ending

# These say nothing about whether the machine would have stayed free.
_CUT_OFF = {Ending.STOPPED, Ending.COMMAND, Ending.OTHER_JOB, Ending.OTHER}


class Forecasts(NamedTuple):
    judged: int
    chance: float | None  # the mean forecast
    came_true: float | None  # the share that finished and was never suspended
    finished: float | None  # the share that finished at all
    brier: float | None
    bins: list[Bin]
    suspensions_unseen: int  # of those that came true
    other_cause: int  # left out: ended by something that the forecast does not cover


class Judge:
    def __init__(self) -> None:
        self._score = Score()
        self._finished = self._unseen = self._other_cause = 0

    def add(self, attempt: Attempt) -> None:
        if math.isnan(attempt.chance):
            return
        if attempt.ending in _CUT_OFF:
            self._other_cause += 1
            return
        finished = attempt.ending == FINISHED
        # The chance was for the job's expected length, so a later eviction does not disprove it.
        outlasted = 0 < attempt.stated_length <= attempt.seconds - max(0, attempt.suspended)
        self._score.add(attempt.chance, attempt.suspended <= 0 if finished else outlasted)
        self._finished += finished
        self._unseen += finished and attempt.suspended == UNSEEN

    def result(self) -> Forecasts:
        count, bins = self._score.count, self._score.bins

        def mean(total: float) -> float | None:
            return round(total / count, 6) if count else None

        return Forecasts(
            judged=count,
            chance=mean(sum(b.chance * b.forecasts for b in bins)),
            came_true=mean(sum(b.came_true * b.forecasts for b in bins)),
            finished=mean(self._finished),
            brier=mean((self._score.brier or 0) * count),
            bins=[b._replace(chance=round(b.chance, 6)) for b in bins],
            suspensions_unseen=self._unseen,
            other_cause=self._other_cause,
        )
