"""The files in logs/ are real, of 23.9.6 unless named otherwise. `log` makes synthetic ones."""

import gzip
import os
import re
from datetime import datetime, timezone
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from ownerfactor.base.errors import OwnerFactorError
from ownerfactor.base.levels import DAY, HOUR, MINUTE, total
from ownerfactor.cli import main
from ownerfactor.desktop.history.reader import read_history
from ownerfactor.logs import read_files

LOGS = Path(__file__).with_name("samples")
EVICTION = (LOGS / "eviction.StartLog").read_text()
BORN = 1_798_274_660  # 08:44:20, its first line
BERLIN = ZoneInfo("Europe/Berlin")
T = 1_700_006_400  # 2023-11-15 00:00 UTC

START = """** condor_startd (CONDOR_STARTD) STARTING UP
config Macros = 100, Sorted = 100
slot1: \tCpus: 4.00, Memory: 1024
slot1: Changing state: Owner -> Unclaimed"""
COMES = "slot1: Changing state: Unclaimed -> Owner"
LEAVES = "slot1: Changing state: Owner -> Unclaimed"
CHATTER = "STARTD_CRON job f started. pid=54"
EXIT = "Got SIGTERM.\n**** condor_startd (condor_STARTD) pid 30 EXITING WITH STATUS 0"


def log(*events, since=T, zone=timezone.utc, form="%m/%d/%y %H:%M:%S"):
    """Minutes and texts, in turn."""
    return "".join(
        f"{datetime.fromtimestamp(since + minute * MINUTE, zone):{form}} {line}\n"
        for minute, text in zip(events[::2], events[1::2], strict=True)
        for line in text.splitlines()
    )


def restamped(form, zone=timezone.utc):
    def stamp(found):
        moment = datetime.strptime(f"{found[0]}+0000", "%m/%d/%y %H:%M:%S%z").astimezone(zone)
        return moment.strftime(form.replace("%s", f"{moment.timestamp():.0f}"))

    return re.sub(r"(?m)^\S+ \S+", stamp, EVICTION)


def test_a_real_log_gives_visits_downtime_and_slot_states(read, told):
    reading = read(EVICTION)
    assert told(reading, BORN) == [
        (2, 14, "free"),
        (14, 26, "owner"),
        (26, 32, "free"),
        (32, 62, "owner"),
        (62, 132, "free"),
        (132, 142, "owner"),
        (142, 154, "free"),
        (154, 164, "off"),
        (166, 169, "free"),
    ]
    seconds = total(reading.slots)
    # The job had one core of two.
    assert (seconds.slot_busy, seconds.slot_suspended) == ((8 + 6 + 7 + 45) / 2, (12 + 16) / 2)
    assert (seconds.any_suspended, seconds.any_owner) == (12 + 16, 6 + 30 + 10 + 1)
    assert not reading.warnings


def test_current_htcondor_gives_a_jobs_cores_back_though_it_logs_no_delete_state(read):
    seconds = total(read((LOGS / "cleaning-25.14.StartLog").read_text()).slots)
    # Of four cores, jobs had three for 6 s, and one for twice 1 s.
    assert (seconds.slots_seen, seconds.slot_busy) == (25, (3 * 6 + 2) / 4)
    assert seconds.slot_unclaimed == seconds.slots_seen - seconds.slot_busy


def test_a_data_slot_takes_no_cores_of_its_own(read):
    logged = (LOGS / "data-slot-25.14.StartLog").read_text() + f"12/26/26 08:24:45 {CHATTER}\n"
    seconds = total(read(logged).slots)
    # Three jobs had all six cores for 11 s. The data slot stayed for the minute after.
    assert seconds.slot_busy == 11
    assert seconds.slot_unclaimed == pytest.approx(61, abs=0.5)


@pytest.mark.parametrize(
    "content",
    [
        restamped("%m/%d %H:%M:%S "),
        restamped("%Y-%m-%dT%H:%M:%S%z", BERLIN),
        restamped("%s"),
        restamped("%s.562"),
        restamped("%m/%d/%y %H:%M:%S.707 (pid:314) (D_ALWAYS)"),
        "".join(EVICTION.splitlines(True)[:80] + restamped("%s").splitlines(True)[80:]),
        EVICTION.replace("is TRUE", "is true.").replace("Cpus: 1.000000", "Cpus: 1.00"),
        EVICTION.replace("\n", "\r\n").encode("utf-16"),
        EVICTION.encode().replace(b"submitter", b"j\xfcrgen\0"),
        gzip.compress(EVICTION.encode()),
    ],
    ids=range(10),
)
def test_a_log_means_the_same_in_every_format(read, save, content):
    path = save("StartLog", content)
    os.utime(path, (BORN + DAY, BORN + DAY))
    (reading,) = read_files([path], timezone.utc)
    clean = read(EVICTION)
    assert (reading.presence, reading.slots) == (clean.presence, clean.slots)


