"""What a job in the queue asks of a machine: without `setup submit`, and with it."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from ownerfactor.lengths import gate, ranking
from ownerfactor.lengths.ladder import round_up
from ownerfactor.lengths.learner import DEFAULT_LENGTH, Learner, Profile, running_by_kind
from ownerfactor.replay.workload import Job

Chances = Mapping[int, Sequence[float]]  # by length in seconds, a column of the offers


class Demand(NamedTuple):
    length: int
    min_chance: float
    sparing: float = 0.0


class Attempt(NamedTuple):
    start: int
    job: Job
    easing: int


class AccessPoint:
    """As HTCondor comes. `min_chance` is the desktops' own."""

    def __init__(self, min_chance: float) -> None:
        self._min_chance = min_chance

    def see_pool(
        self, now: int, free: Sequence[int], idle: int, going: Collection[Attempt]
    ) -> None:
        """Before each decision."""

    def see_end(self, now: int, attempt: Attempt) -> None:
        """The job has finished."""

    def after_eviction(self, job: Job, seconds: int) -> Job:
        return job

    def likeness(self, profile: Profile) -> Profile:
        """As much of it as makes a difference."""
        return Profile((), profile.stated)

    def easing(self, now: int, job: Job, waiting_since: int) -> int:
        return 0

    def demand(self, profile: Profile, easing: int) -> Demand:
        return Demand(round_up(profile.stated or DEFAULT_LENGTH), self._min_chance)


class LearningAccessPoint(AccessPoint):
    """Makes the pass of `ownerfactor learn` before each decision."""

    def __init__(self, chances: Chances, highest_bar: float) -> None:
        self._chances, self._highest_bar = chances, highest_bar
        self._learner, self._week, self._patience = Learner(), gate.Bars(), gate.Patience()
        self._bars: Mapping[int, float] = {}
        self._running: Mapping[str, Sequence[float]] = {}
        self._lengths: dict[str, dict[Profile, int]] = defaultdict(dict)  # by user

    def see_pool(
        self, now: int, free: Sequence[int], idle: int, going: Collection[Attempt]
    ) -> None:
        if self._week.is_due(now):
            offered = {n: map(column.__getitem__, free) for n, column in self._chances.items()}
            self._week.see(now, offered, idle / len(free))
            self._bars = self._week.bars(now, self._highest_bar)
        before = self._running
        self._running = running_by_kind((a.job.profile.kinds, now - a.start) for a in going)
        for kind in (*before, *self._running):
            self._lengths.pop(kind, None)

    def see_end(self, now: int, attempt: Attempt) -> None:
        job = attempt.job
        self._learner.learn(job.profile.kinds, job.seconds)
        self._patience.see_end(now, job.submitted, job.profile.cluster, attempt.easing)
        self._lengths.pop(job.profile.kinds[-1], None)

    def after_eviction(self, job: Job, seconds: int) -> Job:
        return job._replace(profile=job.profile.after(seconds))

    def likeness(self, profile: Profile) -> Profile:
        return profile

    def easing(self, now: int, job: Job, waiting_since: int) -> int:
        return self._patience.easing(now, job.submitted, waiting_since, job.profile.cluster)

    def demand(self, profile: Profile, easing: int) -> Demand:
        known = self._lengths[profile.kinds[-1]]
        if (length := known.get(profile)) is None:
            length = known[profile] = self._learner.length(profile, self._running)
        return Demand(length, gate.eased(self._bars[length], easing), ranking.sparing(length))
