"""Synthetic wtmp records, read by the system's real `last`. Times are in hours."""

import gzip
import os
import shutil
import struct
import subprocess
from datetime import timezone
from zoneinfo import ZoneInfo

import pytest

from ownerfactor.base.errors import OwnerFactorError
from ownerfactor.base.levels import HOUR
from ownerfactor.logs import read_files

T = 1_700_006_400  # 2023-11-15 00:00 UTC

needs_last = pytest.mark.skipif(
    not os.environ.get("CI") and not shutil.which("utmpdump"), reason="needs util-linux's last"
)


def record(kind, hour, line, user="", host=""):
    names = line.encode(), b"~~" if line == "~" else b"", user.encode(), host.encode()
    return struct.pack("<hxxi32s4s32s256s8xi40x", kind, 0, *names, T + int(hour * HOUR))


def boot(hour):
    return record(2, hour, "~", "reboot", "6.1.0-13-amd64")


def halt(hour):
    return record(1, hour, "~", "shutdown", "6.1.0-13-amd64")


def login(hour, line="tty2", user="alice", host=""):
    return record(7, hour, line, user, host)


def logout(hour, line="tty2"):
    return record(8, hour, line)


WEEK = [
    *(boot(8), login(8.5, "tty1", "gdm"), login(9), login(10, "pts/0", "bob", "far.example")),
    *(logout(12), logout(13, "pts/0"), login(14), halt(18)),
    *(boot(32), login(33), logout(35), login(36), login(37, "tty3"), logout(38, "tty3")),
    *(boot(56), login(57), logout(90), login(91), logout(92), halt(93), boot(94)),
]
MEANING = [
    *((8, 9, "free"), (9, 13, "owner"), (13, 14, "free"), (14, 18, "owner"), (18, 32, "off")),
    # A crash, at some time after 38.
    *((32, 33, "free"), (33, 35, "owner"), (35, 36, "free"), (37, 38, "owner")),
    # A login of 33 hours.
    *((56, 57, "free"), (90, 91, "free"), (91, 92, "owner"), (92, 93, "free"), (93, 94, "off")),
]

TEXT = """\
reboot   system boot  6.1.0-13-amd64   Thu Nov 16 08:00:00 2023   still running
alice    tty2         tty2             Wed Nov 15 14:00:00 2023 - down                      (04:00)
alice    :0           :0               Wed Nov 15 09:00:00 2023 - Wed Nov 15 12:00:00 2023  (03:00)
reboot   system boot  6.1.0-13-amd64   Wed Nov 15 08:00:00 2023 - Wed Nov 15 18:00:00 2023  (10:00)

wtmp begins Wed Nov 15 08:00:00 2023
"""


@needs_last
def test_a_wtmp_file_gives_visits_free_time_and_downtime_but_no_name(read, told):
    reading = read(b"".join(WEEK), ZoneInfo("Asia/Tokyo"))
    assert told(reading, T, HOUR) == MEANING
    assert "a login of over 24 hours" in reading.warnings[0]
    assert "alice" not in repr(reading)


@needs_last
@pytest.mark.parametrize("options", ["-F", "-Fx", "-Fwa", "-Fi", "-FR", "--time-format=iso"])
def test_the_text_of_last_means_the_same(read, save, told, options):
    command = ["last", options, "-f", save("wtmp", b"".join(WEEK))]
    text = subprocess.check_output(command, env=os.environ | {"TZ": "Europe/Berlin"})
    assert told(read(text, ZoneInfo("Europe/Berlin")), T, HOUR) == MEANING


@needs_last
def test_a_login_may_begin_in_one_rotated_file_and_end_in_the_next(save, told):
    save("wtmp.2.gz", gzip.compress(b"".join(WEEK[:4])))
    save("wtmp.1", b"".join(WEEK[4:]))
    (reading,) = read_files([save("wtmp", b"")], None)
    assert told(reading, T, HOUR) == MEANING


@needs_last
def test_with_no_local_login_there_is_no_free_time(read, told):
    remote = login(9, "pts/0", host="far.example"), login(9.5, "pts/1"), logout(10, "pts/1")
    reading = read(b"".join([boot(8), *remote, logout(11, "pts/0"), halt(18), boot(20)]))
    assert told(reading, T, HOUR) == [(9, 11, "owner"), (18, 20, "off")]
    assert "no login at the machine itself" in reading.warnings[0]


@needs_last
def test_before_the_first_boot_or_local_login_someone_may_be_logged_in(read, told):
    remote = login(1, "pts/0", host="far.example"), logout(2, "pts/0")
    reading = read(b"".join([*remote, login(9), logout(10), halt(11)]))
    assert told(reading, T, HOUR) == [(1, 2, "owner"), (9, 10, "owner"), (10, 11, "free")]


@pytest.mark.parametrize(
    "content",
    [
        TEXT,
        TEXT.replace("\n", "\r\n").encode("utf-16"),
        f"root@pc17:~# last -F\n{TEXT}",
        "\n\n".join(reversed(TEXT.splitlines())),
        TEXT.replace("  ", "\t"),
        TEXT + TEXT,
        TEXT.replace("reboot", "\x1b[01;31m\x1b[Kreboot\x1b[m\x1b[K"),
        TEXT.replace("down                      (04:00)", "crash"),  # as wtmpdb has it
    ],
    ids=range(8),
)
def test_the_text_means_the_same_however_it_was_saved(read, told, content):
    expected = [(8, 9, "free"), (9, 12, "owner"), (12, 14, "free"), (14, 18, "owner")]
    assert told(read(content), T, HOUR) == [*expected, (18, 32, "off")]


@pytest.mark.parametrize("place", ["{session}{text}", "{text}{session}"])
def test_a_session_with_no_terminal_is_neither_free_nor_a_visit(read, told, place):
    session = f"alice{' ' * 34}Wed Nov 15 12:30:00 2023 - Wed Nov 15 13:00:00 2023  (00:30)\n"
    reading = read(place.format(session=session, text=TEXT))
    assert told(reading, T, HOUR)[2:4] == [(12, 12.5, "free"), (13, 14, "free")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("alice    tty2         tty2             Wed Nov 15 09:00 - 12:00  (03:00)", "last -F"),
        (TEXT.replace("12:00:00 2023  (03:00)", "12:0"), "line 3: this is not a whole line"),
        (TEXT.replace("still running", "- Thu No"), "line 1: this is not a whole line"),
        (TEXT.replace("Nov 16", "Nov 31"), "line 1: .* is not a real time"),
        (TEXT.replace("2023", "2093"), "in the future"),
        (b"".join(WEEK)[:-7], "damaged wtmp"),
    ],
    ids=range(6),
)
def test_a_record_that_cannot_be_read_says_why(read, content, message):
    with pytest.raises(OwnerFactorError, match=message):
        read(content)


def test_with_no_program_for_a_binary_file_it_asks_for_the_text(save, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(OwnerFactorError, match="last is not installed; run `last -F` on its"):
        list(read_files([save("wtmp", b"".join(WEEK))], timezone.utc))
