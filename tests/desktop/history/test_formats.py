"""History outlives releases and machines."""

import gzip
import os
import random
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest

from ownerfactor.base.levels import DAY, FREE, OWNER, UNKNOWN, Levels, Span
from ownerfactor.desktop.ad.assess import assess
from ownerfactor.desktop.history import directory, journal, snapshot
from ownerfactor.desktop.history.directory import Files, Schema, load_schema
from ownerfactor.desktop.history.reader import read_history
from tests.desktop.history.helpers import arithmetic, assert_same_totals, random_spans, record
from tests.fake_machine import NOON

# Synthetic, and written by format 1's code. Never regenerate it: later releases must open it as is.
FIXTURE = Path(__file__).with_name("format-1.tar.gz")
FIXTURE_TOTALS = {
    "free": 398 * DAY + 480,
    "owner": DAY + 180,
    "off": DAY,
    "load_seen": 660,
    "owner_load": 450,
    "cores": 2640,
    "slot_busy": 330,
    "any_suspended": 180,
    "memory_mib": 660 * 2048,
}


def ownerfactor(*arguments):
    return subprocess.run(["ownerfactor", *arguments], capture_output=True, text=True)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("lost", [None, "history.v1.rrd", "snapshot.v1.gz"])
def test_format_1_opens_whole_and_recording_carries_on(tmp_path, lost):
    with tarfile.open(FIXTURE) as fixture:
        for member in fixture:
            if member.name != lost:
                (tmp_path / member.name).write_bytes(fixture.extractfile(member).read())
    record(tmp_path, [Span(NOON + 660, NOON + 720, OWNER)])
    with read_history(tmp_path) as history:
        totals = history.totals(0, NOON + 660)._asdict()
        assert history.end == NOON + 720
    assert {name: totals[name] for name in FIXTURE_TOTALS} == pytest.approx(FIXTURE_TOTALS)


def test_an_older_layout_is_read_as_it_is_and_migrated_by_the_next_write(tmp_path, monkeypatch):
    """There is no older format yet, so this makes one up: without memory, with shorter archives."""
    current = load_schema(1)
    kept = [d.replace("20400", "3000") for d in current.definitions if "DS:memory" not in d]
    older = Schema(tuple(kept), current.columns[:-2], current.rows_by_step | {60: 3000})
    for module in (directory, snapshot):
        monkeypatch.setattr(module, "load_schema", {0: older, 1: current}.get)

    spans = random_spans(random.Random(4), NOON, 200)
    old_files, packer = Files(tmp_path, 0), journal.RecordFormat(older.columns)
    old_spans = [span._replace(levels=span.levels[:-2]) for span in spans]
    packed = [packer.pack(span) for span in old_spans]
    old_files.snapshot.write_bytes(
        gzip.compress(b"ownerfactor history, format 0\n" + b"".join(packed[:150]))
    )
    old_files.journal.write_bytes(b"".join(packed[150:]))
    midnight = NOON // DAY * DAY  # as our archives start, so that no row lies partly outside
    old_spans.insert(0, Span(midnight, NOON, UNKNOWN[:-2]))
    create = ["rrdtool", "create", old_files.archive, "-s60", f"-b{midnight}", *older.definitions]
    subprocess.run(create, check=True)
    readings = [":".join(map(str, (span.end, *span.levels))) for span in old_spans[:198]]
    subprocess.run(["rrdtool", "update", old_files.archive, *readings], check=True)

    expected = arithmetic(spans, 0, 2**40)._replace(memory_seen=0, memory_mib=0)
    end = spans[-1].end
    with read_history(tmp_path) as history:
        assert_same_totals(history.totals(NOON, end), expected)
    record(tmp_path, [Span(end, end + 60, FREE)])
    with read_history(tmp_path) as history:
        assert_same_totals(history.totals(0, end + 60), expected._replace(free=expected.free + 60))
    assert not list(tmp_path.glob("*.v0.*"))


def test_a_newer_format_is_refused_and_left_untouched(tmp_path):
    state_dir, intervals = tmp_path / "state", tmp_path / "intervals.csv"
    record(state_dir, [Span(NOON, NOON + 60, FREE)])
    Files(state_dir).archive.rename(state_dir / "history.v2.rrd")
    intervals.write_text(f"machine,start,end,state\na,{NOON - 60},{NOON},free\n")
    before = contents(state_dir)
    for command in (["sample", "--count=1"], ["import", intervals], ["export"]):
        done = ownerfactor(*command, "--state-dir", state_dir)
        assert (done.returncode, "upgrade ownerfactor" in done.stderr) == (1, True)
    assert assess(state_dir)["OwnerFactorStatus"] == "error"
    assert contents(state_dir) == before


@pytest.fixture
def backup(tmp_path):
    spans = random_spans(random.Random(6), NOON, 100, 30 * DAY)
    record(tmp_path / "old", spans, close=False)
    done = ownerfactor("backup", "--state-dir", tmp_path / "old", "-o", tmp_path / "backup")
    assert done.returncode == 0
    return tmp_path / "backup", spans


def test_a_backup_moves_everything_and_overwrites_nothing(tmp_path, backup):
    path, spans = backup
    own = Span(spans[-1].end, spans[-1].end + 600, OWNER)
    record(tmp_path / "new", [own])
    for _ in range(2):
        assert ownerfactor("restore", path, "--state-dir", tmp_path / "new").returncode == 0
        with read_history(tmp_path / "new") as history:
            assert_same_totals(history.totals(0, 2**40), arithmetic([*spans, own], 0, 2**40))
    assert path.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: data[:-20],
        lambda data: b"machine,start,end,state\n",
        lambda data: gzip.compress(gzip.decompress(data).replace(b"format 1", b"format 2")),
        lambda data: gzip.compress(
            gzip.decompress(data)
            + journal.RecordFormat(Levels._fields).pack(Span(2**33, 2**34, Levels(free=7)))
        ),
    ],
)
def test_a_bad_backup_restores_nothing(tmp_path, backup, spoil):
    path, _ = backup
    path.write_bytes(spoil(path.read_bytes()))
    done = ownerfactor("restore", path, "--state-dir", tmp_path / "new")
    assert (done.returncode, str(path) in done.stderr) == (1, True)
    assert not (tmp_path / "new").exists()


def test_what_root_writes_belongs_to_the_directorys_owner(tmp_path, backup, as_root):
    state_dir = tmp_path / "new"
    state_dir.mkdir()
    shutil.chown(state_dir, "nobody")
    ownerfactor("restore", backup[0], "--state-dir", state_dir)
    assert {path.stat().st_uid for path in state_dir.iterdir()} == {os.stat(state_dir).st_uid}
