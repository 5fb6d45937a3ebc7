"""The bar, its easing, and the job's side of the gate in HTCondor 25's evaluator."""

import time

import classad2
import pytest

from ownerfactor.attributes.private import CoarseChances
from ownerfactor.attributes.withheld import stopped_values
from ownerfactor.condor.job_length import job_hours
from ownerfactor.lengths import rules
from ownerfactor.lengths.gate import Bars, Patience, eased
from ownerfactor.levels import DAY, HOUR


def week_of(chance_at, days=7):
    bars = Bars()
    for hour in range(days * 24):
        bars.see(hour * HOUR, {HOUR: [0.95], DAY: [chance_at(hour)]}, idle=0.5)
    return bars.bars(days * DAY, highest=0.7)


def test_a_length_that_never_gets_a_good_chance_waits_for_the_best_hours():
    assert week_of(lambda hour: 0.3 if hour < 40 else 0.02) == {HOUR: 0.7, DAY: 0.3}


def test_the_bar_stays_high_until_the_best_hours_can_have_been_seen():
    assert week_of(lambda hour: 0.02, days=3)[DAY] == 0.7


def test_a_job_that_is_passed_by_loses_its_bar_in_twelve_days():
    bars = [eased(0.7, Patience().easing(day * DAY, 0, 0)) for day in (7, 8, 11, 12)]
    assert bars == [0.7, 0.35, 0.044, 0]


def test_a_backlog_that_moves_eases_nothing():
    patience = Patience()
    for day in range(100):
        patience.see_end(day * DAY, submitted=day * HOUR)
    assert patience.easing(100 * DAY, 10 * DAY, 10 * DAY) == 0
    assert patience.easing(100 * DAY, 0, 0) == 5


def passes(machine, hours=8, **job):
    marks = {"OwnerLength": hours * HOUR, "OwnerMinChance": 0.7, "OwnerGateUntil": time.time() + 99}
    ad = classad2.ClassAd(marks | job | {"OwnerChance": classad2.ExprTree(rules.CHANCE)})
    slot = classad2.ClassAd(machine | {"OwnerJobHours": classad2.ExprTree(job_hours().text)})
    ad["Requirements"], slot["Requirements"] = classad2.ExprTree(rules.GATE), True
    return ad.symmetricMatch(slot)


PRIVATE = {
    "OwnerFactor": 0.5,
    "OwnerFreeChance": classad2.ExprTree(CoarseChances({1: 1, 4: 0.7, 8: 0.2, 24: 0}).expression()),
}


@pytest.mark.parametrize(
    ("machine", "short", "long"),
    [
        ({}, True, True),
        ({"OwnerFreeChance": 1.0, "OwnerFactor": 1.0}, True, True),
        ({"OwnerFactor": 0.99, "OwnerFactorStatus": "stale"}, True, False),
        ({"OwnerFactor": 0.1, "OwnerFactorStatus": "stale"}, False, False),
        (PRIVATE, True, False),
        (stopped_values("paused"), False, False),
    ],
)
def test_which_machines_a_short_and_a_long_job_accept(machine, short, long):
    assert (passes(machine, hours=0.5), passes(machine)) == (short, long)


@pytest.mark.parametrize(
    "job", [{"OwnerGate": False}, {"OwnerGate": "False"}, {"OwnerGateUntil": 1}]
)
def test_the_gate_can_be_refused_and_lapses_when_nothing_renews_it(job):
    assert passes({"OwnerFreeChance": 0.0}, **job)
