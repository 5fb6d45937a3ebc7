"""The ClassAd forms of the chance, the gate, the rank and the stay, against the Python forms."""

import random
import time

import classad2
import pytest

from ownerfactor.base.levels import DAY, HOUR, MINUTE
from ownerfactor.model import gate, ranking, stay
from ownerfactor.model.forecast.coarse import CHANCE_HOURS, chance_for
from ownerfactor.model.score import NO_HISTORY
from tests.desktop.setup.test_expressions import JOB, evaluate


def tenths(rng):
    return sorted((rng.randrange(11) / 10 for _ in CHANCE_HOURS), reverse=True)


def forecast(chances):
    return {f"OwnerFreeChance{h}h": c for h, c in zip(CHANCE_HOURS, chances, strict=True)}


def test_python_and_htcondor_agree_on_chance_and_rank_and_longer_is_never_better(configured):
    rng, knobs = random.Random(1), configured("manager") | configured("execute")
    for _ in range(30):
        chances, last = tenths(rng), 1.0
        for hours in sorted(2 ** rng.uniform(-2, 6) for _ in range(10)):
            job = {"ExpectedRuntime": hours * HOUR}
            chance = evaluate(knobs, "OwnerFreeChance", job, **forecast(chances))
            assert chance == pytest.approx(chance_for(hours, chances))
            assert 0 <= chance <= last + 1e-9
            last = chance
            rank = evaluate(knobs, "OWNERFACTOR_RANK", job, **forecast(chances))
            assert rank == pytest.approx(ranking.rank(hours, chance, chances[2]))


def test_with_no_forecast_there_is_no_chance(configured):
    knobs = configured("execute")
    for hours in (0.5, 2, 48):
        chance = evaluate(knobs, "OwnerFreeChance", {"ExpectedRuntime": hours * HOUR})
        assert chance is classad2.Value.Undefined


def test_the_bar_falls_as_in_replay_and_a_wrong_clock_closes_no_gate(configured):
    knobs, job = configured("execute"), JOB | {"OwnerMinChance": 0.7}
    for seconds in (-HOUR, 10, 70, 130, 190, 250):
        room = {"OwnerHasRoomValue": 1, "OwnerHasRoomTime": int(time.time()) - seconds}
        for chance in (0, 0.1, 0.2, 0.4, 0.6, 0.7):
            starts = evaluate(knobs, "START", job, **room, **forecast([chance] * 4))
            assert starts is (chance >= gate.bar(0.7, seconds))
            assert evaluate(knobs, "START", JOB, **room, **forecast([chance] * 4)) is True
    assert gate.bar(0.7, 0) == 0.7 and gate.bar(0.7, 4 * MINUTE) == 0


@pytest.fixture
def rank(configured):
    expression = classad2.ExprTree(configured("manager")["NEGOTIATOR_POST_JOB_RANK"])
    return lambda machine, **job: expression.eval(
        classad2.ClassAd({"Cpus": 4} | machine), classad2.ClassAd(job)
    )


@pytest.mark.parametrize("job", [{}, {"ExpectedRuntime": 8 * HOUR}, {"OwnerLength": DAY}])
def test_a_long_job_prefers_a_poor_forecast_to_none(rank, job):
    live, stale = {"OwnerFactor": 0.3, "OwnerFreeChance": 0.1}, {"OwnerFactor": 0.76}
    assert rank(live, **job) > rank(stale, **job) > rank(NO_HISTORY, **job) == rank({}, **job)


def test_size_decides_only_between_like_chances(rank):
    def desk(chance, cpus, **more):
        return rank({"OwnerFreeChance": chance, "Cpus": cpus, **more})

    assert desk(0.97, 2) > desk(0.996, 8) > desk(0.8, 1) > desk(0.0, 1) > desk(0.0, 2)
    assert desk(1.0, 2, Memory=4000) > desk(1.0, 2, Memory=8000)
    assert desk(0.9, 8) > desk(1.0, 1, GPUs=1) > desk(0.5, 1)


