"""Whether the forecasts came true for real jobs."""

from collections.abc import Iterable
from typing import NamedTuple

from ownerfactor.forecast.scores import Bin, Score
from ownerfactor.outcomes.attempt import KEPT, STOPS, Attempt, Ending

# These say nothing about whether the machine would have stayed free.
_CUT_OFF = {*STOPS, Ending.COMMAND, Ending.OTHER_JOB, Ending.OTHER}


class Forecasts(NamedTuple):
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
