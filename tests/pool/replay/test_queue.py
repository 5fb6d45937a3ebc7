"""The queue, on tiny synthetic pools."""

from datetime import timezone
from itertools import groupby

import pytest

from ownerfactor.base.levels import FREE, HOUR, MINUTE, OFF, OWNER, Span
from ownerfactor.model.learner import Profile
from ownerfactor.pool.replay.offers import Offers
from ownerfactor.pool.replay.queue import simulate
from ownerfactor.pool.replay.scenarios import ReplayedPool, Scenario
from ownerfactor.pool.replay.trace import STOCK_SUSPENSION, Trace, course
from ownerfactor.pool.replay.workload import Job, submissions

GOOD, POOR, GOOD_FOR_AN_HOUR = (0.9,) * 4, (0.3,) * 4, (1.0, 0.1, 0.1, 0.1)


def trace(letters, step=HOUR):
    """A letter for each step: `.` free, `o` owner, `x` off, and a space unknown."""
    spans, time = [], 0
    for letter, run in groupby(letters):
        start, time = time, time + step * len(list(run))
        if letter != " ":
            spans.append(Span(start, time, {".": FREE, "o": OWNER, "x": OFF}[letter]))
    return Trace(spans)


def run(machines, jobs, policy="forecast", gate=None):
    """A machine is its four chances and its hours. A job is its hours, its user, and its hour."""
    offers = Offers()
    for machine, (chances, hours) in enumerate(machines):
        for hour in (hour for hour, state in enumerate(hours) if state == "."):
            offers.machine.append(machine)
            offers.time.append(hour * HOUR)
            offers.free_for.append(((hours + "o").index("o", hour) - hour) * HOUR)
            offers.known_for.append(24 * HOUR)
            for length, chance in zip(offers.chance, chances, strict=True):
                offers.chance[length].append(chance)
                offers.switched_on[length].append(1)
    queued = [
        Job(at * HOUR, number, hours * HOUR, Profile((user,), stated=hours * HOUR))
        for number, (hours, user, at) in enumerate(jobs)
    ]
    pool = ReplayedPool([trace(hours) for _, hours in machines], offers, timezone.utc)
    return simulate(
        pool, offers.decisions(8, fewest=1), HOUR, queued, Scenario("light", policy, gate)
    )


def test_an_evicted_job_starts_again_from_nothing():
    assert run([(GOOD, "...o.....")], [(4, "ann", 0)], "stock")._asdict() == {
        **{"load": "light", "policy": "stock", "gate": None, "jobs": 1, "jobs_finished": 1},
        **{"evictions": 1, "finished_hours": 4, "lost_hours": 3, "turnaround_hours": 8},
        **{"longest_wait_hours": pytest.approx(5 / 6), "owner_held_percent": 100 / 6},
    }


@pytest.mark.parametrize(
    ("minutes", "end", "ran", "held"),
    [
        ("....oo" + "." * 30, 27, 20, 2),  # It resumes after five free minutes.
        ("....oooooo" + "." * 30, 14, 4, 6),  # Those five would end after the limit.
        ("....oo..o" + "." * 30, 30, 20, 3),
        ("....oox" + "." * 30, 6, 4, 2),
        (".... " + "." * 30, 4, 4, 0),
    ],
)
def test_a_20_minute_job_under_stock_suspension(minutes, end, ran, held):
    went = course(trace(minutes, MINUTE), 0, 20 * MINUTE, lambda *_: STOCK_SUSPENSION)
    assert (went.end, went.ran_by(HOUR), went.held) == (end * MINUTE, ran * MINUTE, held * MINUTE)


@pytest.mark.parametrize(
    ("hours", "policy", "lost"),
    [
        ("..ooo........", "recommended", 2),
        ("..ooo........", "keep_suspended", 0),
        (".ooo.........", "keep_suspended", 1),
        (".ooo.........", "stock_12h", 0),
    ],
)
def test_a_job_sits_out_a_visit_only_if_it_has_earned_that(hours, policy, lost):
    assert run([(GOOD, hours)], [(4, "ann", 0)], policy).lost_hours == lost


def test_the_user_with_the_least_usage_goes_first():
    jobs = [(4, "ann", 0), (4, "ann", 0), (1, "bob", 1)]
    assert run([(GOOD, "." * 12)], jobs).turnaround_hours == (4 + 9 + 4) / 3


@pytest.mark.parametrize(("policy", "lost"), [("forecast", 2), ("oracle", 0)])
def test_the_policy_picks_the_machine(policy, lost):
    assert run([(GOOD, "..oooooo"), (POOR, "........")], [(4, "ann", 0)], policy).lost_hours == lost


def test_the_gate_gives_a_short_job_first_pick_and_leaves_no_machine_idle():
    jobs = [(1, "ann", 0), (8, "ann", 0), (1, "ann", 0)]
    result = run([(GOOD_FOR_AN_HOUR, "." * 12)], jobs, "recommended")
    assert result.turnaround_hours == pytest.approx((1 + 2 + 10) / 3)


@pytest.mark.parametrize(("gate", "lost"), [(None, 2), (0.3, 2), (0.5, 0)])
def test_the_strict_gate_keeps_jobs_off_a_doubtful_machine(gate, lost):
    result = run([(POOR, "..ooooooo"), (GOOD, ".........")], [(4, "ann", 0)] * 2, gate=gate)
    assert (result.lost_hours, result.jobs_finished) == (lost, 2)


def test_a_job_that_the_strict_gate_starves_waits_to_the_end_and_blocks_no_shorter_one():
    result = run([(GOOD_FOR_AN_HOUR, "." * 11)], [(8, "ann", 0), (1, "ann", 1)], gate=0.5)
    assert (result.finished_hours, result.turnaround_hours) == (1, (10 + 1) / 2)
    assert result.longest_wait_hours == 10


@pytest.mark.parametrize(("load", "share"), [("light", 0.15), ("medium", 0.5), ("full", 1)])
def test_the_work_submitted_is_a_share_of_the_free_time(load, share):
    decisions = {hour * HOUR: range(100) for hour in range(500)}
    work = sum(job.seconds / HOUR for job in submissions(decisions, HOUR, load))
    assert work == pytest.approx(share * 50_000, rel=0.05)
