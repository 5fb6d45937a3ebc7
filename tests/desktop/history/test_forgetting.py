"""What must be gone is gone from every file: by age, by `--keep`, by erasing, and on a clone."""

import os
import random
import shutil

import pytest

from ownerfactor.base.levels import DAY, FREE, HOUR, OFF, OWNER, QUARTER, UNKNOWN, WEEK, Span
from ownerfactor.desktop.history import aside
from ownerfactor.desktop.history.directory import Files
from ownerfactor.desktop.history.journal import Journal
from ownerfactor.desktop.history.reader import read_history
from ownerfactor.desktop.history.recorder import Recorder
from ownerfactor.desktop.history.snapshot import read_snapshot
from ownerfactor.desktop.history.store import (
    erase_history,
    merge_history,
    read_backup,
    restore_history,
)
from tests.desktop.history.helpers import random_sample, totals
from tests.fake_machine import NOON


def work(recorder, start, seconds=QUARTER):
    """The machine was off until `start`, and is then sampled each minute."""
    rng = random.Random(start)
    with recorder.turn():
        off = [Span(recorder.last.end, start, OFF)] if recorder.last else []
        minutes = [Span(t, t + 60, random_sample(rng)) for t in range(start, start + seconds, 60)]
        recorder.append([span for span in (*off, *minutes) if span.seconds])
        recorder.maintain()


def held(state_dir):
    """Every span in every file."""
    assert not aside.kept_damaged(state_dir)
    spans = [span for path in state_dir.glob("*.gz") for span in read_snapshot(path)]
    with read_history(state_dir) as history:
        spans += history.spans(0, history.end)
    return [span for span in (*spans, *Journal(Files(state_dir))) if span.levels != UNKNOWN]


def put_something_in_every_file(state_dir, recorder):
    work(recorder, NOON)
    for name in (aside.OTHER_MACHINE, aside.FUTURE):
        aside.set_aside(state_dir / name, held(state_dir)[:15])
    Files(state_dir).archive.write_bytes(b"damaged")
    work(recorder, NOON + QUARTER)
    assert aside.kept_damaged(state_dir)


@pytest.mark.parametrize("weekdays", [range(5), (0, 3)], ids=["weekdays", "twice a week"])
def test_minutes_last_two_weeks_however_seldom_the_machine_runs(tmp_path, weekdays):
    recorder = Recorder(tmp_path)
    put_something_in_every_file(tmp_path, recorder)
    for day in (day for day in range(1, 25) if day % 7 in weekdays):
        for hour in (0, 4):
            work(recorder, NOON + day * DAY + hour * HOUR, 2 * HOUR)
    oldest = min(s.start for s in held(tmp_path) if s.seconds == 60 and s.levels.sampled)
    assert 11 * DAY < recorder.last.end - oldest <= 15 * DAY


def test_by_default_the_archive_is_rebuilt_weekly_and_not_at_a_start(machine):
    merge_history(machine.state_dir, [Span(NOON - WEEK, NOON, FREE)])
    archive, rebuilds = Files(machine.state_dir).archive, 0
    for _ in range(4):  # Tuesday to Friday. Unix time begins its weeks on Thursday.
        with archive.open("rb") as before:
            machine.session(70)
            rebuilds += os.fstat(before.fileno()).st_nlink == 0
        machine.reboot(off_for=DAY - 70 * 60)
    assert rebuilds == 1


def test_one_jump_ahead_ages_nothing(tmp_path):
    recorder = Recorder(tmp_path)
    recorder.keep = WEEK
    work(recorder, NOON)
    work(recorder, NOON + 400 * DAY, 2 * HOUR)
    work(recorder, NOON + 401 * DAY)
    spans = [*read_snapshot(Files(tmp_path).snapshot), *Journal(Files(tmp_path))]
    assert len([s for s in spans if s.end <= NOON + QUARTER and s.levels.sampled]) == 15