def test_after_a_kill_the_time_is_unknown(read):
    reading = read((LOGS / "killed.StartLog").read_text())
    killed, back = BORN + 548, BORN + 562
    assert killed in [span.end for span in reading.slots]
    assert not [s for s in (*reading.presence, *reading.slots) if s.end > killed and s.start < back]


def test_the_next_banner_dates_the_last_sign_of_life(read, told):
    banner = START.replace("\n", "\n** Log last touched 11/15 00:50:00\n", 1)
    text = log(0, START, 10, COMES, 20, LEAVES, 90, banner, 95, CHATTER)
    assert told(read(text), T, MINUTE)[2:] == [(20, 50, "free"), (90, 95, "free")]


def test_with_no_owner_policy_there_are_slot_states_but_no_free_time(read, told):
    job = "slot1: Changing state and activity: Unclaimed/Idle -> Claimed/Busy"
    ends = f"slot1: Changing state and activity: Claimed/Busy -> Owner/Idle\n{LEAVES}"
    banner, rest = START.split("\n", 1)
    reading = read(log(0, banner, 2, rest, 10, job, 40, ends, 900, EXIT, 950, START))
    assert told(reading, T, MINUTE) == [(900, 950, "off")]
    assert total(reading.slots).slot_busy == 30 * MINUTE
    assert "no owner policy" in reading.warnings[0]


@pytest.mark.parametrize("change", ["beginning reconfig_resources", START.replace("100", "140")])
def test_a_policy_does_not_vouch_for_the_time_before_it(read, told, change):
    reading = read(log(0, START, 60, f"{CHATTER}\n{change}", 70, COMES, 80, LEAVES))
    assert told(reading, T, MINUTE) == [(60, 70, "free"), (70, 80, "owner")]
    assert "only from 2023-11-15T01:00:00Z" in reading.warnings[0]


def test_a_fully_claimed_machine_shows_the_owner_by_suspending(read, told):
    events = (
        *(0, "slot1: Changing activity: Idle -> Busy"),
        *(10, "slot1: State change: SUSPEND is TRUE\nslot1: Changing activity: Busy -> Suspended"),
        *(15, "slot1: State change: CONTINUE is TRUE\nslot1: Changing activity: Suspended -> Busy"),
        *(20, "slot1: Changing state and activity: Claimed/Busy -> Unclaimed/Idle", 99, CHATTER),
    )
    expected = [(0, 10, "free"), (10, 15, "owner"), (15, 20, "free")]
    assert told(read(log(*events)), T, MINUTE) == expected


def test_a_log_that_begins_mid_run_knows_a_slot_from_its_first_change(read, told):
    assert told(read(log(0, CHATTER, 30, LEAVES, 40, CHATTER)), T, MINUTE) == [
        (0, 30, "owner"),
        (30, 40, "free"),
    ]
    unnamed = log(0, CHATTER, 30, EXIT, 40, START, 50, COMES)
    assert told(read(unnamed), T, MINUTE) == [(30, 40, "off"), (40, 50, "free")]


def test_a_silence_that_ends_in_a_restart_may_be_sleep(read, told):
    text = log(0, START, 5, COMES, 10, LEAVES, 12, CHATTER, 600, f"{EXIT}\n{START}", 610, CHATTER)
    assert told(read(text), T, MINUTE)[2:] == [(10, 12, "free"), (600, 610, "free")]


def test_htcondors_own_hibernation_is_dozing(read, told):
    sleep = "ResMgr: This machine is about to enter hibernation"
    text = log(0, START, 5, COMES, 10, LEAVES, 30, sleep, 600, f"{EXIT}\n{START}")
    assert told(read(text), T, MINUTE)[2:] == [(10, 30, "free"), (30, 600, "dozing")]


def test_the_hour_that_comes_twice_is_told_by_the_order_of_lines(read, told):
    since = 1_698_537_600  # 02:00 summer time
    text = log(0, START, 50, COMES, 70, LEAVES, 130, CHATTER, since=since, zone=BERLIN)
    expected = [(0, 50, "free"), (50, 70, "owner"), (70, 130, "free")]
    assert told(read(text, BERLIN), since, MINUTE) == expected


def test_a_log_with_no_year_runs_over_new_year(save, told):
    since = 1_704_063_600  # 2023-12-31 23:00 UTC
    path = save("StartLog", log(0, START, 50, COMES, 70, LEAVES, since=since, form="%m/%d %X"))
    os.utime(path, (since + 2 * HOUR,) * 2)
    (reading,) = read_files([path], timezone.utc)
    assert told(reading, since, MINUTE) == [(0, 50, "free"), (50, 70, "owner")]


