"""Whether the forecasts came true, on synthetic epochs."""

import pytest

from ownerfactor.levels import DAY, HOUR
from tests.outcomes.synthetic import MONDAY, Run, chance_on, curve, epoch, pool

EVICTED = Run(1, MONDAY + 100, 600, 1011, risk=0.03)
FINISHED = Run(1, MONDAY + DAY, 5 * HOUR)


def chance(run, seconds):
    return pytest.approx(chance_on(curve(run), run.start, seconds), abs=1e-5)


@pytest.fixture
def judged(outcomes, saved):
    return lambda *epochs: outcomes(saved(epochs))["forecasts"]


def test_right_forecasts_are_found_right(judged):
    found = judged(*map(epoch, pool(days=30, jobs_a_day=150)))
    assert found["came_true"] == pytest.approx(found["chance"], abs=0.015)
    full = [b for b in found["bins"] if b["forecasts"] > 400]
    assert len(full) >= 5
    assert [b["came_true"] for b in full] == pytest.approx([b["chance"] for b in full], abs=0.05)


def test_hopeful_forecasts_are_found_out(judged):
    found = judged(*(epoch(run._replace(risk=run.risk / 4)) for run in pool(10, 50)))
    assert found["chance"] - found["came_true"] > 0.15


def test_an_evicted_attempt_needed_as_long_as_the_one_that_finished(judged):
    found = judged(epoch(FINISHED), epoch(EVICTED, ExpectedRuntime=HOUR))
    assert (found["chance"], found["came_true"]) == (chance(EVICTED, 5 * HOUR), 0)


def test_work_saved_by_a_checkpoint_was_needed_too(judged):
    found = judged(epoch(EVICTED, JobLastCheckpointTime=EVICTED.start + 500), epoch(FINISHED))
    assert found["chance"] == chance(EVICTED, 5 * HOUR + 500)


def test_an_unfinished_job_is_taken_at_its_word_or_left_out(judged):
    found = judged(epoch(EVICTED, ExpectedRuntime=HOUR), epoch(EVICTED._replace(job=2)))
    assert found["chance"] == chance(EVICTED, HOUR)
    assert (found["judged"], found["by_stated_length"], found["no_length"]) == (1, 1, 1)


def test_a_reused_claim_is_judged_from_the_jobs_own_start(judged):
    def started(hours):
        sums = ",".join(["0"] * 9 + ["10000"] * 100)  # all the risk comes after two hours
        run = Run(1, MONDAY + hours * HOUR, HOUR, risk=0)
        old = {"MachineAttrOwnerRiskStart0": MONDAY, "MachineAttrOwnerRisk0": f"{{ {sums} }}"}
        return judged(epoch(run, **old))["chance"]

    assert [started(0), started(2), started(40)] == [1, pytest.approx(0.3955, abs=1e-4), None]


def test_a_suspension_counts_against_the_forecast(judged):
    run = FINISHED._replace(risk=0.03)
    found = judged(epoch(run, CumulativeSuspensionTime=HOUR, JobStartDate=run.start))
    assert (found["chance"], found["came_true"], found["finished"]) == (chance(run, 4 * HOUR), 0, 1)


def test_an_earlier_attempts_suspension_does_not(judged):
    totals = {"CumulativeSuspensionTime": 300, "JobStartDate": EVICTED.start}
    found = judged(epoch(EVICTED, **totals), epoch(FINISHED._replace(risk=0.03), **totals))
    assert (found["judged"], found["came_true"]) == (2, 0.5)


def test_a_command_says_nothing_of_the_forecast(judged):
    found = judged(epoch(EVICTED._replace(code=1010)), epoch(FINISHED))
    assert (found["judged"], found["other_cause"]) == (0, 1)


@pytest.mark.parametrize("sums", ["undefined", "{ }", "{ 1 }", '{ "a",2 }', "{ 0,-900000 }"])
def test_what_is_not_a_curve_is_not_judged(judged, sums):
    assert judged(epoch(FINISHED._replace(risk=0.1), MachineAttrOwnerRisk0=sums))["judged"] == 0


def test_a_jobs_records_may_come_in_any_order(judged):
    in_order = judged(epoch(EVICTED), epoch(FINISHED))
    assert in_order["judged"] and judged(epoch(FINISHED), epoch(EVICTED)) == in_order
