import errno
import logging
import os
import subprocess

import pytest

from ownerfactor.desktop.ad.assess import assess
from ownerfactor.desktop.history.archive import Archive
from ownerfactor.desktop.history.directory import Files
from ownerfactor.desktop.history.journal import Journal
from ownerfactor.desktop.sampler import backlog
from tests.desktop.history.helpers import mounted


@pytest.fixture
def disk(machine, tmp_path, as_root):
    with mounted(tmp_path / "disk", "-t", "tmpfs", "-o", "size=40m", "tmpfs") as disk:
        machine.state_dir = disk.path / "state"
        yield disk


def fill(disk, leaving=0):
    room = os.statvfs(disk.path)
    (disk.path / "filler").write_bytes(bytes(room.f_bavail * room.f_frsize - leaving))


def outage(disk, kind):
    """Start it, and return the way to end it."""
    if kind == "full":
        fill(disk)
        return (disk.path / "filler").unlink
    disk.remount("ro")
    return lambda: disk.remount("rw")


@pytest.mark.parametrize("kind", ["full", "read-only"])
@pytest.mark.parametrize("restart", [False, True])
def test_samples_wait_for_the_disk_to_return(machine, disk, caplog, kind, restart):
    caplog.set_level(logging.INFO)
    sampler = machine.sampler()
    machine.record(sampler, 10)
    end_outage = outage(disk, kind)
    sampler = machine.sampler() if restart else sampler
    machine.record(sampler, 170, owner=True)  # The journal has room for some already.
    assert assess(machine.state_dir, int(machine.wall))["OwnerFactorStatus"] == "stale"
    end_outage()
    machine.record(sampler, 1)
    assert machine.seconds() == (11 * 60, 170 * 60, 0)
    told = [message for message in caplog.messages if message.startswith("history:")]
    assert len(told) == (2 if kind == "full" else 3)  # One reminder comes after an hour.
    assert "working again" in told[-1]


def test_a_long_outage_costs_detail_but_no_time(machine, disk, monkeypatch):
    monkeypatch.setattr(backlog, "MOST_WAITING", 20)
    sampler = machine.sampler()
    machine.record(sampler, 1)
    disk.remount("ro")
    for _ in range(30):
        machine.record(sampler, 7)
        machine.record(sampler, 3, owner=True)
    assert len(sampler._backlog.waiting) <= 20
    disk.remount("rw")
    machine.record(sampler, 1)
    assert machine.seconds() == (212 * 60, 90 * 60, 0)


def test_with_no_room_for_an_archive_the_journal_still_records(machine, disk):
    fill(disk, leaving=1_000_000)
    assert machine.session(30)
    assert len(Journal(Files(machine.state_dir))) == 30
    (disk.path / "filler").unlink()
    machine.session(1)
    assert machine.seconds() == (31 * 60, 0, 0)


def test_a_sparse_archive_on_a_full_disk_is_an_error_and_not_a_sigbus(machine, disk):
    machine.session(2)
    archive = Files(machine.state_dir).archive
    subprocess.run(["fallocate", "--punch-hole", "-o16384", "-l9000000", archive], check=True)
    fill(disk)
    with pytest.raises(OSError, match=os.strerror(errno.ENOSPC)):
        Archive(archive, Files(machine.state_dir).schema).update([])


def test_stopping_with_samples_unsaved_is_a_failure(machine, disk, caplog):
    machine.session(1)
    disk.remount("ro")
    assert not machine.session(2)
    assert "the last 120 s could not be saved" in caplog.text
