"""Replay's waiting jobs, and matching them to machines by fair share, rank and the gate."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache
from heapq import heapify, heappop, heappush
from typing import NamedTuple

from ownerfactor.base.levels import DAY, HOUR
from ownerfactor.model import gate
from ownerfactor.model.job_length import round_up
from ownerfactor.model.learner import DEFAULT_LENGTH, Learner, Profile, Running, running_by_kind
from ownerfactor.pool.replay.workload import Job

_HALF_LIFE = DAY  # HTCondor's PRIORITY_HALFLIFE
_SAME_USAGE = 0.01 * HOUR  # Between users this close, the older job goes first.
_MATCH_COST = 0.1 * HOUR  # so that users who are level take turns within one decision

ByRowAndLength = Callable[[int, int], float]


class Waiting(NamedTuple):
    job: Job
    since: int


class AccessPoint:
    """A stock queue, where a job is as long as it says, or else of the default length."""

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
        """Take note of each running job's kinds, and its seconds so far."""

    def see_finish(self, job: Job) -> None:
        pass

    def _likeness(self, profile: Profile) -> Profile:
        return Profile((), profile.stated)


class LearningAccessPoint(AccessPoint):
    """A queue after `setup submit`, with a pass of `ownerfactor learn` before each decision."""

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


_Chooser = Callable[[Profile, Waiting], int | None]  # the row that the oldest of like jobs takes


class Rules(NamedTuple):
    rank: ByRowAndLength
    chance: ByRowAndLength
    min_chance: float  # a desktop's --min-chance
    gate_chance: float  # an access point's --gate-chance


class Negotiator:
    def __init__(self, point: AccessPoint, rules: Rules) -> None:
        self._point, self._rules = point, rules
        self._usage: dict[str, float] = defaultdict(float)  # in seconds

    def age_usage(self, seconds: int) -> None:
        left = 0.5 ** (seconds / _HALF_LIFE)
        for user in self._usage:
            self._usage[user] *= left

    def charge(self, user: str, seconds: float) -> None:
        self._usage[user] += seconds

    def match(
        self, now: int, idle: list[int], just_free: Collection[int]
    ) -> Iterator[tuple[Waiting, int, int]]:
        """Each job that starts, its row, and when. Of rows that rank alike, the first wins."""
        makes_way = cache(lambda length: gate.makes_way(length, self._backlog(now)))
        for seconds_free in range(0, gate.STEP * gate.STEPS + 1, gate.STEP):
            bar = gate.bar(self._rules.gate_chance, seconds_free)
            choose = self._chooser(now, idle, dict.fromkeys(just_free, bar), makes_way)
            for waiting, row in self._cycle(idle, choose):
                yield waiting, row, now + seconds_free
            if not (bar and idle):
                return

    def _backlog(self, now: int) -> Iterator[int]:
        for queues in self._point.waiting.values():
            for like, queue in queues.items():
                if gate.is_in_backlog(queue[0].job.submitted, now):
                    yield self._point.length(like)

    def _chooser(
        self, now: int, idle: list[int], bars: dict[int, float], makes_way: Callable[[int], bool]
    ) -> _Chooser:
        rules = self._rules
        refused: set[tuple[int, bool]] = set()  # Machines only get fewer, so a refusal stands.

        def choose(like: Profile, oldest: Waiting) -> int | None:
            length, is_old = self._point.length(like), gate.is_in_backlog(oldest.job.submitted, now)
            if (length, is_old) in refused:
                return None
            chances = {row: rules.chance(row, length) for row in idle}
            willing = [row for row in idle if chances[row] >= rules.min_chance]
            above_bar = [row for row in willing if chances[row] >= bars.get(row, 0)]
            if is_old and above_bar != willing and makes_way(length):
                willing = above_bar
            if not willing:
                refused.add((length, is_old))
            return max(willing, key=lambda row: rules.rank(row, length), default=None)

        return choose

    def _cycle(self, idle: list[int], choose: _Chooser) -> Iterator[tuple[Waiting, int]]:
        """One negotiation cycle, which takes each matched row out of `idle`.

        The user with the least usage chooses first, oldest job first.
        """
        waiting = self._point.waiting

        def turn(user: str, like: Profile) -> tuple[float, Waiting, Profile]:
            return self._usage[user] // _SAME_USAGE, waiting[user][like][0], like

        turns = [turn(user, like) for user, queues in waiting.items() for like in queues]
        heapify(turns)
        while idle and turns:
            _, oldest, like = popped = heappop(turns)
            user = oldest.job.user
            if popped != turn(user, like):  # Its user has been charged since.
                heappush(turns, turn(user, like))
            elif (row := choose(like, oldest)) is not None:
                idle.remove(row)
                self.charge(user, _MATCH_COST)
                yield self._point.dequeue(user, like), row
                if like in waiting.get(user, ()):
                    heappush(turns, turn(user, like))
