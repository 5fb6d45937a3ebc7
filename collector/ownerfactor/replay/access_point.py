"""The jobs that wait in replay's queue, and how long each is taken to be."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from heapq import heappop, heappush
from typing import NamedTuple

from ownerfactor.lengths.ladder import round_up
from ownerfactor.lengths.learner import DEFAULT_LENGTH, Learner, Profile, Running, running_by_kind
from ownerfactor.replay.workload import Job


class Waiting(NamedTuple):
    job: Job
    since: int


class AccessPoint:
    """As HTCondor comes: a job is as long as it says, or else of the default length."""

    def __init__(self) -> None:
        # By user, heaps of the jobs that the negotiator cannot tell apart, oldest first.
        self.waiting: dict[str, dict[Profile, list[Waiting]]] = {}

    def enqueue(self, waiting: Waiting) -> None:
        like = self._likeness(waiting.job.profile)
        heappush(self.waiting.setdefault(waiting.job.user, {}).setdefault(like, []), waiting)

    def dequeue(self, user: str, like: Profile) -> Waiting:
        oldest = heappop(self.waiting[user][like])
        if not self.waiting[user][like]:
            del self.waiting[user][like]
        if not self.waiting[user]:
            del self.waiting[user]
        return oldest

    def length(self, like: Profile) -> int:
        return round_up(like.stated or DEFAULT_LENGTH)

    def see_running(self, jobs: Iterable[tuple[Sequence[str], int]]) -> None:
        """Each running job's kinds, and its seconds so far."""

    def see_finish(self, job: Job) -> None:
        pass

    def _likeness(self, profile: Profile) -> Profile:
        return Profile((), profile.stated)


class LearningAccessPoint(AccessPoint):
    """After `setup submit`, with a pass of `ownerfactor learn` before each decision."""

    def __init__(self) -> None:
        super().__init__()
        self._learner = Learner()
        self._running: Running = {}
        self._lengths: dict[str, dict[Profile, int]] = defaultdict(dict)  # a cache, by user

    def length(self, like: Profile) -> int:
        known = self._lengths[like.kinds[-1]]
        if like not in known:
            known[like] = self._learner.length(like, self._running)
        return known[like]

    def see_running(self, jobs: Iterable[tuple[Sequence[str], int]]) -> None:
        before, self._running = self._running, running_by_kind(jobs)
        for kind in (*before, *self._running):
            self._lengths.pop(kind, None)

    def see_finish(self, job: Job) -> None:
        self._learner.learn(job.profile.kinds, job.seconds)
        self._lengths.pop(job.user, None)

    def _likeness(self, profile: Profile) -> Profile:
        return profile
