"""A queue whose jobs occupy machines, and start again from nothing when evicted."""

import random
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from ownerfactor.base.levels import HOUR
from ownerfactor.pool.replay.negotiator import Negotiator, Waiting
from ownerfactor.pool.replay.results import QueueRun
from ownerfactor.pool.replay.scenarios import ReplayedPool, Scenario
from ownerfactor.pool.replay.trace import Course, course
from ownerfactor.pool.replay.workload import Decisions, Job


class _Placement(NamedTuple):
    job: Job
    course: Course


def simulate(
    pool: ReplayedPool,
    decisions: Decisions,
    step: int,
    jobs: Sequence[Job],
    scenario: Scenario,
    seed: int = 0,
) -> QueueRun:
    point = scenario.access_point()
    negotiator = Negotiator(point, scenario.rules(pool))
    machine_of, rng = pool.offers.machine, random.Random(seed)
    arrivals = deque(jobs)
    attempts: list[_Placement] = []
    going: dict[int, _Placement] = {}  # by machine
    left_idle: set[int] = set()  # machines, at the last decision
    longest_wait = before = 0
    for now, rows in decisions.items():
        while arrivals and arrivals[0].submitted <= now:
            point.enqueue(Waiting(arrivals[0], arrivals.popleft().submitted))
        negotiator.age_usage(now - before)
        for machine, (job, went) in list(going.items()):
            ran = went.ran_by(now)
            # After `setup manager`, a suspended job costs its user nothing.
            if ran > went.ran_by(before) or not scenario.is_ours:
                negotiator.charge(job.user, step)
            if went.end <= now:
                del going[machine]
                if ran == job.seconds:
                    point.see_finish(job)
                else:
                    point.enqueue(Waiting(job._replace(profile=job.profile.after(ran)), went.end))
        idle, before = [row for row in rows if machine_of[row] not in going], now
        if idle and point.waiting:
            rng.shuffle(idle)
            point.see_running((job.profile.kinds, went.ran_by(now)) for job, went in going.values())
            just_free = {row for row in idle if machine_of[row] not in left_idle}
            for (job, since), row, start in negotiator.match(now, idle, just_free):
                machine = machine_of[row]
                limit = scenario.suspension_limit(pool, machine)
                went = course(pool.traces[machine], start, job.seconds, limit)
                going[machine] = _Placement(job, went)
                attempts.append(going[machine])
                longest_wait = max(longest_wait, start - since)
        left_idle = {machine_of[row] for row in idle}
    queues = (queue for by_likeness in point.waiting.values() for queue in by_likeness.values())
    longest_wait = max([longest_wait, *(before - since for queue in queues for _, since in queue)])
    period = min(decisions, default=0), before
    return _sum_up(pool, scenario, jobs, attempts, longest_wait, period)


def _sum_up(
    pool: ReplayedPool,
    scenario: Scenario,
    jobs: Sequence[Job],
    attempts: Sequence[_Placement],
    longest_wait: int,
    period: tuple[int, int],
) -> QueueRun:
    ran = [went.ran_by(went.end) for _, went in attempts]
    done = [a for a, seconds in zip(attempts, ran, strict=True) if seconds == a.job.seconds]
    work = sum(job.seconds for job, _ in done)
    # Leaving out the jobs that never finish would flatter a policy that starves them.
    ends = {job.number: went.end for job, went in done}
    turnaround = sum(ends.get(job.number, period[1]) - job.submitted for job in jobs)
    owners_time = sum(trace.owner.between(*period) for trace in pool.traces)
    return QueueRun(
        *scenario,
        jobs=len(jobs),
        jobs_finished=len(done),
        evictions=len(attempts) - len(done),
        finished_hours=work / HOUR,
        lost_hours=(sum(ran) - work) / HOUR,
        turnaround_hours=turnaround / len(jobs) / HOUR if jobs else None,
        longest_wait_hours=longest_wait / HOUR if jobs else None,
        owner_held_percent=100 * sum(went.held for _, went in attempts) / (owners_time or 1),
    )
