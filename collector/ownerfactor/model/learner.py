"""How long a job will run, from the jobs like it. `setup submit` and `replay` both use this."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from math import inf
from typing import NamedTuple

from ownerfactor.base.levels import HOUR, NOISE, QUARTER
from ownerfactor.model.job_length import DEFAULT_HOURS, round_up

DEFAULT_LENGTH = DEFAULT_HOURS * HOUR
_SAMPLE = 10  # jobs; people move on to other work, so older ones mislead
_COVERED = 0.7  # the share of like jobs that the length is enough for
_GROWTH = 1.5  # what is expected of a job that has outrun all the evidence
_MOST_KINDS = 50_000

Running = Mapping[str, Sequence[float]]  # by kind, how long some of its jobs have run so far


class Profile(NamedTuple):
    """What is known of a job before it ends. Times are in seconds."""

    kinds: tuple[str, ...]  # the groups that it is in, from the narrowest to its user
    stated: float | None = None
    limit: float = inf
    checkpoint: float = inf  # the interval, which is the most that an eviction costs
    outlived: int = 0  # its longest attempt

    def after(self, attempt: float) -> "Profile":
        """The profile after an attempt this long. Whole quarter hours count, so jobs stay alike."""
        return self._replace(outlived=max(self.outlived, int(attempt // QUARTER) * QUARTER))


class Learner:
    """The lengths of the latest jobs of each kind, from which a new job's is guessed."""

    def __init__(self, finished: dict[str, list[int]] | None = None) -> None:
        self.finished = finished or {}  # by kind, the last lengths; the latest kind comes last

    def learn(self, kinds: Iterable[str], seconds: int) -> None:
        for kind in kinds:
            self.finished[kind] = [*self.finished.pop(kind, [])[1 - _SAMPLE :], seconds]
        if len(self.finished) > _MOST_KINDS:
            self.finished = dict(list(self.finished.items())[_MOST_KINDS // 10 :])

    def length(self, job: Profile, running: Running) -> int:
        if job.stated and job.stated > job.outlived:
            seconds = job.stated
        else:
            seconds = self._guess(job.kinds, job.outlived, running)
            if job.limit > job.outlived:
                seconds = min(seconds, job.limit)
        return round_up(min(seconds, job.checkpoint))

    def _guess(self, kinds: Sequence[str], outlived: int, running: Running) -> float:
        at_least = 0.0
        for kind in kinds:
            ended = [seconds for seconds in self.finished.get(kind, ()) if seconds > outlived]
            going = [seconds for seconds in running.get(kind, ()) if seconds > outlived]
            if ended or going:
                at_least = max(at_least, _enough_for_most(ended, going))
            if ended:
                return at_least
        return max(
            at_least, _GROWTH * outlived, 0 if kinds[-1] in self.finished else DEFAULT_LENGTH
        )


def running_by_kind(jobs: Iterable[tuple[Sequence[str], float]]) -> Running:
    """Running jobs' times so far, by kind. Where there are many, an even sample of them."""
    times = defaultdict(list)
    for kinds, seconds in jobs:
        for kind in kinds:
            times[kind].append(seconds)
    for kind, found in times.items():
        if len(found) > _SAMPLE:
            found.sort()
            times[kind] = [found[int((n + 0.5) * len(found) / _SAMPLE)] for n in range(_SAMPLE)]
    return times


def _enough_for_most(ended: Sequence[float], going: Sequence[float]) -> float:
    """The seconds within which most such jobs end, by the Kaplan-Meier estimate.

    Short jobs end first, so those that have ended would alone give too short a time.
    """
    jobs = sorted([*((seconds, False) for seconds in ended), *((s, True) for s in going)])
    longer = 1.0
    for passed, (seconds, still_running) in enumerate(jobs):
        if not still_running:
            longer *= 1 - 1 / (len(jobs) - passed)
            if 1 - longer >= _COVERED - NOISE:
                return seconds
    return _GROWTH * jobs[-1][0]
