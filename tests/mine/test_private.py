"""What `--private` lets out, as HTCondor's evaluator reads it. The history is synthetic."""

import random
import time

import classad2
import pytest

from ownerfactor.attributes.assess import assess
from ownerfactor.attributes.private import CoarseChances
from ownerfactor.condor.classad import plain, render
from ownerfactor.forecast.horizons import CHANCE_HOURS
from ownerfactor.history.store import fill_history
from ownerfactor.levels import HOUR
from tests.fake_machine import NOON
from tests.synthetic import office_desktop

CHANCES = {"OwnerFreeChance", *(f"OwnerFreeChance{hours}h" for hours in CHANCE_HOURS)}
ABOUT_US = {"OwnerFactorPrivate", "OwnerFactorStatus", "OwnerFactorReason", "OwnerFactorVersion"}
ABOUT_US |= {"OwnerSampleTime", "OwnerSampleInterval", "OwnerJobHours", "OwnerVisible"}


def advertised(machine, monkeypatch, **knobs):
    """The cron's values, and the names in the live ad."""
    monkeypatch.setattr(time, "time", lambda: machine.wall)
    fill_history(machine.state_dir, office_desktop(5, NOON))
    machine.record(machine.sampler(OWNERFACTOR_PRIVATE="true", **knobs), 3)
    lines = (machine.state_dir / "live.ad").read_text().splitlines()[1:]
    return assess(machine.state_dir), {line.split()[0] for line in lines if line}


def test_only_coarse_chances_are_advertised(machine, monkeypatch):
    values, live = advertised(machine, monkeypatch)
    assert (set(values) | live) - ABOUT_US == {"OwnerFactor", *CHANCES}
    ad = plain(values)
    assert ad["OwnerFactor"] == 0.5 and not any(map(str.isdigit, ad["OwnerFactorReason"]))
    assert all(ad[name] == round(ad[name], 1) for name in CHANCES)
    slot = classad2.parseOne(render(values).replace("time()", str(NOON)))
    for hours in CHANCE_HOURS:
        job = classad2.ClassAd({"ExpectedRuntime": hours * HOUR})
        chance = classad2.ExprTree("OwnerFreeChance").eval(slot, job)
        assert chance == pytest.approx(ad[f"OwnerFreeChance{hours}h"])


def test_a_policy_still_gets_the_value_that_it_reads(machine, monkeypatch):
    _, live = advertised(machine, monkeypatch, START="MY.OwnerLoad < 2")
    assert live - ABOUT_US == {"OwnerLoad"}


def test_python_and_htcondor_agree_and_a_longer_job_never_fares_better():
    rng = random.Random(1)
    for _ in range(50):
        tenths = sorted((rng.randrange(11) / 10 for _ in CHANCE_HOURS), reverse=True)
        coarse = CoarseChances(dict(zip(CHANCE_HOURS, tenths, strict=True)))
        formula, last = classad2.ExprTree(coarse.expression()), 1.0
        for hours in sorted(rng.uniform(0, 60) for _ in range(20)):
            chance = formula.eval(classad2.ClassAd({"OwnerJobHours": hours}))
            assert chance == pytest.approx(coarse.chance(hours * HOUR), abs=1e-6)
            assert 0 <= chance <= last
            last = chance
