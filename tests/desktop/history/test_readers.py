import fcntl
import random
import subprocess
import sys
import time

import pytest

from ownerfactor.base.errors import OwnerFactorError
from ownerfactor.base.levels import DAY, FREE, Span
from ownerfactor.desktop.history.directory import Files
from ownerfactor.desktop.history.reader import read_history
from ownerfactor.desktop.history.store import merge_history
from tests.desktop.history.helpers import arithmetic, assert_same_totals, random_spans, record
from tests.fake_machine import NOON

WRITER = """
import random, sys
from pathlib import Path
from ownerfactor.desktop.history import recorder
from tests.desktop.history.helpers import *
recorder.RECORDS_AN_UPDATE, recorder.RECORDS_A_SNAPSHOT = 1, 150
record(Path(sys.argv[1]), random_spans(random.Random(3), int(sys.argv[2]), 600, 600))
"""
LOCKER = "import fcntl, sys; f = open(sys.argv[1]); fcntl.lockf(f, fcntl.LOCK_SH); print(); input()"


def test_readers_are_right_and_the_writer_loses_nothing(tmp_path, request):
    spans = random_spans(random.Random(3), NOON, 600, 600)
    record(tmp_path, spans[:1])
    fetch = ["rrdtool", "fetch", Files(tmp_path).archive, "AVERAGE", f"-s{NOON}", f"-e{NOON + DAY}"]
    command = [sys.executable, "-c", WRITER, tmp_path, str(NOON)]
    ends = set()
    with subprocess.Popen(command, cwd=request.config.rootpath) as writer:
        while writer.poll() is None:
            stock = subprocess.run(fetch, capture_output=True, text=True)
            assert stock.returncode == 0 or "could not lock" in stock.stderr
            with read_history(tmp_path) as history:
                totals, end = history.totals(0, 2**40), history.end
            assert_same_totals(totals, arithmetic(spans, 0, end))
            ends.add(end)
    assert writer.returncode == 0
    assert len(ends) > 2
    with read_history(tmp_path) as history:
        assert_same_totals(history.totals(0, 2**40), arithmetic(spans, 0, 2**40))


def test_a_reader_that_keeps_rrdtools_lock_only_delays_the_archive(machine):
    sampler = machine.sampler()
    machine.record(sampler, 1)
    archive = Files(machine.state_dir).archive
    command = [sys.executable, "-u", "-c", LOCKER, archive]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as locker:
        locker.stdout.readline()
        machine.record(sampler, 12)
        assert machine.seconds() == (13 * 60, 0, 0)
        assert int(subprocess.check_output(["rrdtool", "last", archive])) == NOON + 60
        locker.communicate(b"\n")
    machine.record(sampler, 1)
    assert int(subprocess.check_output(["rrdtool", "last", archive])) == NOON + 14 * 60


def test_an_import_beside_a_running_sampler_loses_nothing_of_either(machine):
    sampler = machine.sampler()
    machine.record(sampler, 8, owner=True)
    assert merge_history(machine.state_dir, [Span(NOON - DAY, NOON + 480, FREE)]).added == DAY
    machine.record(sampler, 8, owner=True)
    assert machine.seconds() == (DAY, 16 * 60, 0)


def test_samples_wait_while_another_writer_has_its_turn(machine):
    sampler = machine.sampler()
    machine.record(sampler, 1)
    with open(machine.state_dir / "write.lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        machine.record(sampler, 1)
        assert machine.seconds() == (60, 0, 0)
    machine.record(sampler, 1)
    assert machine.seconds() == (180, 0, 0)


def test_times_that_rrdtool_would_misread_are_refused(tmp_path):
    with pytest.raises(OwnerFactorError, match="before the year 2000"):
        merge_history(tmp_path, [Span(0, 3600, FREE)])


def test_a_running_process_reads_and_writes_on_after_the_time_zone_changes(tmp_path):
    spans = random_spans(random.Random(4), NOON, 100)
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("TZ", "America/Toronto")
            merge_history(tmp_path, spans)
            with read_history(tmp_path) as history:
                patch.setenv("TZ", "Asia/Kathmandu")
                totals = history.totals(0, 2**40)
    finally:
        time.tzset()
    assert_same_totals(totals, arithmetic(spans, 0, 2**40))
