"""The chance for a job's own length, as HTCondor's evaluator works it out from the ad."""

import random

import classad2
import pytest

from ownerfactor.attributes.chances import forecast_values
from ownerfactor.attributes.risk_curve import CURVE_ATTRIBUTES, RiskCurve
from ownerfactor.condor.classad import render
from ownerfactor.forecast.outlook import Outlook
from ownerfactor.levels import DAY, HOUR, QUARTER
from tests.outcomes.synthetic import chance_on

START = 20_000 * DAY
NOW = START + 100
# Calm, but for an owner who is due in the tenth hour: what straight lines got most wrong.
RISKS = [0.6 if 37 <= quarter < 40 else 0.001 for quarter in range(193)]


def outlook(risks, now=NOW):
    return Outlook(risks, now % QUARTER / QUARTER, None, 0, 1.0, 0.0)


def machine(at=NOW, risks=RISKS):
    text = render(forecast_values(outlook(risks), NOW, NOW + DAY))
    return classad2.parseOne(text.replace("time()", str(at)))


def matched(ad, job, name="OwnerFreeChance"):
    return classad2.ExprTree(name).eval(ad, classad2.ClassAd(f"[{job}]"))


def test_the_ad_and_a_saved_curve_give_the_models_chance_at_any_later_moment():
    rng = random.Random(1)
    for _ in range(200):
        at, seconds = NOW + rng.randrange(12 * HOUR), rng.randrange(1, DAY)
        model = outlook(RISKS[(at - START) // QUARTER :], at).chance(seconds)
        ad = machine(at)
        saved = RiskCurve(*(ad.eval(name) for name in CURVE_ATTRIBUTES))
        assert matched(ad, f"ExpectedRuntime = {seconds}") == pytest.approx(model, abs=2e-4)
        assert chance_on(saved, at, seconds) == pytest.approx(model, abs=2e-4)


def test_past_the_curves_end_the_same_risk_comes_again():
    curve = RiskCurve.from_risks(START, RISKS, machine().eval("OwnerRiskSpread"))
    whole = len(RISKS) * QUARTER - 100
    twice = pytest.approx(chance_on(curve, NOW, whole) ** 2, rel=1e-3)
    assert matched(machine(), f"ExpectedRuntime = {2 * whole}") == twice
    assert chance_on(curve, NOW, 2 * whole) == twice
    assert chance_on(curve, NOW + whole, HOUR) is None


def test_a_negotiator_whose_clock_is_behind_gets_the_chance_as_it_was_made():
    assert matched(machine(NOW - HOUR), "") == matched(machine(), "")


def test_with_the_owner_present_even_the_shortest_job_has_no_chance():
    assert matched(machine(risks=None), "ExpectedRuntime = 1") == 0


@pytest.mark.parametrize("huge", [2**63 - 1, "1e308", 'real("INF")'])
def test_an_endless_job_has_no_chance(huge):
    assert matched(machine(), f"ExpectedRuntime = {huge}") == pytest.approx(0)


@pytest.mark.parametrize(
    ("job", "hours"),
    [
        ("", 4),
        ("ExpectedRuntime = 2.5 * 3600", 2.5),
        ("AllowedExecuteDuration = 8 * 3600", 8),
        ("ExpectedRuntime = 3600; AllowedExecuteDuration = 8 * 3600", 1),
        ("ExpectedRuntime = 0; AllowedExecuteDuration = 8 * 3600", 8),
        ("OwnerLength = 7200; ExpectedRuntime = 3600", 2),
        *(
            (f"ExpectedRuntime = {useless}", 4)
            for useless in ("0", "-5", '"2h"', "true", "error", "{1}", "[a=1]", 'real("NaN")')
        ),
    ],
)
def test_the_jobs_length_is_the_first_that_it_states(job, hours):
    assert matched(machine(), job, "OwnerJobHours") == hours
