"""Whether the forecasts came true, on synthetic epochs."""

import pytest

from ownerfactor.base.levels import DAY, HOUR
from tests.pool.outcomes.synthetic import MONDAY, Run, epoch, pool

EVICTED = Run(1, MONDAY + 100, 600, 1011, chance=0.7)
FINISHED = Run(1, MONDAY + DAY, 5 * HOUR)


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
    found = judged(*(epoch(run._replace(chance=run.chance**0.25)) for run in pool(10, 50)))
    assert found["chance"] - found["came_true"] > 0.15


@pytest.mark.parametrize(("length", "came_true"), [(HOUR, 0), (300, 1)])
def test_the_forecast_covers_only_the_jobs_expected_length(judged, length, came_true):
    found = judged(epoch(EVICTED, OwnerLength=length))
    assert (found["chance"], found["came_true"], found["finished"]) == (0.7, came_true, 0)


def test_a_suspension_counts_against_the_forecast(judged):
    run = FINISHED._replace(chance=0.9)
    found = judged(epoch(run, CumulativeSuspensionTime=HOUR, JobStartDate=run.start))
    assert (found["chance"], found["came_true"], found["finished"]) == (0.9, 0, 1)


def test_an_earlier_attempts_suspension_does_not(judged):
    totals = {"CumulativeSuspensionTime": 300, "JobStartDate": EVICTED.start}
    found = judged(epoch(EVICTED, **totals), epoch(FINISHED._replace(chance=0.9), **totals))
    assert (found["judged"], found["came_true"]) == (2, 0.5)


def test_a_command_says_nothing_of_the_forecast(judged):
    found = judged(epoch(EVICTED._replace(code=1010)), epoch(FINISHED))
    assert (found["judged"], found["other_cause"]) == (0, 1)


@pytest.mark.parametrize("saved_as", ['"-1"', '"$$([ TARGET.OwnerFreeChance ])"', '"7"', "error"])
def test_what_is_not_a_chance_is_not_judged(judged, saved_as):
    assert judged(epoch(FINISHED, OwnerMatchChance=saved_as))["judged"] == 0


def test_a_jobs_records_may_come_in_any_order(judged):
    in_order = judged(epoch(EVICTED), epoch(FINISHED))
    assert in_order["judged"] and judged(epoch(FINISHED), epoch(EVICTED)) == in_order
