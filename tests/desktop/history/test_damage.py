import gzip
import random
import struct
import subprocess
from pathlib import Path

import classad2
import pytest

from ownerfactor.base.errors import DamagedHistory
from ownerfactor.base.levels import DAY, FREE, OWNER, Span
from ownerfactor.desktop.ad.assess import findings
from ownerfactor.desktop.history.aside import kept_damaged
from ownerfactor.desktop.history.directory import Files
from ownerfactor.desktop.history.snapshot import read_snapshot
from ownerfactor.desktop.history.store import merge_history
from tests.desktop.history.helpers import totals
from tests.fake_machine import NOON

PAGE = 4096


def other_architecture(layout):
    """A simulated header, as a 32-bit or a big-endian librrd lays it out."""
    head = struct.pack(layout, b"RRD\0", b"0003\0", 8.642135e130, 22, 4, 60)
    return lambda data: head + data[len(head) :]


DAMAGE = {
    "missing": None,
    "empty": lambda data: b"",
    "cut short": lambda data: data[: len(data) // 2],
    "zeroed": lambda data: bytes(len(data)),
    "second half zeroed": lambda data: data[: len(data) // 2].ljust(len(data), b"\0"),
    "random": lambda data: random.Random(0).randbytes(min(len(data), 100_000)),
}
ARCHIVE_DAMAGE = DAMAGE | {
    "rows zeroed": lambda data: data[: 3 * PAGE].ljust(len(data), b"\0"),
    "second page zeroed": lambda data: data[:PAGE] + bytes(PAGE) + data[2 * PAGE :],
    "zero step": lambda data: data[:40] + bytes(8) + data[48:],
    "32-bit": other_architecture("<4s5s3xdLLL"),
    "big-endian": other_architecture(">4s5s7xdQQQ"),
}


def spoil(path, damage):
    if damage:
        path.write_bytes(damage(path.read_bytes()))
    else:
        path.unlink()


def cron(machine):
    command = ["ownerfactor-cron", "--state-dir", machine.state_dir, f"--at={machine.wall:.0f}"]
    return classad2.parseOne(subprocess.check_output(command, text=True))


@pytest.fixture
def sampler(machine):
    """A running sampler, with 10 imported days and 20 sampled minutes behind it."""
    imported = [Span(NOON - 10 * DAY, NOON - DAY, FREE), Span(NOON - DAY, NOON, OWNER)]
    merge_history(machine.state_dir, imported)
    sampler = machine.sampler()
    machine.record(sampler, 20)
    return sampler


@pytest.mark.parametrize("running", [True, False])
@pytest.mark.parametrize("kind", ARCHIVE_DAMAGE)
def test_a_damaged_archive_is_reported_kept_aside_and_restored(machine, sampler, kind, running):
    archive = Files(machine.state_dir).archive
    if not running:
        sampler.close()
    spoil(archive, ARCHIVE_DAMAGE[kind])
    casualties = [archive.read_bytes()] if archive.exists() else []
    ad = cron(machine)
    assert (ad["OwnerFactorStatus"], ad["OwnerFactor"]) == ("error", 0.5)

    machine.record(sampler if running else machine.sampler(), 1)
    assert machine.seconds() == (9 * DAY + 21 * 60, DAY, 0)
    assert cron(machine)["OwnerFactorStatus"] == "ok"
    assert [gzip.decompress(p.read_bytes()) for p in kept_damaged(machine.state_dir)] == casualties


@pytest.mark.parametrize("file", ["snapshot", "journal", "seal"])
@pytest.mark.parametrize("kind", DAMAGE)
def test_damaged_recovery_data_is_restored_from_the_archive(machine, sampler, kind, file):
    sampler.close()
    files = Files(machine.state_dir)
    spoil(getattr(files, file), DAMAGE[kind])
    machine.session(1)
    files.archive.unlink()
    machine.session(1)
    assert machine.seconds() == (9 * DAY + 22 * 60, DAY, 0)


def test_when_nothing_can_be_restored_the_ad_admits_how_little_is_left(machine, sampler):
    for path in Files(machine.state_dir).contents:
        spoil(path, DAMAGE["zeroed"])
    machine.record(sampler, 3)
    ad = cron(machine)
    assert ad["OwnerFactorStatus"] == "learning"
    assert ad["OwnerFactorReason"].startswith("only 3 minutes observed")
    assert ad["OwnerCoverage30d"] == 0  # The pool is told only rounded figures.
    exact = findings(machine.state_dir, int(machine.wall))
    assert exact["OwnerCoverage30d"] == pytest.approx(180 / (30 * DAY), abs=1e-6)


def test_repeated_damage_keeps_one_casualty_of_each_kind(machine, sampler):
    files = Files(machine.state_dir)
    for path in [files.archive, files.snapshot] * 3:
        spoil(path, DAMAGE["cut short"])
        machine.record(sampler, 1)
    assert len(kept_damaged(machine.state_dir)) == 2
    assert machine.seconds() == (9 * DAY + 26 * 60, DAY, 0)


FUZZ = """
import random, sys
from pathlib import Path
from ownerfactor.desktop.ad.assess import assess
from ownerfactor.condor.classad import plain
state_dir, rng = Path(sys.argv[1]), random.Random(5)
with open(state_dir / "history.v1.rrd", "r+b", buffering=0) as file:
    for place in range(0, 12_000, 8):
        file.seek(place)
        sound = file.read(8)
        file.seek(place)
        file.write(rng.choice([bytes(8), b"\\xff" * 8, rng.randbytes(8), b"\\1".ljust(8, b"\\0")]))
        ad = plain(assess(state_dir, at=int(sys.argv[2])))
        assert "unexpected" not in ad["OwnerFactorReason"], (place, ad)
        shares = [v for k, v in ad.items() if k.startswith("OwnerF") and isinstance(v, float)]
        assert all(0 <= share <= 1 for share in shares), (place, ad)
        file.seek(place)
        file.write(sound)
"""


def test_no_damaged_word_in_the_header_crashes_the_cron_or_gives_an_impossible_value(
    machine, sampler
):
    machine.run(25)
    sampler.sample()
    sampler.close()
    later = f"{machine.wall + 3600:.0f}"  # stale, which spares 1,500 model fits
    subprocess.run(["python", "-c", FUZZ, machine.state_dir, later], check=True)


@pytest.mark.parametrize("seed", range(3))
def test_damage_to_both_files_costs_no_sound_row(machine, seed):
    rng, files = random.Random(seed), Files(machine.state_dir)
    quarters = range(NOON - 60 * DAY, NOON, 900)
    merge_history(
        machine.state_dir, [Span(t, t + 900, rng.choice([FREE, OWNER])) for t in quarters]
    )
    before, snapshot, archive = machine.seconds(), *map(Path.read_bytes, files.contents[::2])
    at = rng.randrange(len(snapshot) // 10)
    files.snapshot.write_bytes(snapshot[:at] + bytes([snapshot[at] ^ 255]) + snapshot[at + 1 :])
    one = struct.pack("d", 1)
    at = rng.choice(
        [p for p in range(4 * PAGE, len(archive), PAGE) if one in archive[p : p + PAGE]]
    )
    files.archive.write_bytes(archive[:at] + rng.randbytes(PAGE) + archive[at + PAGE :])
    machine.session(1)
    assert machine.seconds(0, NOON) == before


def test_a_flipped_bit_in_the_formats_number_is_damage_and_not_a_later_format(machine, sampler):
    snapshot = Files(machine.state_dir).snapshot
    snapshot.write_bytes(Path(__file__).with_name("snapshot-one-bit.gz").read_bytes())
    with pytest.raises(DamagedHistory):
        list(read_snapshot(snapshot))
    machine.sleep(200 * DAY)  # to the end of that file's history
    machine.record(sampler, 1)
    assert cron(machine)["OwnerFactorStatus"] != "error"
    assert kept_damaged(machine.state_dir)


@pytest.mark.parametrize("left", ["the old archive", "no archive"])
def test_running_a_killed_import_again_finishes_it(tmp_path, left):
    """The kill came after the new snapshot was in place, and before the new archive was."""
    archive, second = Files(tmp_path).archive, [Span(NOON - DAY, NOON, OWNER)]
    merge_history(tmp_path, [Span(NOON - 2 * DAY, NOON - DAY, FREE)])
    old = archive.read_bytes()
    merge_history(tmp_path, second)
    spoil(archive, (lambda _: old) if left == "the old archive" else None)
    merge_history(tmp_path, second)
    assert totals(tmp_path)[:2] == pytest.approx((DAY, DAY))
