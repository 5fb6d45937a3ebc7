"""The sampler as a unit of a real systemd."""

from tests.daemons.steps import (
    STATE_DIR,
    recorded,
    sampler_state,
    samplers,
    set_up,
    wait_for_recording,
)
from tests.sandbox import wait_for

TYPE_AT_A_TERMINAL = """
import os, time
keyboard, terminal = os.openpty()
while True:
    os.write(keyboard, b"x\\n")
    os.read(terminal, 2)
    os.read(keyboard, 99)
    time.sleep(1)
"""


def signal(box, name):
    """The vote and its reason."""
    return sampler_state(box)["signals"].get(name, [None, ""])


def unit(box, name):
    return box.run("systemctl", "show", "--value", "-p", name, "ownerfactor").strip()


def test_the_hardened_unit_sees_everything_and_outlasts_htcondor(booted_pool):
    pool, box = booted_pool, booted_pool.box
    # The startd answers only those who prove who they are, which takes a shared /tmp.
    pool.configure("SEC_READ_AUTHENTICATION = REQUIRED\nOWNERFACTOR_BUSY_MAX_AGE = 3600")
    box.run("chmod", "755", "/home/alice")
    box.write("/home/alice/busy", "idle")
    pool.start()
    set_up(pool, "--busy-file=/home/alice/busy")
    assert (unit(box, "ActiveState"), unit(box, "UnitFileState")) == ("active", "enabled")
    (sampler,) = samplers(box)
    assert box.run("ps", "-o", "user=,ni=", "-p", sampler).split() == ["condor", "10"]
    assert "NoNewPrivs:\t1" in box.read(f"/proc/{sampler}/status")

    (job,) = pool.submit(script="while :; do :; done")
    wait_for_recording(box, "slot_busy", seconds=1)
    wait_for_recording(box, "condor_load", seconds=0.5)
    pool.remove(job)
    wait_for(lambda: "cgroup" in signal(box, "load")[1], "load by cgroup")
    assert signal(box, "busy")[0] is False
    assert signal(box, "input")[0] is False

    box.run("systemctl", "stop", "condor")
    wait_for_recording(box, "load_seen")
    without_htcondor = recorded(box)["slots_seen"]
    wait_for_recording(box, "load_seen")
    assert recorded(box)["slots_seen"] - without_htcondor < 0.01

    box.spawn("python3", "-c", TYPE_AT_A_TERMINAL, user="alice")
    wait_for(lambda: signal(box, "input")[0], "the terminal to be noticed")
    assert samplers(box) == [sampler]


def test_the_unit_reloads_comes_back_and_is_removed(booted_pool):
    pool, box = booted_pool, booted_pool.box
    state_dir = "/srv/100% of %h #1"
    for _ in range(2):
        box.run("ownerfactor", "setup", "execute", f"--state-dir={state_dir}")
    assert box.attempt("systemd-analyze", "verify", "ownerfactor.service").stderr == ""

    def logged(text):
        wait_for(lambda: text in box.run("journalctl", "-u", "ownerfactor"), text)

    logged(f"sampling every 60 s into {state_dir}")
    first = unit(box, "MainPID")
    pool.configure("OWNERFACTOR_INTERVAL = 1")
    box.run("systemctl", "reload", "ownerfactor")
    logged("sampling every 1 s")
    wait_for(lambda: box.exists(f"{state_dir}/history.v1.rrd"), "a history")
    assert unit(box, "MainPID") == first

    box.run("kill", "-KILL", first)
    wait_for(lambda: unit(box, "MainPID") not in (first, "0"), "a new sampler")

    box.run("ownerfactor", "setup", "execute", "--remove")
    assert not samplers(box)
    assert box.run("find", "/etc", "-name", "*ownerfactor*") == ""
    assert box.exists(f"{state_dir}/history.v1.rrd")
    assert not box.exists(STATE_DIR)