def test_keep_holds_in_every_file(tmp_path):
    recorder = Recorder(tmp_path)
    recorder.keep = 3 * DAY
    put_something_in_every_file(tmp_path, recorder)
    for day in range(1, 7):
        work(recorder, NOON + day * DAY, 2 * HOUR)
    assert 3 * DAY <= recorder.last.end - min(held(tmp_path)).start <= 4 * DAY


def test_a_shorter_keep_acts_at_once_and_an_import_obeys_it(tmp_path):
    year = [Span(NOON - 365 * DAY, NOON, FREE)]
    merge_history(tmp_path, year)
    recorder = Recorder(tmp_path)
    recorder.keep = WEEK
    work(recorder, NOON)
    assert min(held(tmp_path)).start == NOON - WEEK
    assert merge_history(tmp_path, year).added == 0


def test_history_ages_while_nothing_is_recorded(tmp_path):
    recorder = Recorder(tmp_path)
    recorder.keep = 2 * DAY
    put_something_in_every_file(tmp_path, recorder)
    for day in range(1, 5):
        with recorder.turn():
            recorder.age_while_idle(NOON + day * DAY)
    assert [path.name for path in tmp_path.iterdir() if path.stat().st_size > 100] == []


def test_erasing_beside_a_sampler_leaves_nothing_and_recording_carries_on(machine):
    state_dir = machine.state_dir
    put_something_in_every_file(state_dir, Recorder(state_dir))
    machine.run(HOUR)
    sampler = machine.sampler()
    machine.record(sampler, 7, owner=True)
    shutil.copy(Files(state_dir).archive, state_dir / "history.v1.rrd.old")
    for cache in ("forecast.cache", "chances.cache", ".chances.cache.0a1b2c3d"):
        (state_dir / cache).write_bytes(bytes(1000))
    erase_history(state_dir)
    assert {path.name for path in state_dir.iterdir() if path.stat().st_size} <= {
        "machine.note",
        "keep.note",
        "disclosure.json",
    }
    erased = machine.wall
    machine.record(sampler, 7)
    assert machine.seconds() == (420, 0, 0)
    assert min(held(state_dir)).start == erased


class Computer:
    """A synthetic /etc and /sys."""

    def __init__(self, root, machine_id, address):
        self.root, card = root, root / "sys/class/net/eth0"
        (card / "device").mkdir(parents=True)
        (card / "addr_assign_type").write_text("0\n")
        (card / "address").write_text(f"{address}\n")
        (root / "etc").mkdir()
        (root / "etc/machine-id").write_text(machine_id * 32)

    def record(self, state_dir, start):
        work(Recorder(state_dir, self.root), start)
        return round(totals(state_dir).observed)


@pytest.mark.parametrize(("machine_id", "address"), [("b", "02"), ("b", "01"), ("a", "02")])
def test_a_clone_starts_anew_and_a_restore_brings_the_history_back(tmp_path, machine_id, address):
    state_dir = tmp_path / "state"
    Computer(tmp_path / "original", "a", "01").record(state_dir, NOON)
    clone = Computer(tmp_path / "clone", machine_id, address)
    assert totals(state_dir).observed == pytest.approx(QUARTER)  # Reading sets nothing aside.
    assert clone.record(state_dir, NOON + HOUR) == QUARTER
    restore_history(state_dir, read_backup(state_dir / aside.OTHER_MACHINE))
    assert clone.record(state_dir, NOON + 2 * HOUR) == 3 * QUARTER


def test_a_history_with_no_identity_is_adopted_and_a_new_name_changes_nothing(tmp_path):
    state_dir, computer = tmp_path / "state", Computer(tmp_path / "root", "a", "01")
    merge_history(state_dir, [Span(NOON - DAY, NOON, OWNER)])
    assert computer.record(state_dir, NOON) == DAY + QUARTER
    (computer.root / "etc/hostname").write_text("renamed\n")
    shutil.rmtree(computer.root / "sys")  # nor does a card that is not up yet
    assert computer.record(state_dir, NOON + HOUR) == DAY + 2 * QUARTER
