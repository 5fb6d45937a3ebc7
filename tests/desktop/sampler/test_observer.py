"""Votes and levels, with a stand-in condor_status. tests/daemons/ uses a real startd."""

import os
import time
from itertools import pairwise

import classad2
import pytest

from ownerfactor.base.settings import BadSetting
from ownerfactor.desktop.sampler.observer import Observer
from ownerfactor.desktop.sampler_state import read_sampler_state
from ownerfactor.desktop.sources import startd

UNCLAIMED = "Partitionable Unclaimed Idle 4 60 900 900 false"


@pytest.fixture
def observe(machine, fake_tool, tmp_path):
    (tmp_path / "address").write_text("<127.0.0.1:9618?sock=startd>\n$CondorVersion$\n")

    def observe(*slots, script=None, user=0, signals="input load state busy", **knobs):
        named = (f"{slot} slot{number}@pc" for number, slot in enumerate(slots))
        rows = "\\n".join(slot.replace(" ", "\\t") for slot in named)
        fake_tool("condor_status", script or f"printf '{rows}\\n'")
        config = machine.config(
            STARTD_ADDRESS_FILE=tmp_path / "address", OWNERFACTOR_SIGNALS=signals, **knobs
        )
        observer = Observer(machine, config.knobs)
        machine.run(60, user=user)
        return observer.observe()

    return observe


def shares(seen):
    return {k: v for k, v in seen.levels._asdict().items() if v and k[:4] in ("slot", "any_")}


def test_cores_are_shared_out_over_partitionable_and_dynamic_slots(observe):
    seen = observe(
        "Partitionable Owner Idle 0 60 900 900 true",
        "Dynamic Claimed Suspended 2 60 900 900 true",
        "Dynamic Claimed Retiring 1 60 900 900 true",
        "Dynamic Claimed Idle 1 60 900 900 true",
    )
    expected = {"slot_suspended": 0.5, "slot_busy": 0.25, "slot_claimed": 0.25}
    assert shares(seen) == expected | {"slots_seen": 1, "any_owner": 1, "any_suspended": 1}


@pytest.mark.parametrize(
    ("slot", "present"),
    [
        ("Static Owner Idle 1 60 900 900 undefined", True),
        ("Static Owner Idle 1 2 900 900 undefined", False),  # passing through
        ("Static Owner Idle 1 60 900 900 false", False),  # State lags behind the policy
        ("Static Unclaimed Idle 1 60 900 900 true", True),
        ("Static Claimed Suspended 1 60 900 900 undefined", False),  # condor_suspend
        ("Dynamic Owner Idle 1 60 -1 -1 true", False),  # new, and blind
    ],
)
def test_owner_state(observe, slot, present):
    levels = observe(UNCLAIMED, slot).levels
    assert (levels.owner, levels.free) == (present, not present)


def test_when_every_signal_is_blind_the_time_is_unknown(observe):
    slot = "Static Unclaimed Idle 1 60 1798227493 1798227493 false"
    seen = observe(slot, signals="input state", IS_OWNER="False")
    assert (seen.levels.unknown, seen.levels.slots_seen) == (1, 1)


def test_a_disabled_signal_has_no_vote_but_load_is_still_recorded(observe):
    levels = observe(UNCLAIMED, user=3, signals="state").levels
    assert (levels.free, round(levels.owner_load, 1), levels.cores) == (1, 3, 4)


@pytest.mark.parametrize("script", ["exit 1", "true", "echo nonsense", "exec sleep 60"])
def test_a_failing_startd_costs_only_slot_state(observe, monkeypatch, script):
    monkeypatch.setattr(startd, "TIMEOUT", 0.2)
    seen = observe(script=script, user=1)
    assert "startd" in seen.faults
    assert (seen.levels.owner, seen.levels.slots_seen, seen.levels.memory_mib) == (1, 0, 2048)


