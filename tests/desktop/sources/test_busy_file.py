import os
import threading

import pytest

from ownerfactor.base.errors import Blind
from ownerfactor.desktop.sources import busy_file
from ownerfactor.desktop.sources.busy_file import BusyFile, HostReport

WRITERS = {
    "shell": lambda text: f"{text}\n".encode(),
    "cmd.exe": lambda text: f"{text} \r\n".encode(),
    "cmd.exe, quoted": lambda text: f'"{text}" \r\n'.encode(),
    "PowerShell 5": lambda text: f"{text}\r\n".encode("utf-16"),
    "PowerShell 5, UTF-8": lambda text: f"{text}\r\n".encode("utf-8-sig"),
    "PowerShell 7": lambda text: f"{text}\r\n".encode(),
    "big-endian": lambda text: f"\ufeff{text}".encode("utf-16-be"),
}
MEANINGS = {
    **dict.fromkeys(["1", "True", "YES", "busy"], HostReport(True, None)),
    **dict.fromkeys(["0", "False", "no", "Idle"], HostReport(False, None)),
    **dict.fromkeys(["2.5", "2,5", "2,500"], HostReport(True, 2.5)),
    **dict.fromkeys(["0.25", "0,25", ",25", "2.5E-01"], HostReport(False, 0.25)),
    "12": HostReport(True, 12),
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "busy"


@pytest.fixture
def source(machine, path, monkeypatch):
    monkeypatch.setattr(busy_file, "_SETTLING_SECONDS", 0)
    return BusyFile(machine, str(path), max_age=180, threshold=0.5)


@pytest.fixture
def write(machine, path):
    def write(data, skew=0):
        path.write_bytes(data)
        os.utime(path, (machine.wall + skew, machine.wall + skew))

    return write


@pytest.mark.parametrize("writer", WRITERS)
def test_every_writer_and_spelling_means_the_same(source, write, writer):
    for text, host in MEANINGS.items():
        write(WRITERS[writer](text))
        assert source.read() == host


@pytest.mark.parametrize(
    "data", [b"maybe", b"-1", b"nan", b"inf", b"1e999", b"1,234.5", b"0\n1\n", b"0" * 300, b"\xb2"]
)
def test_anything_else_is_unknown_and_is_never_repeated(source, write, data):
    write(b"0")
    source.read()
    write(data)
    with pytest.raises(Blind) as reason:
        source.read()
    assert data.decode("latin-1") not in str(reason.value)


@pytest.mark.parametrize("make", [lambda path: None, os.mkdir, os.mkfifo])
def test_what_is_not_a_file_is_unknown(source, path, make):
    make(path)
    with pytest.raises(Blind):
        source.read()


@pytest.mark.parametrize(("old", "new"), [("busy", "idle"), ("idle", "true"), ("no", "yes")])
def test_a_half_written_file_never_flips_the_state(source, write, old, new):
    write(old.encode())
    before = source.read()
    whole = WRITERS["PowerShell 5"](new)
    for length in range(2 * len(new) + 1):
        write(whole[:length])
        assert source.read() == before


def test_the_first_digit_of_a_number_is_not_taken_for_a_word(source, write, monkeypatch):
    write(b"0.9")
    source.read()
    write(b"0")
    monkeypatch.setattr(busy_file.time, "sleep", lambda _: write(b"0.8"))
    assert source.read().busy


def test_a_file_left_empty_goes_stale(machine, source, write):
    write(b"0")
    source.read()
    machine.run(181)
    write(b"")
    with pytest.raises(Blind, match="not been rewritten"):
        source.read()


@pytest.mark.parametrize("skew", [-7200, 0, 7200])
def test_freshness_goes_by_rewrites_whatever_the_hosts_clock_says(machine, source, write, skew):
    write(b"0", skew)
    if skew:
        with pytest.raises(Blind, match="not been rewritten"):
            source.read()
    for _ in range(5):
        machine.run(60)
        write(b"0", skew)
        assert source.read() == HostReport(False, None)
    machine.run(181)
    with pytest.raises(Blind, match="not been rewritten"):
        source.read()


def test_a_hung_folder_is_unknown_and_ties_up_one_thread(source, write, monkeypatch):
    release, opened = threading.Event(), []
    monkeypatch.setattr(busy_file, "_TIMEOUT", 0.05)
    monkeypatch.setattr(source, "_open", lambda: opened.append(1) or release.wait())
    for _ in range(3):
        with pytest.raises(Blind, match="does not answer"):
            source.read()
    release.set()
    assert len(opened) == 1
