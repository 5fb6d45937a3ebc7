"""`import` on synthetic records of wrong clocks, unrecorded desktops and other languages."""

import os
import random
import shutil
import struct
import subprocess
from datetime import timezone
from pathlib import Path

import pytest

from ownerfactor.base.errors import OwnerFactorError
from ownerfactor.base.levels import FREE, HOUR
from ownerfactor.cli import main
from ownerfactor.desktop.history.reader import read_history
from ownerfactor.logs import read_files
from tests.logs.test_logins import T, boot, halt, login, logout, needs_last, record

LOGS = Path(__file__).parent / "samples"
GERMAN = (LOGS / "last-german.txt").read_text()
UNSET = -40 * 24  # what a clock says before it is set
YEAR_1970 = 0.01 - T / HOUR
MISDATED = "before the clock was set"


@pytest.fixture
def imported(tmp_path_factory, capsys):
    """The hours free, owner and off that a file adds, and the warnings."""

    def imported(path):
        state_dir = tmp_path_factory.mktemp("state")
        assert main(["import", str(path), "--timezone=UTC", f"--state-dir={state_dir}"]) == 0
        with read_history(state_dir) as history:
            totals = history.totals(0, history.end)
        hours = [round(seconds / HOUR, 1) for seconds in (totals.free, totals.owner, totals.off)]
        return hours, capsys.readouterr().err

    return imported


@pytest.fixture(params=["wtmp", "-Fx", "-F", *(["wtmpdb"] if shutil.which("wtmpdb") else [])])
def as_saved(request, save):
    """Records as a binary file, or as the real `last` or `wtmpdb` saves them."""

    def as_saved(*records):
        path = save("wtmp", b"".join(records))
        if request.param == "wtmp":
            return path
        if request.param == "wtmpdb":
            subprocess.run(["wtmpdb", "import", "-f", path.with_name("pc.db"), path], check=True)
            return path.with_name("pc.db")
        command = ["last", request.param, "-f", path]
        return save("last.txt", subprocess.check_output(command, env=os.environ | {"TZ": "UTC"}))

    return as_saved


def day(number, booted=None, *more, halts=True):
    """Up from 07:00 to 19:00, with the owner at the desktop from 09:00 to 17:00."""
    at = 24 * number
    visit = login(at + 9, "tty7", host=":0") + logout(at + 17, "tty7")
    return b"".join([boot(booted or at + 7), *more, visit, halt(at + 19) if halts else b""])


def window(hour, host=":0"):
    return login(hour, "pts/0", host=host) + logout(hour + 0.1, "pts/0")


def clock_set(old, new, line="{"):
    return record(4, old, "|", "date") + record(3, new, line, "date")


def came_up(hour):
    level = record(1, hour, "~", "runlevel")
    return level[:4] + struct.pack("<i", ord("5")) + level[8:]


@pytest.mark.parametrize(
    ("name", "hours", "warning"),
    [
        ("last-boot-clock.txt", [6, 24, 0], MISDATED),
        ("last-terminal-only.txt", [0, 0.1, 24], "its desktop records none"),
        ("last-german.txt", [12, 24, 24], ""),
    ],
)
def test_the_text_of_last_gives_only_what_it_saw(imported, name, hours, warning):
    found, said = imported(LOGS / name)
    assert found == hours
    assert warning in said and bool(said) == bool(warning)


@needs_last
@pytest.mark.parametrize(
    ("days", "hours"),
    [
        ([day(n, UNSET + n / 1000) for n in range(3)], [6, 24, 0]),
        ([day(n, YEAR_1970) for n in range(3)], [6, 24, 0]),
        ([day(n, -30) for n in range(3)], [6, 24, 0]),
        ([day(0, UNSET)], [2, 8, 0]),
        ([day(0), day(1, UNSET), day(2)], [10, 24, 12]),
        ([day(0), day(1, 500), day(2)], [10, 24, 12]),
        ([day(0), day(1), day(2, UNSET, halts=False)], [8, 24, 12]),
        ([day(0, halts=False), day(1, UNSET), day(2)], [4, 24, 12]),
        ([day(0, UNSET, halts=False), day(1, UNSET)], [0, 16, 0]),
        ([day(n, UNSET, login(UNSET), logout(UNSET + 0.01)) for n in range(2)], [4, 16, 0]),
        ([day(0), day(1, UNSET, login(UNSET), logout(42))], [5, 16, 0]),
    ],
    ids=[
        *("each day", "1970", "a day behind", "alone", "once", "ahead", "still running"),
        *("after a crash", "crashed", "a brief login too", "an automatic login too"),
    ],
)
def test_a_boot_logged_before_the_clock_was_set_gives_no_time(imported, as_saved, days, hours):
    found, said = imported(as_saved(*days))
    assert found == hours
    assert MISDATED in said