def test_a_missing_condor_status_costs_only_slot_state(machine, tmp_path, monkeypatch):
    (tmp_path / "address").write_text("<127.0.0.1:9618>")
    monkeypatch.setenv("PATH", str(tmp_path))
    machine.record(machine.sampler(STARTD_ADDRESS_FILE=tmp_path / "address"), 2)
    assert machine.seconds() == (120, 0, 0)
    faults = read_sampler_state(machine.state_dir).faults
    assert faults == {"startd": "condor_status is not installed"}


def test_an_unexpected_failure_of_one_source_costs_no_other(observe, machine):
    (machine.proc / "meminfo").write_text("nonsense")
    seen = observe(UNCLAIMED)
    assert list(seen.faults) == ["memory"]
    assert (seen.levels.free, seen.levels.load_seen, seen.levels.slots_seen) == (1, 1, 1)


def test_a_choice_of_signals_that_leaves_none_is_refused(machine):
    with pytest.raises(BadSetting, match="leaves no signal"):
        machine.config(OWNERFACTOR_SIGNALS="busy")


def test_a_blind_busy_file_is_never_outvoted_into_free(observe, tmp_path):
    knob = {"OWNERFACTOR_BUSY_FILE": tmp_path / "missing"}
    levels = observe(UNCLAIMED, **knob).levels
    assert (levels.unknown, levels.load_seen) == (1, 0)
    assert observe(UNCLAIMED, user=2, **knob).levels.owner == 1


def test_live_values_hold_the_hosts_load_and_expire(machine, tmp_path):
    busy = tmp_path / "busy"
    busy.write_text("2,5")
    machine.state_dir.mkdir()
    knobs = {"OWNERFACTOR_BUSY_FILE": busy, "OWNERFACTOR_SIGNALS": "busy", "UPDATE_INTERVAL": 300}
    for age, expected in ((500, [classad2.Value.Undefined] * 3), (400, [True, 2.5, True])):
        machine.wall = time.time() - age - 60
        os.utime(busy, (machine.wall, machine.wall))
        machine.record(machine.sampler(**knobs), 1)
        ad = classad2.parseOne((machine.state_dir / "live.ad").read_text())
        assert [ad.eval(n) for n in ("OwnerPresent", "OwnerLoad", "OwnerHostBusy")] == expected


def test_the_pool_hears_of_the_owner_coming_and_going_but_the_cron_need_not(machine):
    sampler, heard, woken = machine.sampler(), [], []
    machine.record(sampler, 3)
    for owner in (False, False, True, True, False):
        machine.record(sampler, 1, owner)
        text = (machine.state_dir / "live.ad").read_text()
        heard.append(text.splitlines()[0])
        woken.append(classad2.parseOne(text)["OwnerNews"])
    assert [a != b for a, b in pairwise(heard)] == [False, True, False, True]
    assert [a != b for a, b in pairwise(woken)] == [False] * 4


def test_typing_in_a_terminal_does_not_hide_that_the_desk_cannot_be_seen(observe, machine):
    (machine.dev / "pts").mkdir(parents=True)
    (machine.dev / "pts/0").touch()
    os.utime(machine.dev / "pts/0", (machine.wall, machine.wall))
    machine.log_in(1000)
    seen = observe("Static Unclaimed Idle 1 60 -1 -1 false")
    assert seen.signals["input"].vote is True
    assert (seen.levels.owner, "input" in seen.faults) == (1, True)


@pytest.mark.parametrize(
    ("idle", "connected", "vote"), [(1210, 0, None), (1210, 4, False), (10, 0, True)]
)
def test_an_idle_time_that_the_startd_made_up_is_not_believed(
    observe, machine, idle, connected, vote
):
    machine.uptime = 5000
    knobs = {f"SLOTS_CONNECTED_TO_{device}": connected for device in ("KEYBOARD", "CONSOLE")}
    seen = observe(f"Partitionable Unclaimed Idle 1 60 {idle} {idle} false", **knobs)
    assert seen.signals["input"].vote is vote
