"""Who may ask the sampler, and what becomes of a bad request."""

import os
import pwd
import random
import shutil
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from select import select

import pytest

from ownerfactor.base.errors import OwnerFactorError
from ownerfactor.base.levels import HOUR, MINUTE, OWNER, Span
from ownerfactor.cli import main
from ownerfactor.desktop.history.store import merge_history
from ownerfactor.desktop.owner.choices import CHOICES_DIR, Choices
from ownerfactor.desktop.owner.mine import ask
from ownerfactor.desktop.owner.owners import OWNERS_FILE, admit
from ownerfactor.desktop.owner.requests import Refusal, Request, read_answer
from ownerfactor.desktop.session.protocol import SOCKET_DIR
from ownerfactor.desktop.sources.helpers import Peer

NOBODY = pwd.getpwnam("nobody")
STRANGER = Peer(os.getpid(), NOBODY.pw_uid)


def connect(machine):
    line = socket.socket(socket.AF_UNIX)
    line.connect(f"{machine.root}{SOCKET_DIR}/mine")
    return line


def test_a_bad_request_is_refused_and_sampling_goes_on(machine, sampler, listener):
    rng = random.Random(1)
    noise = [rng.randbytes(rng.randrange(1, 32)) for _ in range(10)]
    unknown = [b"pause\n", b"pause -1\n", b"pause 1e9\n", b"erase 1\n", b"erase\nerase\n", *noise]
    for request, reason in {
        **dict.fromkeys(unknown, "no such request"),
        b"pause " + b"9" * 50_000: "at most 32 bytes",
        b"": "no request came",
    }.items():
        with connect(machine) as line:
            line.sendall(request)
            listener.answer()
            with pytest.raises(Refusal, match=reason):
                read_answer(line.recv(999))
    connect(machine).close()
    listener.answer()
    machine.record(sampler, 5)
    assert sampler.choices() == Choices() and machine.seconds() == (5 * MINUTE, 0, 0)


def test_a_request_waits_for_a_sampler_that_is_restarting(machine, sampler, listener):
    listener.close()
    with ThreadPoolExecutor() as client:
        answer = client.submit(ask, Request("opt-out"), Path(f"{machine.root}{SOCKET_DIR}"))
        time.sleep(0.5)
        assert select(listener.descriptors(), [], [], 30)[0]
        listener.answer()
    assert answer.result() and sampler.choices().opted_out


@pytest.mark.parametrize("folder", [SOCKET_DIR, "/never/set/up"])
def test_a_request_that_no_sampler_takes_says_that_nothing_was_done(machine, monkeypatch, folder):
    monkeypatch.setattr("ownerfactor.desktop.owner.mine._RESTART_SECONDS", 0.3)
    with pytest.raises(OwnerFactorError, match="not running, so nothing was done"):
        ask(Request("opt-out"), Path(f"{machine.root}{folder}"))


def test_a_choice_that_cannot_be_saved_is_not_confirmed(machine, mine):
    shutil.rmtree(f"{machine.root}{CHOICES_DIR}")
    with pytest.raises(Refusal, match="ownerfactor-choices"):
        mine("opt-out")


def test_show_lists_each_visit_and_gives_every_row(machine, mine, monkeypatch):
    monkeypatch.setenv("TZ", "UTC")
    start = int(os.stat(machine.root).st_mtime) // (24 * HOUR) * 24 * HOUR - 15 * HOUR
    merge_history(machine.state_dir, [Span(start, start + 90 * MINUTE, OWNER)])
    assert ": 09:00 to 10:30" in mine("show")
    assert len(mine("show-csv").splitlines()) > 1


@pytest.mark.parametrize(
    "names", [b"nobody", b"\xef\xbb\xbf# owners\r\ngone\r\n nobody \r\n", b"@gone\n@nogroup\n"]
)
def test_an_owner_is_named_as_a_user_or_by_a_group(machine, names):
    with pytest.raises(Refusal, match="not named as an owner"):
        admit(STRANGER, machine, {})
    (machine.root / OWNERS_FILE.relative_to("/")).write_bytes(names)
    assert admit(STRANGER, machine, {}) is True


@pytest.mark.parametrize(
    "elsewhere", [{}, {"SEAT": "seat0", "ACTIVE": 0}, {"SEAT": "seat0", "REMOTE": 1}]
)
def test_only_the_session_in_front_sits_at_the_screen(machine, elsewhere):
    machine.log_in(STRANGER.uid, **elsewhere)
    with pytest.raises(Refusal):
        admit(STRANGER, machine, {})
    machine.log_in(STRANGER.uid, SEAT="seat0")
    assert admit(STRANGER, machine, {}) is False


@pytest.mark.parametrize(
    ("typed", "seconds"),
    [("3h", 3 * HOUR), ("3 Hours", 3 * HOUR), ("1h 30min", 5400), ("1.5h", 5400), ("off", 0)],
)
def test_a_length_is_read_as_people_type_it(monkeypatch, typed, seconds):
    asked = []
    monkeypatch.setattr("ownerfactor.desktop.owner.mine.ask", asked.append)
    assert main(["mine", "keep-free", *typed.split()]) == 0
    assert asked == [Request("keep-free", seconds)]


@pytest.mark.parametrize(
    ("typed", "complaint"),
    [
        ("pause", "say for how long"),
        ("pause 3", "with a unit"),
        ("pause 9y", "to 2y"),
        ("keep-free soon", "with a unit"),
        ("erase 2d --yes", "takes no length"),
        ("opt-out --csv f", "only with show"),
    ],
)
def test_a_mistyped_command_asks_for_nothing(monkeypatch, capsys, typed, complaint):
    monkeypatch.setattr("ownerfactor.desktop.owner.mine.ask", pytest.fail)
    assert main(["mine", *typed.split()]) == 1
    assert complaint in capsys.readouterr().err
