"""The jobs that the queue is given, and when. They are the same for every policy."""

import random
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, cycle
from math import ceil
from typing import NamedTuple

from ownerfactor.base.levels import HOUR
from ownerfactor.model.learner import Profile
from ownerfactor.pool.replay.job_log import Work

JOB_MIX = {1: 0.5, 4: 0.3, 8: 0.2}  # hours: share of the jobs
LOADS = {"light": 0.15, "medium": 0.5, "full": 1.0}  # work submitted ÷ free machine time

Decisions = Mapping[int, Sequence[int]]  # by rising time, the rows of the offers


class Job(NamedTuple):
    submitted: int
    number: int  # orders the jobs of one moment
    seconds: int
    profile: Profile

    @property
    def user(self) -> str:
        return self.profile.kinds[-1]


def stating(hours: int) -> Work:
    return Work(hours * HOUR, Profile(("",), stated=hours * HOUR))


def submissions(
    decisions: Decisions, step: int, load: str, log: Sequence[Work] | None = None, seed: int = 0
) -> list[Job]:
    """The jobs, spread at random over all hours. With no log, made-up ones that state a length."""
    steps = LOADS[load] * sum(map(len, decisions.values()))
    rng = random.Random(seed)
    if log:
        work = list(_from_log(log, steps, step))
        times = rng.choices(list(decisions), k=len(work))
    else:
        mean_hours = sum(hours * share for hours, share in JOB_MIX.items())
        times = rng.choices(list(decisions), k=round(steps * step / HOUR / mean_hours))
        work = rng.choices(list(map(stating, JOB_MIX)), list(JOB_MIX.values()), k=len(times))
    return [Job(time, number, *work[number]) for number, time in enumerate(sorted(times))]


def _from_log(log: Sequence[Work], steps: float, step: int) -> Iterator[Work]:
    """Enough of the log's jobs to fill so many steps.

    The first fifth is skipped: it is not typical, as it lacks the jobs that were already running.
    """
    for work in chain(log[len(log) // 5 :], cycle(log)):
        if steps <= 0:
            return
        steps -= ceil(work.seconds / step)
        yield work