def test_a_short_job_takes_a_server_only_if_no_desktop_will_do(rank):
    server = {"OwnerFactor": 1.0, "OwnerFreeChance": 1.0, "Cpus": 2}
    calm, doubtful = ({"OwnerFreeChance": c, "OwnerFreeChance8h": c, "Cpus": 8} for c in (1.0, 0.6))
    short = {"ExpectedRuntime": HOUR}
    assert rank(calm, **short) > rank(server, **short) > rank(doubtful, **short)
    assert rank(server, ExpectedRuntime=12 * HOUR) > rank(calm, ExpectedRuntime=12 * HOUR)


def test_a_machine_that_keeps_jobs_suspended_ranks_higher_except_for_a_gpu_job(rank):
    plain = {"OwnerFreeChance": 0.2}
    keeping = plain | {"OwnerFinishChance": 0.6}
    assert rank(keeping) > rank(plain)
    assert rank(keeping, RequestGPUs=1) == rank(plain, RequestGPUs=1)


def suspended(knobs, name, ran, waited, job=None, **slot):
    """A knob's value for a job that ran for so long, and has since been suspended for so long."""
    now = int(time.time())
    times = {"JobStart": now - waited - ran, "EnteredCurrentActivity": now - waited}
    state = {"State": "Claimed", "Activity": "Suspended", "KeyboardIdle": 0}
    usual = {"TotalJobRunTime": ran, "OwnerMayStay": 12 * HOUR}
    return evaluate(knobs, name, JOB | (job or {}), **times | state | usual | slot)


@pytest.fixture
def keeping(configured):
    return configured("execute", "--keep-suspended=12h", site="use POLICY:DESKTOP")


def test_the_startd_evicts_when_replay_would(keeping):
    rng = random.Random(2)
    for _ in range(40):
        ran = int(2 ** rng.uniform(4, 17))
        limit = int(max(10 * MINUTE, stay.earned_stay(12 * HOUR, ran)))
        assert [suspended(keeping, "PREEMPT", ran, limit + s) for s in (-5, 5)] == [False, True]


@pytest.mark.parametrize(
    ("job", "slot", "hours"),
    [
        ({}, {}, 6),
        ({}, {"OwnerMayStay": 0}, 1 / 6),
        ({}, {"OwnerMayStay": classad2.Value.Undefined}, 1 / 6),
        ({}, {"TotalJobRunTime": DAY}, 6),  # the last job's, on a reused claim
        ({"RequestGPUs": 1}, {}, 1 / 6),
        ({"WhenToTransferOutput": "ON_EXIT_OR_EVICT"}, {}, 1 / 6),
        ({"JobLastCheckpointTime": classad2.ExprTree(f"time() - {2 * HOUR}")}, {}, 2),
        ({"AllowedExecuteDuration": 8 * HOUR}, {}, 1 / 6),
        ({"AllowedJobDuration": 8 * HOUR, "OwnerLength": 6 * HOUR}, {}, 6),
        ({"AllowedJobDuration": 7 * HOUR, "OwnerLength": 6 * HOUR}, {}, 1 / 6),
    ],
)
def test_what_a_job_of_three_hours_has_earned_after_an_hour(keeping, job, slot, hours):
    limit = suspended(keeping, "MaxSuspendTime", 3 * HOUR, HOUR, job, **slot)
    assert limit == pytest.approx(hours * HOUR, abs=5)


def test_a_job_that_its_stay_would_put_on_hold_starts_again_instead(keeping):
    running = {"Activity": "Busy", "KeyboardIdle": 9999}
    for ran, waited, is_evicted in ((7, 1, True), (6, 1, False), (8, 0, False)):
        limit = {"AllowedExecuteDuration": 8 * HOUR}
        assert (
            suspended(keeping, "PREEMPT", ran * HOUR, waited * HOUR, limit, **running) is is_evicted
        )


def test_the_judge_lets_a_job_go_once_visits_this_long_seldom_end_in_time():
    hours = [length * HOUR for length in (1, 1, 1, 2, 9, 9)]
    assert stay.patience([], 3 * HOUR) == 3 * HOUR
    assert stay.patience(hours, 9 * HOUR) == 9 * HOUR
    assert stay.patience(hours, 3 * HOUR) == HOUR
    assert stay.patience(hours, HOUR / 2) == 0
