"""Whether the forecasts came true for real jobs."""

import math
from typing import NamedTuple

from ownerfactor.forecast.scores import Bin, Score
from ownerfactor.outcomes.attempt import FINISHED, UNSEEN, Attempt, Ending
from ownerfactor.outcomes.curves import Curves

# These say nothing about whether the machine would have stayed free.
_CUT_OFF = {Ending.STOPPED, Ending.COMMAND, Ending.OTHER_JOB, Ending.OTHER}


class Forecasts(NamedTuple):
    judged: int
    chance: float | None  # the mean forecast
    came_true: float | None  # the share that finished and was never suspended
    finished: float | None  # the share that finished at all
    brier: float | None
    bins: list[Bin]
    by_stated_length: int  # of those judged: the job has not finished, so its ad's length was taken
    suspensions_unseen: int  # of those that came true
    no_length: int  # left out: the job has not finished, and states no length
    other_cause: int  # left out: ended by something that the forecast does not cover


class Judge:
    def __init__(self, curves: Curves) -> None:
        self._curves = curves
        self._score = Score()
        self._finished = self._stated = self._unseen = self._no_length = self._other_cause = 0

    def add(self, job: list[Attempt]) -> None:
        """An evicted attempt needed as long as the one that finished the job, not as it ran."""
        to_do = None
        for attempt in reversed(job):
            ran = attempt.seconds - attempt.suspended if attempt.suspended > 0 else attempt.seconds
            if attempt.ending == FINISHED:
                to_do = ran
            elif to_do is not None:
                to_do += attempt.saved
            if attempt.curve != UNSEEN or not math.isnan(attempt.chance):
                self._judge(attempt, ran, to_do)

    def _judge(self, attempt: Attempt, ran: int, to_do: int | None) -> None:
        if attempt.ending in _CUT_OFF:
            self._other_cause += 1
            return
        if to_do is None and not attempt.stated_length:
            self._no_length += 1
            return
        chance = attempt.chance
        if attempt.curve != UNSEEN:
            needed = max(ran, attempt.stated_length if to_do is None else to_do)
            chance = self._curves.chance(attempt.curve, attempt.start, needed)
        if not math.isnan(chance):
            finished = attempt.ending == FINISHED
            self._score.add(chance, finished and attempt.suspended <= 0)
            self._finished += finished
            self._stated += to_do is None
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
            by_stated_length=self._stated,
            suspensions_unseen=self._unseen,
            no_length=self._no_length,
            other_cause=self._other_cause,
        )
