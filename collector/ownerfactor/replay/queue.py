"""A queue whose jobs occupy machines, and start again from nothing when evicted."""

import random
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from heapq import heapify, heappop, heappush
from typing import NamedTuple

from ownerfactor.lengths.gate import GATE_CHANCE
from ownerfactor.lengths.learner import Profile
from ownerfactor.lengths.ranking import LONG_HOURS
from ownerfactor.levels import HOUR
from ownerfactor.replay.access_point import (
    AccessPoint,
    Attempt,
    Chances,
    Demand,
    LearningAccessPoint,
)
from ownerfactor.replay.offers import POLICIES, Offers
from ownerfactor.replay.results import RECOMMENDED, Run
from ownerfactor.replay.workload import LOADS as LOADS
from ownerfactor.replay.workload import Decisions, Job

GATE = 0.5
OTHER_GATES = (0.25, 0.75)


class Scenario(NamedTuple):
    load: str
    policy: str
    gate: float | None


SCENARIOS = [
    Scenario(load, policy, gate)
    for load in LOADS
    for policy in (*POLICIES, RECOMMENDED)
    for gate in (None, *sorted([GATE, *(OTHER_GATES if policy == "forecast" else ())]))
    if not (gate and policy == RECOMMENDED)
]


class _Waiting(NamedTuple):
    job: Job
    since: int


def simulate(
    offers: Offers, chances: Chances, decisions: Decisions, jobs: Sequence[Job], scenario: Scenario
) -> Run:
    if scenario.policy == RECOMMENDED:
        point: AccessPoint = LearningAccessPoint(chances, GATE_CHANCE.read({}) or 0)
    else:
        point = AccessPoint(scenario.gate or 0)
    negotiator = _Negotiator(offers, chances, scenario.policy, point)
    arrivals = deque(jobs)
    going: dict[int, Attempt] = {}  # by machine
    ends: list[tuple[int, int]] = []  # a heap of times and machines
    finished = work = evictions = lost = turnaround = longest_wait = 0
    last = max(decisions, default=0)
    for now, rows in decisions.items():
        while arrivals and arrivals[0].submitted <= now:
            negotiator.enqueue(_Waiting(arrivals[0], arrivals.popleft().submitted))
        while ends and ends[0][0] <= now:
            end, machine = heappop(ends)
            start, job, _ = attempt = going.pop(machine)
            if end - start == job.seconds:
                point.see_end(end, attempt)
            else:
                negotiator.enqueue(_Waiting(point.after_eviction(job, end - start), end))
        idle = [row for row in rows if offers.machine[row] not in going]
        point.see_pool(now, rows, len(idle), going.values())
        for (job, since), easing, row in negotiator.match(now, idle):
            ran = min(job.seconds, offers.free_for[row])
            going[offers.machine[row]] = Attempt(now, job, easing)
            heappush(ends, (now + ran, offers.machine[row]))
            longest_wait = max(longest_wait, now - since)
            if ran == job.seconds:
                finished += 1
                work += ran
                turnaround += now + ran - last
            else:
                evictions += 1
                lost += ran
    # Leaving out the jobs that never finish would flatter a policy that starves them.
    turnaround += sum(last - job.submitted for job in jobs)
    longest_wait = max([longest_wait, *(last - since for _, since in negotiator.queued())])
    return Run(
        *scenario,
        jobs=len(jobs),
        jobs_finished=finished,
        evictions=evictions,
        finished_hours=work / HOUR if work % HOUR else work // HOUR,
        lost_hours=lost / HOUR,
        turnaround_hours=turnaround / len(jobs) / HOUR if jobs else None,
        longest_wait_hours=longest_wait / HOUR if jobs else None,
    )


class _Negotiator:
    """Gives the oldest job the idle machine that ranks best for it, among those that accept it."""

    def __init__(self, offers: Offers, chances: Chances, policy: str, point: AccessPoint) -> None:
        self._chances, self._point = chances, point
        self._ranks = None if policy in ("forecast", RECOMMENDED) else offers.ranks(policy, 1)
        self._queues: dict[Profile, list[_Waiting]] = defaultdict(list)  # heaps of like jobs
        self._rng = random.Random(0)

    def enqueue(self, waiting: _Waiting) -> None:
        heappush(self._queues[self._point.likeness(waiting.job.profile)], waiting)

    def queued(self) -> Iterator[_Waiting]:
        return (waiting for queue in self._queues.values() for waiting in queue)

    def match(self, now: int, idle: list[int]) -> Iterator[tuple[_Waiting, int, int]]:
        """Each job that starts, with the easing of its gate and its row."""
        self._rng.shuffle(idle)  # breaks ties
        choices: dict[Demand, deque[int]] = {}
        taken: set[int] = set()
        heads = [(queue[0], profile) for profile, queue in self._queues.items()]
        heapify(heads)
        while heads and len(taken) < len(idle):
            head, profile = heappop(heads)
            easing = self._point.easing(now, *head)
            demand = self._point.demand(profile, easing)
            if demand not in choices:
                choices[demand] = self._best_first(idle, demand)
            rows, queue = choices[demand], self._queues[profile]
            while rows and rows[0] in taken:
                rows.popleft()
            if rows:
                taken.add(rows[0])
                yield heappop(queue), easing, rows[0]
                if queue:
                    heappush(heads, (queue[0], profile))
                else:
                    del self._queues[profile]

    def _best_first(self, idle: list[int], demand: Demand) -> deque[int]:
        chances = self._chances[demand.length]
        willing = [row for row in idle if chances[row] >= demand.min_chance]
        return deque(sorted(willing, key=self._rank(demand), reverse=True))

    def _rank(self, demand: Demand) -> Callable[[int], float]:
        if self._ranks is not None:
            return self._ranks.__getitem__
        chances, for_long = self._chances[demand.length], self._chances[LONG_HOURS * HOUR]
        return lambda row: chances[row] * (1 - demand.sparing * for_long[row])
