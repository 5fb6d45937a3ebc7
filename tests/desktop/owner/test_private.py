"""What `--private` lets out, as HTCondor's evaluator reads it. The history is synthetic."""

import subprocess
import time

import classad2
import pytest

from ownerfactor.base.levels import HOUR
from ownerfactor.condor.classad import plain, render
from ownerfactor.desktop.ad.assess import assess
from ownerfactor.desktop.history.store import merge_history
from ownerfactor.model.forecast.coarse import CHANCE_HOURS
from tests.fake_machine import NOON
from tests.synthetic import office_desktop

CHANCES = {"OwnerFreeChance", *(f"OwnerFreeChance{hours}h" for hours in CHANCE_HOURS)}
ABOUT_US = {"OwnerFactorPrivate", "OwnerFactorStatus", "OwnerFactorReason", "OwnerFactorVersion"}
ABOUT_US |= {"OwnerSampleTime", "OwnerSampleInterval", "OwnerJobHours", "OwnerVisible"}
ABOUT_US |= {"OwnerNews", "OwnerKeepFree"}


def advertised(machine, monkeypatch, **knobs):
    """The cron's values, and the names in the live ad."""
    monkeypatch.setattr(time, "time", lambda: machine.wall)
    merge_history(machine.state_dir, office_desktop(5, NOON))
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


@pytest.mark.parametrize("damage", ["", "{", "[1]", None])
def test_with_its_file_damaged_or_gone_the_cron_stays_private(machine, monkeypatch, damage):
    advertised(machine, monkeypatch)
    path = machine.state_dir / "disclosure.json"
    path.unlink() if damage is None else path.write_text(damage)
    as_in_the_drop_in = ["--private=true"] if damage is None else []
    command = ["ownerfactor-cron", f"--state-dir={machine.state_dir}", f"--at={NOON}"]
    ad = classad2.parseOne(subprocess.check_output([*command, *as_in_the_drop_in], text=True))
    assert set(ad) - ABOUT_US - CHANCES == {"OwnerFactor", "OwnerCronTime"}
    assert ad["OwnerFactor"] == 0.5
