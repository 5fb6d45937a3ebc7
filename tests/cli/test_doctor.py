"""The checks that need no daemon: real history files, and a sampler on a synthetic machine."""

import json
import os
import shutil
import time
from pathlib import Path

import pytest

from ownerfactor.admin.checks import Host
from ownerfactor.base.levels import DAY, OFF, Levels, Span
from ownerfactor.cli import main
from ownerfactor.cli.doctor import CHECKS
from ownerfactor.desktop.history.recovery import rebuild
from ownerfactor.desktop.history.sampler_lock import only_sampler
from ownerfactor.desktop.history.store import merge_history
from ownerfactor.desktop.setup import checks_config, checks_sampler
from tests.sandbox.layers import CHECKOUT

EXECUTE = {"DAEMON_LIST": "MASTER, STARTD", "STARTD": "/usr/sbin/condor_startd"}


@pytest.fixture
def doctor(machine, monkeypatch, capsys):
    """Runs on a machine with no HTCondor, and gives the checks by name and the exit status."""

    def run():
        with monkeypatch.context() as patch:
            patch.setenv("PATH", str(machine.proc))
            status = main(["doctor", "--json", "--state-dir", str(machine.state_dir)])
        checks = json.loads(capsys.readouterr().out)["checks"]
        assert all(bool(c["fix"]) == (c["verdict"] not in ("ok", "skip")) for c in checks)
        return {"status": status} | {c["name"]: f"{c['verdict']}: {c['detail']}" for c in checks}

    return run


@pytest.fixture
def state_dir(machine):
    add_history(machine.state_dir, days=10)
    return machine.state_dir


def add_history(state_dir, days, levels=Levels(free=1.0), ago=0):  # noqa: B008
    end = int(time.time()) // 3600 * 3600 - ago * DAY
    merge_history(state_dir, [Span(end - days * DAY, end, levels)])


def host(**knobs):
    return Host(EXECUTE | knobs, {}, Path("/nowhere"))


def test_with_no_htcondor_the_local_checks_are_still_made(doctor, state_dir):
    with only_sampler(state_dir):
        found = doctor()
    assert found["status"] == 0
    assert found["htcondor"].startswith("warn")
    assert found["negotiator"] == "skip: needs HTCondor"
    for name in ("permissions", "sampler", "history", "history-length"):
        assert found[name].startswith("ok")


def test_a_stopped_sampler_fails(doctor, state_dir):
    found = doctor()
    assert (found["status"], found["sampler"][:16]) == (1, "fail: no sampler")


def test_a_stuck_sampler_fails(doctor, machine):
    with only_sampler(machine.state_dir):
        machine.session(samples=2)
        assert doctor()["sampler"].startswith("ok")
        os.utime(machine.state_dir / "live.ad", (0, time.time() - 3600))
        assert doctor()["sampler"].startswith("fail: the sampler is stuck")


def test_a_sampler_that_cannot_write_fails(doctor, machine):
    with only_sampler(machine.state_dir):
        (machine.state_dir / "live.ad").mkdir()
        machine.session(samples=2)
        assert doctor()["sampler"].startswith("fail: the sampler cannot write its live values")


def test_blind_input_fails_unless_it_is_switched_off(doctor, machine):
    with only_sampler(machine.state_dir):
        machine.record(machine.sampler(OWNERFACTOR_SIGNALS="input load"), samples=1)
        assert doctor()["input"].startswith("fail: input detection is blind")
        machine.record(machine.sampler(OWNERFACTOR_SIGNALS="load"), samples=1)
        assert doctor()["input"].startswith("skip")


def test_the_admins_own_typing_does_not_hide_blind_input(doctor, machine):
    terminal = machine.dev / "pts/0"
    terminal.parent.mkdir(parents=True)
    terminal.touch()
    os.utime(terminal, (machine.wall + 50, machine.wall + 50))
    with only_sampler(machine.state_dir):
        machine.record(machine.sampler(OWNERFACTOR_SIGNALS="input"), samples=1)
        assert "true" in (machine.state_dir / "live.ad").read_text()
        assert doctor()["input"].startswith("fail: input detection is blind")


def test_a_startd_whose_processes_the_sampler_cannot_find_fails(doctor, machine, fake_tool):
    fake_tool("condor_status", r"printf 'Static\tClaimed\tBusy\t1\t5\t5\t5\tfalse\tslot1\n'")
    address = machine.proc / "address"
    with only_sampler(machine.state_dir):
        sampler = machine.sampler(STARTD_ADDRESS_FILE=address)
        machine.record(sampler, samples=1)
        assert doctor()["load"].startswith("skip")
        address.write_text("<127.0.0.1:9618>\n")
        machine.record(sampler, samples=1)
        assert doctor()["load"].startswith("fail: the sampler finds a startd but no condor_master")


def test_a_missing_busy_file_fails(machine, tmp_path):
    here = Host({}, {}, machine.state_dir)
    with only_sampler(machine.state_dir):
        knobs = {"OWNERFACTOR_SIGNALS": "input busy", "OWNERFACTOR_BUSY_FILE": tmp_path / "busy"}
        machine.record(machine.sampler(**knobs), samples=1)
    assert checks_sampler.busy_signal(here).verdict == "fail"
    assert checks_sampler.input_signal(here).verdict == "warn"