@pytest.mark.parametrize(
    ("first", "copied", "year"),
    [
        ("2024-06-09", "2024-06-15", None),
        ("2024-06-09", "2024-11-01", 2024),
        ("2024-06-09", "2025-06-10", 2024),
        ("2024-06-09", "2025-06-07", 2024),
        ("2024-02-27", "2025-05-01", 2024),
        ("2024-12-29", "2025-12-31", 2025),
    ],
)
@pytest.mark.parametrize("rotated", [False, True])
def test_a_copied_log_with_no_year_stays_in_one_piece(
    save, capsys, tmp_path, first, copied, year, rotated
):
    since, date = (
        int(datetime.fromisoformat(f"{d}T00:00+00:00").timestamp()) for d in (first, copied)
    )
    events = [
        0,
        START,
        *(e for d in range(6) for e in (d * 1440 + 540, COMES, d * 1440 + 1020, LEAVES)),
    ]
    lines = log(*events, since=since, form="%m/%d %X").splitlines(True)
    parts = {"StartLog.old": lines[:9], "StartLog": lines[9:]} if rotated else {"StartLog": lines}
    for name, part in parts.items():
        os.utime(path := save(name, "".join(part)), (date, date))
    assert main(["import", str(path), "--timezone=UTC", f"--state-dir={tmp_path / 's'}"]) == 0
    said = capsys.readouterr()
    assert "3.7 days free, 2 days owner" in said.out
    assert f"taken to end in {year}" in said.err if year else not said.err
    with read_history(tmp_path / "s") as history:
        assert history.end == since + 5 * DAY + 17 * HOUR


@pytest.mark.parametrize("form", ["%m/%d/%y %X", "%m/%d %X"])
@pytest.mark.parametrize("before", [(), (-600, START, -590, EXIT)])
def test_a_startd_that_began_before_the_clock_was_set_saw_no_weeks(save, form, before):
    events = *before, -40 * 1440, START, 0, CHATTER, 60, COMES, 120, LEAVES, 180, EXIT
    os.utime(path := save("StartLog", log(*events, form=form)), (T + 3 * HOUR,) * 2)
    (reading,) = read_files([path], timezone.utc)
    seen = total(span for span in reading.presence if span.start >= T - 60 * DAY)
    assert (seen.owner, seen.off, reading.presence[-1].end) == (HOUR, 0, T + 3 * HOUR)
    assert 2 * HOUR <= seen.free <= 2 * HOUR + 10 * MINUTE


def test_a_boot_with_the_clock_in_1970_moves_nothing(read, told):
    before = log(0, START, 10, COMES, 20, LEAVES, 30, EXIT)
    reading = read(before + log(1, START, since=0) + log(90, CHATTER, 95, COMES))
    assert told(reading, T, MINUTE)[2:] == [(20, 30, "free"), (90, 95, "free")]
    assert "goes back" in reading.warnings[0]


def test_rotated_files_are_found_and_read_as_one_log(read, save):
    lines = (LOGS / "static.StartLog").read_text().splitlines(True)
    whole = read("".join(lines))
    save("pc/StartLog.20261226T085600.gz", gzip.compress("".join(lines[:150]).encode()))
    old = save("pc/StartLog.old", "".join(lines[150:300]))
    new = save("pc/StartLog", "".join(lines[300:]))
    for paths in ([new], [new, old, new]):
        (reading,) = read_files(paths, timezone.utc)
        assert (reading.presence, reading.slots) == (whole.presence, whole.slots)


def test_the_time_of_a_missing_file_is_unknown(save, told):
    save("StartLog.old", log(0, START, 10, COMES, 20, LEAVES, 30, 'Saving log file to "x"'))
    (reading,) = read_files([save("StartLog", log(500, CHATTER, 510, COMES))], timezone.utc)
    assert told(reading, T, MINUTE)[2:] == [(20, 30, "free"), (500, 510, "free")]


@pytest.mark.parametrize(
    ("old", "message"),
    [
        (log(0, START, 600, COMES), "cover the same time"),
        (log(0, START, form="%d/%m/%y %X"), "the month must come first"),
        (log(0, START, 10, COMES, since=3_000_000_000), "in the future"),
    ],
)
def test_a_log_that_cannot_be_dated_says_why(save, old, message):
    save("StartLog.old", old)
    with pytest.raises(OwnerFactorError, match=message):
        list(read_files([save("StartLog", log(5, START, 10, COMES))], timezone.utc))
