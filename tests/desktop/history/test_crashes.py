import os
import random
import shutil
import signal
import time
from functools import partial
from itertools import count
from pathlib import Path

import pytest

from ownerfactor.base.levels import DAY, FREE, Span
from ownerfactor.desktop.history import recorder
from ownerfactor.desktop.history.directory import Busy, Files, writing
from ownerfactor.desktop.history.reader import read_history
from ownerfactor.desktop.history.recovery import rebuild
from ownerfactor.desktop.history.store import merge_history
from tests.desktop.history.helpers import (
    arithmetic,
    assert_same_totals,
    mounted,
    new_ext4_image,
    random_spans,
    record,
    set_aside,
)
from tests.desktop.history.killing import PHASES, Trials
from tests.fake_machine import NOON


@pytest.mark.parametrize("phase", PHASES)
def test_a_kill_leaves_what_an_undisturbed_run_leaves(tmp_path, phase):
    trials, rng = Trials(tmp_path, phase), random.Random(phase)
    assert [trials.trial(rng)[1] for _ in range(7)] == [None] * 7


def test_a_power_cut_loses_no_synced_sample(tmp_path, monkeypatch, as_root):
    """A copy of a mounted disk's image holds only what had reached the disk."""
    monkeypatch.setattr(recorder, "RECORDS_A_SNAPSHOT", 12)
    spans = [Span(NOON - DAY, NOON, FREE), *random_spans(random.Random(2), NOON, 20)]
    image, synced = new_ext4_image(tmp_path / "disk"), spans[:1]

    def cut_the_power_before(call, *arguments):
        # The name has all that we need to know, since a child process may be the one to cut.
        copy = tmp_path / f"cut-{time.monotonic_ns()}-{synced[-1].end}"
        assert os.spawnlp(os.P_WAIT, "cp", "cp", "--sparse=always", image, copy) == 0
        return call(*arguments)

    with mounted(tmp_path / "live", "-o", "loop,commit=600", image) as disk:
        merge_history(disk.path / "state", synced)
        with monkeypatch.context() as patch:
            for name in ("fsync", "fdatasync"):
                patch.setattr(os, name, partial(cut_the_power_before, getattr(os, name)))
            record(disk.path / "state", spans, recorded=synced.append)

    cuts = sorted(tmp_path.glob("cut-*"))
    assert len(cuts) > 25
    for copy in cuts:
        with mounted(tmp_path / "after", "-o", "loop", copy) as disk:
            record(disk.path / "state", [])
            with read_history(disk.path / "state") as history:
                assert history.end >= int(copy.name.rpartition("-")[2])
                assert_same_totals(history.totals(0, 2**40), arithmetic(spans, 0, history.end))
        copy.unlink()


def test_a_rebuild_that_is_killed_alone_is_reported_and_done_again(machine, monkeypatch, caplog):
    with monkeypatch.context() as patch:
        patch.setattr(recorder, "rebuild", lambda _: os.kill(os.getpid(), signal.SIGKILL))
        machine.session(3)
    assert "ended with status -9" in caplog.text
    machine.session(1)
    assert machine.seconds(end=int(machine.wall))[:2] == (240, 0)


def test_a_rebuild_that_outlives_its_sampler_keeps_the_next_one_from_writing(tmp_path, monkeypatch):
    spans = random_spans(random.Random(3), NOON, 20)
    may_go_on, go_on = os.pipe()

    def kill_the_sampler_and_rebuild(state_dir):
        os.kill(os.getppid(), signal.SIGKILL)
        os.read(may_go_on, 1)
        rebuild(state_dir)

    if not (sampler := os.fork()):
        try:
            monkeypatch.setattr(recorder, "rebuild", kill_the_sampler_and_rebuild)
            record(tmp_path, spans[:1])
        finally:
            os._exit(0)
    try:
        assert os.waitstatus_to_exitcode(os.waitpid(sampler, 0)[1]) == -signal.SIGKILL
        with pytest.raises(Busy), writing(tmp_path, patience=0):
            pass
    finally:
        os.write(go_on, b".")
    with writing(tmp_path, patience=60):
        assert Files(tmp_path).archive.exists()
    record(tmp_path, spans)
    with read_history(tmp_path) as history:
        assert_same_totals(history.totals(0, 2**40), arithmetic(spans, 0, 2**40))


class Crash(BaseException):
    pass


def test_a_crash_at_any_step_of_undoing_a_clock_jump_counts_nothing_twice(machine, monkeypatch):
    monkeypatch.setattr(recorder, "in_a_child", lambda work: work())
    machine.session(10)
    machine.wall += 365 * DAY
    machine.session(7, owner=True)
    machine.wall -= 365 * DAY
    before = shutil.copytree(machine.state_dir, machine.state_dir.with_name("before"))

    def crash_at(step, steps, call, *arguments, **options):
        if next(steps) >= step:
            raise Crash
        return call(*arguments, **options)

    for step in count():
        shutil.rmtree(machine.state_dir)
        shutil.copytree(before, machine.state_dir)
        with monkeypatch.context() as patch:
            steps = count()
            for name in ("replace", "unlink"):
                crash = partial(crash_at, step, steps, getattr(Path, name))
                patch.setattr(Path, name, lambda *a, crash=crash, **k: crash(*a, **k))
            try:
                machine.session(1)
                break
            except Crash:
                pass
        machine.session(1)
        free, owner, _ = machine.seconds(end=int(machine.wall))
        assert (free, owner) == (660, 0)
        assert set_aside(machine.state_dir) == (0, 420)
    assert step >= 6
