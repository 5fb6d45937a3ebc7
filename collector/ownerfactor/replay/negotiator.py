"""Matching replay's waiting jobs to idle machines, by fair share, rank and the gate."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from functools import cache
from heapq import heapify, heappop, heappush
from typing import NamedTuple

from ownerfactor.lengths import gate
from ownerfactor.lengths.learner import Profile
from ownerfactor.levels import DAY, HOUR
from ownerfactor.replay.access_point import AccessPoint, Waiting

_HALF_LIFE = DAY  # HTCondor's PRIORITY_HALFLIFE
_SAME_USAGE = 0.01 * HOUR  # Between users this close, the older job goes first.
_MATCH_COST = 0.1 * HOUR  # so that users who are level take turns within one decision

ByRowAndLength = Callable[[int, int], float]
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
        """The user with the least usage chooses first, oldest job first. It empties `idle`."""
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
