"""A wrong clock neither moves nor loses what was recorded under a good one."""

import time

import pytest

from ownerfactor.base.levels import DAY, FREE, HOUR, MINUTE, OWNER, Span
from ownerfactor.cli import main
from ownerfactor.desktop.history.aside import FUTURE
from ownerfactor.desktop.history.directory import MOVED, write_note
from ownerfactor.desktop.history.snapshot import as_backup
from ownerfactor.desktop.history.store import merge_history, read_backup, trim_history
from tests.desktop.history.helpers import set_aside, totals
from tests.fake_machine import NOON


@pytest.mark.parametrize("behind", [2 * DAY, 20 * DAY, 300 * DAY])
@pytest.mark.parametrize("set_by", ["a step", "a reboot"])
@pytest.mark.parametrize("origin", ["imported", "sampled"])
def test_a_clock_that_boots_behind_moves_nothing(machine, behind, set_by, origin):
    if origin == "imported":
        merge_history(machine.state_dir, [Span(NOON - 10 * DAY, NOON + HOUR, OWNER)])
        machine.run(HOUR)
    else:
        machine.session(60, owner=True)
    before = machine.seconds()
    start = NOON - 10 * DAY if origin == "imported" else NOON
    machine.reboot(off_for=HOUR)
    machine.wall -= behind
    sampler = machine.sampler()
    machine.record(sampler, 90)
    machine.wall += behind
    if set_by == "a reboot":
        sampler.close()
        machine.reboot(off_for=MINUTE)
        sampler = machine.sampler()
    machine.record(sampler, 2)
    assert machine.seconds(start, NOON + HOUR) == before
    assert machine.seconds()[1] == before[1]
    assert machine.seconds(int(machine.wall) - 120) == (120, 0, 0)


def test_a_clock_that_is_ahead_at_each_boot_costs_only_the_samples_dated_ahead(machine):
    machine.session(5)
    for _ in range(3):
        machine.reboot(off_for=16 * HOUR)
        machine.wall += 9 * HOUR
        sampler = machine.sampler()
        machine.run(5)
        sampler.sample()
        machine.wall -= 9 * HOUR
        machine.record(sampler, 30)
        sampler.close()
        # The archive's row for the first minute holds the boot too.
        assert machine.seconds(int(machine.wall) - 1740) == (1740, 0, 0)
    assert machine.seconds()[0] == 300 + 3 * 1800
    assert set_aside(machine.state_dir) == (3 * 5, 0)


def test_true_samples_stay_if_a_weekend_off_looks_like_the_clock_returning(machine):
    machine.session(5)
    machine.wall += 2 * DAY
    machine.session(5)
    machine.wall -= 2 * DAY
    friday = int(machine.wall)
    machine.session(10, owner=True)
    machine.reboot(off_for=3 * DAY)
    machine.session(1)
    assert machine.seconds(friday, friday + 600) == (0, 600, 0)


def test_a_move_that_release_0_2_noted_is_ignored(machine):
    machine.session(5)
    write_note(machine.state_dir / MOVED, ([(NOON, NOON + 2 * DAY)], NOON + 2 * DAY, False, DAY))
    machine.reboot(off_for=3 * DAY)
    machine.session(5)
    assert machine.seconds() == (600, 0, 3 * DAY)


def test_a_backup_from_the_future_is_refused_but_its_past_can_be_had(tmp_path, capsys):
    now, backup, state_dir = int(time.time()), tmp_path / "backup", tmp_path / "state"
    spans = [Span(now - 2 * DAY, now - DAY, OWNER), Span(now + DAY, now + 60 * DAY, FREE)]
    backup.write_bytes(as_backup(spans))
    command = ["restore", str(backup), f"--state-dir={state_dir}"]
    assert main(command) == 1
    assert "in the future, so nothing was restored" in capsys.readouterr().err
    assert not state_dir.exists()
    assert main([*command, "--trim"]) == 0
    assert totals(state_dir)[:3] == pytest.approx((0, DAY, 0))


def test_trim_lets_a_waiting_sampler_carry_on_and_can_be_undone(machine, caplog):
    merge_history(machine.state_dir, [Span(NOON - DAY, NOON + 60 * DAY, FREE)])
    sampler = machine.sampler()
    machine.record(sampler, 3, owner=True)
    assert "ownerfactor trim" in caplog.text
    assert trim_history(machine.state_dir, NOON) == 60 * DAY
    machine.record(sampler, 1, owner=True)
    assert machine.seconds() == (DAY, 240, 0)
    assert sum(span.seconds for span in read_backup(machine.state_dir / FUTURE)) == 60 * DAY


def test_the_trim_command_keeps_the_past(tmp_path, capsys):
    now = int(time.time())
    merge_history(
        tmp_path, [Span(now - DAY, now - HOUR, OWNER), Span(now + DAY, now + 9 * DAY, FREE)]
    )
    for said in ("ownerfactor restore", "No history lies in the future"):
        assert main(["trim", f"--state-dir={tmp_path}"]) == 0
        assert said in capsys.readouterr().out
        assert totals(tmp_path)[:3] == pytest.approx((0, 23 * HOUR, 0))