@pytest.mark.parametrize("name", ["history.v1.rrd", "snapshot.v1.gz"])
def test_damage_fails_is_left_alone_and_is_a_warning_once_repaired(doctor, state_dir, name):
    os.truncate(state_dir / name, 50)
    before = {path: path.read_bytes() for path in state_dir.iterdir()}
    assert doctor()["history"].startswith("fail")
    assert {path: path.read_bytes() for path in state_dir.iterdir()} == before
    rebuild(state_dir)
    assert doctor()["history"].startswith("warn: the history is sound, but was rebuilt")


def test_a_newer_format_fails(doctor, state_dir):
    shutil.copy(state_dir / "history.v1.rrd", state_dir / "history.v2.rrd")
    assert doctor()["history"].startswith("fail")


def test_a_clock_far_behind_the_history_fails(doctor, state_dir, monkeypatch):
    earlier = time.time() - 5 * DAY
    monkeypatch.setattr(time, "time", lambda: earlier)
    assert doctor()["history"] == "fail: the history ends 5 days from now"


def test_only_observed_time_makes_a_history_long_enough(doctor, machine):
    add_history(machine.state_dir, days=3)
    add_history(machine.state_dir, days=10, levels=OFF, ago=3)
    assert doctor()["history-length"].startswith("warn: 3.0 of the last 30 days")


@pytest.mark.parametrize(
    ("name", "mode", "words"),
    [
        (".", 0o755, "open to other users"),
        (".", 0o1777, "shared directory"),
        (".", 0o500, "closed to its owner"),
        ("history.v1.rrd", 0o440, "cannot write"),
    ],
)
def test_wrong_permissions_fail(doctor, state_dir, name, mode, words):
    (state_dir / name).chmod(mode)
    found = doctor()["permissions"]
    assert found.startswith("fail") and words in found


def test_a_broken_configuration_fails_with_htcondors_words(fake_tool, capsys):
    fake_tool("condor_config_val", r"printf 'Error at line 3\033[2J' >&2; exit 1")
    assert main(["doctor"]) == 1
    lines = capsys.readouterr().out.splitlines()
    assert lines[0].startswith("FAIL") and r"line 3\x1b[2J" in lines[0]
    assert len(lines) == 1 + len(CHECKS)


NEW_SLOT = "DynamicSlot =?= true && KeyboardIdle < 0"
YIELDING = {"OWNERFACTOR_YIELD_LOAD": "4"}
KEYBOARD = {"START": "KeyboardIdle > 900"}


@pytest.mark.parametrize(
    ("version", "knobs", "verdict", "fix"),
    [
        ("10.0.9", {}, "warn", "upgrade to 23"),
        ("23.9.6", YIELDING, "ok", ""),
        ("23.9.6", KEYBOARD, "fail", "upgrade to 23.10.19"),
        ("23.9.6", KEYBOARD | {"NUM_SLOTS_TYPE_1": "4"}, "ok", ""),
        ("23.9.6", {"START": f"(KeyboardIdle > 900 || {NEW_SLOT}) && Mine"}, "ok", ""),
        ("23.10.19", KEYBOARD, "ok", ""),
        ("24.0.1", KEYBOARD, "fail", "upgrade to 24.0.2"),
        ("24.0.17", YIELDING, "ok", ""),
        ("24.0.18", YIELDING, "fail", "upgrade to 24.0.21"),
        ("24.0.20", {}, "warn", "upgrade to 24.0.21"),
        ("24.0.21", YIELDING, "ok", ""),
        ("24.12.19", {"OWNERFACTOR_BUSY_FILE": "/busy"}, "fail", "upgrade to 24.12.21"),
        ("25.10.1", YIELDING, "fail", "upgrade to 25.11.0"),
        ("25.10.1", YIELDING | {"DAEMON_LIST": "MASTER"}, "ok", ""),
        ("25.11.0", YIELDING | KEYBOARD, "ok", ""),
    ],
)
def test_a_known_fault_fails_only_where_it_does_harm(fake_tool, version, knobs, verdict, fix):
    fake_tool("condor_version", f"echo '$CondorVersion: {version} 2026-01-01 $'")
    found = checks_config.version(host(**knobs))
    assert found.verdict == verdict and (found.fix or "").startswith(fix)


@pytest.mark.parametrize(
    ("knobs", "verdict"),
    [
        ({"RANK": "10 * my.ownerfactor"}, "fail"),
        ({"SLOT_TYPE_1_RANK": "OwnerFreeChance4h"}, "fail"),
        ({"RANK": "A", "STARTD_ATTRS": "A, B", "A": "A + B", "B": "OwnerFactor"}, "fail"),
        ({"RANK": 'Owner == "OwnerFactor" || TARGET.OwnerFactor'}, "ok"),
        ({"APPEND_RANK": "OwnerFactor", "NEGOTIATOR_POST_JOB_RANK": "OwnerFactor"}, "ok"),
    ],
)
def test_only_the_startds_own_rank_may_not_use_our_attributes(knobs, verdict):
    assert checks_config.machine_rank(host(**knobs)).verdict == verdict


def test_the_manual_lists_every_check():
    manual = (CHECKOUT / "docs/doctor.md").read_text()
    assert [name for name in ("htcondor", *CHECKS) if f"| `{name}` |" not in manual] == []