@needs_last
def test_whatever_boots_are_misdated_or_crash_no_hour_is_wrongly_free(as_saved):
    found = 0
    for seed in range(100):
        rng, records, free = random.Random(seed), [], set()
        for at in range(0, 6 * 24, 24):
            misdated, crashes = rng.random() < 0.3, rng.random() < 0.3
            records.append(day(at // 24, misdated and UNSET + rng.random() / 50, halts=not crashes))
            free |= {at + 7, at + 8, at + 17, at + 18}
        (reading,) = read_files([path := as_saved(*records)], timezone.utc)
        path.unlink()
        spans = [span for span in reading.presence if span.levels == FREE]
        hours = {(t - T) // HOUR for span in spans for t in range(span.start, span.end, HOUR)}
        assert hours <= free, seed
        found += len(hours)
    assert found > 100 * len(free) / 4


@needs_last
def test_a_boot_by_a_clock_in_local_time_does_not_hide_the_login_under_it(imported, as_saved):
    assert imported(as_saved(day(0), day(1, 24 + 11)))[0] == [6, 16, 0]


@needs_last
@pytest.mark.parametrize("sign", [came_up(31), clock_set(19.01, 31), clock_set(19.01, 31, "}")])
def test_a_clock_that_resumed_from_the_last_shutdown_is_corrected(imported, save, sign):
    assert imported(save("wtmp", day(0) + day(1, 19.01, sign)))[0] == [8, 16, 12]


@needs_last
def test_the_time_that_a_clock_skipped_is_unknown(imported, save):
    assert imported(save("wtmp", day(0, 7, clock_set(7.5, 8.5)))) == ([3, 8, 0], "")


@needs_last
def test_rotated_files_are_in_order_whatever_their_boots_say(imported, save):
    save("wtmp.1", boot(7) + login(9))
    assert imported(save("wtmp", logout(17) + halt(19) + day(1, UNSET)))[0] == [6, 16, 0]


@needs_last
def test_a_long_quiet_run_after_a_shutdown_is_believed(imported, as_saved):
    assert imported(as_saved(day(0), day(41, 24))) == ([4 + 40 * 24 + 11, 16, 5], "")


@needs_last
@pytest.mark.parametrize("host", [":0", ":1.0", "", "tmux(812).%0", ":pts/1:S.0", "wayland-0"])
def test_a_terminal_does_not_show_that_the_desktop_records_logins(imported, as_saved, host):
    hours, said = imported(as_saved(boot(7), window(10, host), halt(19)))
    assert hours == [0, 0.1, 0]
    assert "its desktop records none" in said


@needs_last
def test_a_window_outside_every_login_shows_a_desktop_that_records_none(imported, as_saved):
    console = boot(7), login(9, "tty3"), logout(10, "tty3"), halt(19)
    hours, said = imported(as_saved(*console, boot(31), window(34), halt(43), day(2)))
    assert hours == [4, 9.1, 24]  # Only the last day's desktop is on record.
    assert "records no logins" in said


@needs_last
def test_windows_within_a_login_change_nothing(imported, as_saved):
    records = boot(7), login(9, "tty7", host=":0"), window(9), window(12), logout(17, "tty7")
    assert imported(as_saved(*records, halt(19))) == ([4, 8, 0], "")


@pytest.mark.parametrize(
    "closing",
    ["wtmp.1 commence {}", "wtmp zaczyna się {}", "wtmp は {} から始まっています", "wtmp 시작: {}"],
)
def test_the_closing_line_may_be_in_any_language(imported, save, closing):
    text = GERMAN[: GERMAN.index("wtmp")] + closing.format("Mon Mar  2 07:00:00 2026") + "\n"
    assert imported(save("last.txt", text + text)) == ([12, 24, 24], "")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GERMAN.replace("Wed Mar", "mer. mars"), "line 1: .*LC_ALL=C last -F"),
        (GERMAN.replace(" Mar ", " Mär "), "line 1: .*LC_ALL=C last -F"),
        (GERMAN.replace(" - Tue Mar  3 17:00:00 2026  (08:00)", ""), "line 3: .*not a whole line"),
        (GERMAN.replace("wtmp", "btmp"), "failed logins"),
    ],
    ids=range(4),
)
def test_what_only_looks_like_it_is_refused(read, text, message):
    with pytest.raises(OwnerFactorError, match=message):
        read(text)
