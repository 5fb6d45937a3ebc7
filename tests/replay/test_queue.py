import pytest

from ownerfactor.levels import HOUR
from ownerfactor.replay.offers import Offers
from ownerfactor.replay.queue import Scenario, simulate
from ownerfactor.replay.workload import Job, stating, submissions


def pool(*machines):
    """Each is its chance and a letter for each hour: `.` free, `o` owner."""
    offers = Offers()
    for machine, (chance, hours) in enumerate(machines):
        for hour in (hour for hour, state in enumerate(hours) if state == "."):
            offers.machine.append(machine)
            offers.time.append(hour * HOUR)
            offers.free_for.append(((hours + "o").index("o", hour) - hour) * HOUR)
            offers.known_for.append(24 * HOUR)
            for column in offers.chance.values():
                column.append(chance)
    return offers


def run(offers, lengths, policy="forecast", gate=None, submitted=(0, 0)):
    jobs = [Job(submitted[n], n, *stating(hours)) for n, hours in enumerate(lengths)]
    decisions, scenario = offers.decisions(8, fewest=1), Scenario("light", policy, gate)
    return simulate(offers, offers.advertised(False), decisions, jobs, scenario)._asdict()


def test_an_evicted_job_starts_again_from_nothing():
    assert run(pool((0.9, "...o.....")), [4]) == {
        **{"load": "light", "policy": "forecast", "gate": None, "jobs": 1, "jobs_finished": 1},
        **{"evictions": 1, "finished_hours": 4, "lost_hours": 3},
        **{"turnaround_hours": 8, "longest_wait_hours": 1},
    }


def test_a_job_occupies_its_machine():
    assert run(pool((0.9, "." * 12)), [4, 4])["turnaround_hours"] == (4 + 8) / 2


@pytest.mark.parametrize(("policy", "lost"), [("forecast", 2), ("oracle", 0)])
def test_the_policy_picks_the_machine(policy, lost):
    assert run(pool((0.9, "..oooooo"), (0.6, "........")), [4], policy)["lost_hours"] == lost


@pytest.mark.parametrize(("gate", "lost"), [(None, 2), (0.3, 2), (0.5, 0)])
def test_the_gate_keeps_jobs_off_a_doubtful_machine(gate, lost):
    result = run(pool((0.3, "..ooooooo"), (0.9, ".........")), [4, 4], gate=gate)
    assert (result["lost_hours"], result["jobs_finished"]) == (lost, 2)


def test_a_job_that_the_gate_starves_waits_to_the_end_and_blocks_no_shorter_one():
    offers = pool((0.9, "." * 11))
    offers.chance[8] = [0.1] * 11
    result = run(offers, [8, 1], gate=0.5, submitted=(0, HOUR))
    assert (result["finished_hours"], result["turnaround_hours"]) == (1, (10 + 1) / 2)
    assert result["longest_wait_hours"] == 10


@pytest.mark.parametrize(("load", "share"), [("light", 0.15), ("medium", 0.5), ("full", 1)])
def test_the_work_submitted_is_a_share_of_the_free_time(load, share):
    decisions = {hour * HOUR: range(100) for hour in range(500)}
    work = sum(job.seconds / HOUR for job in submissions(decisions, HOUR, load))
    assert work == pytest.approx(share * 50_000, rel=0.05)
