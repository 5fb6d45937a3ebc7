"""A queue whose jobs occupy machines, and start again from nothing when evicted."""

import random
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from heapq import heappop, heappush
from typing import Any, NamedTuple

from ownerfactor.levels import HOUR
from ownerfactor.replay.offers import POLICIES, Offers

JOB_MIX = {1: 0.5, 4: 0.3, 8: 0.2}  # hours: share of the jobs
LOADS = {"light": 0.15, "medium": 0.5, "full": 1.0}  # work submitted ÷ free machine time
GATE = 0.5
OTHER_GATES = (0.25, 0.75)


class Job(NamedTuple):
    submitted: int
    hours: int


class Scenario(NamedTuple):
    load: str
    policy: str
    gate: float | None


SCENARIOS = [
    Scenario(load, policy, gate)
    for load in LOADS
    for policy in POLICIES
    for gate in (None, *sorted([GATE, *(OTHER_GATES if policy == "forecast" else ())]))
]


def submissions(decisions: Mapping[int, Sequence[int]], step: int, load: str) -> list[Job]:
    """The same jobs for every policy, spread at random over all hours."""
    free_hours = sum(map(len, decisions.values())) * step / HOUR
    mean_hours = sum(hours * share for hours, share in JOB_MIX.items())
    count = round(LOADS[load] * free_hours / mean_hours)
    rng = random.Random(0)
    times = sorted(rng.choices(list(decisions), k=count))
    return list(map(Job, times, rng.choices(list(JOB_MIX), list(JOB_MIX.values()), k=count)))


def simulate(
    offers: Offers,
    decisions: Mapping[int, Sequence[int]],
    jobs: Sequence[Job],
    policy: str,
    gate: float | None,
) -> dict[str, Any]:
    negotiator = _Negotiator(offers, policy, gate)
    pending = [(job.submitted, job) for job in jobs]  # a heap, by when each joins the queue
    busy_until: dict[int, int] = {}
    finished = finished_hours = evictions = lost = waited = 0
    for now, rows in decisions.items():
        while pending and pending[0][0] <= now:
            negotiator.enqueue(heappop(pending)[1])
        idle = [row for row in rows if busy_until.get(offers.machine[row], 0) <= now]
        for job, row in negotiator.match(idle):
            ran = min(job.hours * HOUR, offers.free_for[row])
            busy_until[offers.machine[row]] = now + ran
            if ran == job.hours * HOUR:
                finished += 1
                finished_hours += job.hours
                waited += now + ran - job.submitted
            else:
                evictions += 1
                lost += ran
                heappush(pending, (now + ran, job))
    # Leaving out the jobs that never finish would flatter a policy that starves them.
    end = max(decisions, default=0)
    waited += sum(end - job.submitted for job in (*negotiator.queued(), *(j for _, j in pending)))
    return {
        "jobs": len(jobs),
        "jobs_finished": finished,
        "evictions": evictions,
        "finished_hours": finished_hours,
        "lost_hours": lost / HOUR,
        "turnaround_hours": waited / len(jobs) / HOUR if jobs else None,
    }


class _Negotiator:
    """Gives the oldest job the idle machine that ranks best for it, among those that accept it."""

    def __init__(self, offers: Offers, policy: str, gate: float | None) -> None:
        self._chances = offers.chance
        self._ranks = {hours: offers.ranks(policy, hours) for hours in JOB_MIX}
        self._gate = gate or 0.0
        self._queues: dict[int, list[Job]] = {hours: [] for hours in JOB_MIX}
        self._rng = random.Random(0)

    def enqueue(self, job: Job) -> None:
        heappush(self._queues[job.hours], job)

    def queued(self) -> Iterator[Job]:
        return (job for queue in self._queues.values() for job in queue)

    def match(self, idle: list[int]) -> Iterator[tuple[Job, int]]:
        self._rng.shuffle(idle)  # breaks ties
        choices = {hours: self._best_first(idle, hours) for hours, q in self._queues.items() if q}
        taken = set()
        while heads := [self._queues[h][0] for h in choices if self._queues[h] and choices[h]]:
            hours = min(heads).hours
            if (row := choices[hours].popleft()) not in taken:
                taken.add(row)
                yield heappop(self._queues[hours]), row

    def _best_first(self, idle: list[int], hours: int) -> deque[int]:
        chances = self._chances[hours]
        willing = [row for row in idle if chances[row] >= self._gate]
        return deque(sorted(willing, key=self._ranks[hours].__getitem__, reverse=True))
