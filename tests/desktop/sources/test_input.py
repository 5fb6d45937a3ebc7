"""Terminals and the startd, on a synthetic /dev. tests/daemons/test_signals.py uses real ones."""

import os
import time

import pytest

from ownerfactor.desktop.sampler.observer import Observer
from ownerfactor.desktop.sources.startd import Slot, SlotQuery


def vote(machine, idle=None, job_user=None):
    if job_user is not None:
        machine.process(100, "condor_master", children=[101])
        machine.process(101, uid=job_user)
    with pytest.MonkeyPatch.context() as patch:
        slot = Slot("Static", "Unclaimed", "Idle", 1, 60, idle, idle)
        patch.setattr(SlotQuery, "slots", lambda _: [slot])
        return Observer(machine, {}).observe().signals["input"].vote


def terminal(machine, name, idle, uid=None):
    path = machine.dev / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    os.utime(path, (machine.wall - idle, machine.wall))
    if uid is not None:
        os.chown(path, uid, -1)


@pytest.mark.parametrize(
    ("idle", "expected"),
    [
        (0, True),
        (299, True),
        (300, False),
        (995, None),
        (68_000, None),
        (1.8e9, None),
        (None, None),
    ],
)
def test_the_startd_is_believed_only_if_it_saw_input_since_the_boot(machine, idle, expected):
    assert vote(machine, idle) is expected


def test_devices_appearing_at_boot_are_not_input(machine):
    machine.uptime = 100
    terminal(machine, "tty1", idle=95)
    assert vote(machine, idle=95) is None


@pytest.mark.parametrize("name", ["pts/3", "tty2"])
def test_a_terminal_can_show_input_but_not_its_absence(machine, name):
    terminal(machine, "ttyS0", idle=0)
    terminal(machine, name, idle=10)
    assert vote(machine) is True
    terminal(machine, name, idle=400)
    assert vote(machine) is None


def test_a_jobs_terminal_is_not_the_owner_unless_that_user_is_logged_in(machine, as_root):
    terminal(machine, "pts/0", idle=1, uid=1000)
    assert vote(machine, idle=500, job_user=1000) is False
    machine.log_in(1000, TYPE="tty")
    assert vote(machine, idle=500, job_user=1000) is True


def test_a_new_terminal_that_only_gets_output_is_no_input(machine):
    machine.wall = time.time()
    terminal(machine, "pts/0", idle=0)
    assert vote(machine) is None


def test_logind_that_is_installed_but_not_running_is_blind(machine):
    (machine.logind / "sessions").mkdir(parents=True)
    assert vote(machine) is None
