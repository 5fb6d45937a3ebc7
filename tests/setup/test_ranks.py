"""The negotiator's rank for machines with no live forecast, in HTCondor 25's evaluator."""

import classad2
import pytest

from ownerfactor.attributes.withheld import stopped_values
from ownerfactor.levels import DAY, HOUR

STALE = {"OwnerFactor": 0.76, "OwnerFactorStatus": "stale"}
UNINSTALLED = {}


@pytest.fixture
def rank(configured):
    expression = classad2.ExprTree(configured("manager")["NEGOTIATOR_POST_JOB_RANK"])
    return lambda machine, job: expression.eval(
        classad2.ClassAd(machine | {"Cpus": 4}), classad2.ClassAd(job)
    )


@pytest.mark.parametrize(
    "job", [{}, {"ExpectedRuntime": 8 * HOUR}, {"OwnerLength": 8 * HOUR}, {"OwnerLength": DAY}]
)
def test_a_long_job_prefers_a_poor_forecast_to_none(rank, job):
    live = {"OwnerFactor": 0.3, "OwnerFreeChance": 0.12}
    assert rank(live, job) > rank(STALE, job) > rank(UNINSTALLED, job)


@pytest.mark.parametrize("why", ["paused", "opted out"])
@pytest.mark.parametrize("seconds", [900, 4 * HOUR, DAY])
def test_a_machine_that_stopped_recording_comes_last(rank, why, seconds):
    job = {"OwnerLength": seconds}
    others = (STALE, UNINSTALLED, {"OwnerFactor": 0.1, "OwnerFreeChance": 0.001})
    assert rank(stopped_values(why), job) < min(rank(machine, job) for machine in others)
