"""Desktops on a synthetic logind, with stand-in helpers on the real socket.

tests/daemons/test_desktops.py uses real desktops.
"""

import os
import socket
import threading
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from ownerfactor.base.levels import DAY, HOUR
from ownerfactor.desktop import sampler_state
from ownerfactor.desktop.ad.assess import assess
from ownerfactor.desktop.machine import Machine
from ownerfactor.desktop.sampler.observer import Observer
from ownerfactor.desktop.session.display import Idleness
from ownerfactor.desktop.sources import desk, helpers
from ownerfactor.desktop.sources.screens import open_screens
from ownerfactor.desktop.sources.startd import Slot, SlotQuery

ME, OTHER = os.getuid(), os.getuid() + 4321


class Desks:
    def __init__(self, machine, stack):
        self.machine, self._stack, self.startd_idle = machine, stack, None
        self.observer = Observer(machine, {})
        stack.callback(self.observer.close)

    def slots(self):
        return [Slot("Static", "Unclaimed", "Idle", 1, 60, self.startd_idle, self.startd_idle)]

    def connect(self):
        line = self._stack.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET))
        line.connect(str(self.machine.root / "s/desk"))
        return line

    def helper(self, answer):
        def keep_answering():
            with suppress(OSError):
                while line.recv(1):
                    line.send(answer)

        line = self.connect()
        threading.Thread(target=keep_answering, daemon=True).start()
        return line

    def sample(self, seconds=300):
        """By default, once earlier input has ceased to count."""
        self.machine.run(seconds)
        self.seen = self.observer.observe()
        (presence,) = (
            name for name in ("free", "owner", "unknown") if getattr(self.seen.levels, name)
        )
        return presence

    @property
    def visible(self):
        return sampler_state.is_visible(self.seen.faults, self.seen.notes)


@pytest.fixture
def desks(machine, monkeypatch, fake_tool):
    monkeypatch.setattr(desk, "SOCKET_DIR", "/s")  # A socket's path must be short.
    (machine.root / "s").mkdir()
    machine.start_logind()
    fake_tool("loginctl", "echo IdleHint=no; echo IdleSinceHintMonotonic=0; echo LockedHint=no")
    with ExitStack() as stack:
        desks = Desks(machine, stack)
        monkeypatch.setattr(SlotQuery, "slots", lambda _: desks.slots())
        yield desks


@pytest.mark.parametrize(
    ("answer", "presence"), [(b"0", "owner"), (b"299", "owner"), (b"300", "free")]
)
@pytest.mark.parametrize("role", ["user", "user-early", "user-light", "user-early-light"])
def test_a_desktop_is_unknown_until_its_helper_answers(desks, role, answer, presence):
    assert (desks.sample(), desks.visible) == ("free", None)
    desks.machine.log_in(ME, CLASS=role)
    assert (desks.sample(), desks.visible) == ("unknown", False)
    desks.helper(answer)
    assert (desks.sample(), desks.visible) == (presence, True)


def test_a_login_is_input_though_its_helper_is_slow_to_start(desks):
    desks.machine.log_in(ME)
    assert (desks.sample(1), desks.visible) == ("owner", None)
    assert (desks.sample(58), desks.visible) == ("owner", None)
    assert (desks.sample(2), desks.visible) == ("unknown", False)


@pytest.mark.parametrize(
    ("seconds", "presence", "visible"), [(199, "owner", True), (201, "unknown", False)]
)
def test_the_last_input_still_counts_when_the_helper_falls_silent(
    desks, seconds, presence, visible
):
    desks.machine.log_in(ME)
    line = desks.helper(b"100")
    desks.sample()
    line.shutdown(socket.SHUT_RDWR)
    assert (desks.sample(seconds), desks.visible) == (presence, visible)


@pytest.mark.parametrize(
    "fields", [{"CLASS": "greeter"}, {"ACTIVE": 0}, {"STATE": "closing"}, {"TYPE": "tty"}]
)
def test_with_nobody_at_a_screen_the_time_is_free(desks, fields):
    desks.machine.log_in(ME, **fields)
    assert (desks.sample(), desks.visible) == ("free", None)


@pytest.mark.parametrize("answer", [b"-1", b"1e9", b"9" * 10, b"\xff", b"400 ", b"4" * 9000])
def test_garbage_is_no_answer(desks, answer):
    desks.machine.log_in(ME)
    desks.helper(answer)
    assert desks.sample() == "unknown"


def test_a_frozen_helpers_late_answer_does_not_count(desks, monkeypatch):
    monkeypatch.setattr(helpers, "PATIENCE_SECONDS", 0.05)
    desks.machine.log_in(ME)
    line = desks.connect()
    assert desks.sample() == "unknown"
    line.send(b"5000")
    assert desks.sample() == "unknown"


def test_a_helper_speaks_only_for_its_own_user_and_for_one_desktop(desks):
    desks.helper(b"5000")
    desks.machine.log_in(ME)
    assert desks.sample() == "free"
    for uid in (ME, OTHER):
        session = desks.machine.log_in(uid)
        assert desks.sample() == "unknown"
        session.unlink()


def test_an_idle_answer_never_outweighs_one_of_use(desks):
    desks.machine.log_in(ME)
    for answer in (b"5000", b"0", b"5000"):
        desks.helper(answer)
    assert desks.sample() == "owner"


def test_a_job_of_the_desktops_own_user_is_not_believed(desks):
    desks.machine.cgroup("system.slice/condor.service", 0)
    (desks.machine.cgroups / "system.slice/condor.service/cgroup.procs").write_text(
        f"{os.getpid()}\n"
    )
    desks.machine.log_in(ME)
    desks.helper(b"5000")
    assert desks.sample() == "unknown"


def test_a_flood_keeps_few_connections_and_displaces_no_helper(desks, monkeypatch):
    monkeypatch.setattr(helpers, "PATIENCE_SECONDS", 1)
    desks.machine.log_in(ME)
    desks.helper(b"0")
    flood = [desks.connect() for _ in range(100)]
    assert desks.sample() == "owner"
    assert sum(line.recv(1) == b"?" for line in flood) == 7


def test_a_second_sampler_leaves_the_socket_to_the_first(desks):
    desks.machine.log_in(ME, MONOTONIC=0)
    second = Observer(desks.machine, {})
    desks.helper(b"0")
    assert "another sampler" in second.observe().faults["input"]
    assert desks.sample() == "owner"


@pytest.mark.parametrize(
    ("idle", "changed_ago", "locked", "presence"),
    [
        ("no", 3 * HOUR, "no", "owner"),
        ("no", 5 * HOUR, "no", "unknown"),  # GNOME with blanking off, after one lock
        ("yes", 5 * HOUR, "no", "free"),
        ("no", 60, "yes", "free"),
    ],
)
def test_with_no_helper_loginds_hints_stand_in(
    desks, fake_tool, idle, changed_ago, locked, presence
):
    desks.machine.log_in(ME)
    changed = round(1e6 * (desks.machine.awake + DAY - changed_ago))
    hints = f"IdleHint={idle} IdleSinceHintMonotonic={changed} LockedHint={locked}"
    fake_tool("loginctl", f"printf '%s\\n' {hints}")
    assert desks.sample(DAY) == presence


@pytest.mark.parametrize(
    ("kind", "idle", "presence"),
    [
        ("x11", 400, "free"),
        ("x11", 700, "unknown"),
        ("wayland", 400, "unknown"),
        ("wayland", 5, "owner"),
    ],
)
def test_the_startd_shows_absence_only_on_x11_after_it_saw_that_session(
    desks, kind, idle, presence
):
    desks.machine.log_in(ME, TYPE=kind)
    desks.startd_idle = idle
    assert desks.sample(600) == presence


@pytest.mark.parametrize(("samples_without", "visible"), [(1, True), (2, False)])
def test_a_helper_that_ends_just_before_its_session_is_no_fault(desks, samples_without, visible):
    session = desks.machine.log_in(ME)
    line = desks.helper(b"0")
    desks.sample()
    line.shutdown(socket.SHUT_RDWR)
    assert {desks.sample() for _ in range(samples_without)} == {"unknown"}
    session.unlink()
    assert (desks.sample(), desks.visible) == ("free", visible)


@pytest.mark.parametrize(
    ("uid", "server", "presence"),
    [
        (1000, "Xtigervnc", "unknown"),
        (1000, "Xvfb", "free"),
        (1000, None, "free"),
        (0, "Xorg", "free"),
    ],
)
def test_an_x_server_that_logind_does_not_know(desks, as_root, uid, server, presence):
    machine = desks.machine
    for folder in (machine.root / "tmp/.X11-unix", machine.proc / "net"):
        folder.mkdir(parents=True)
    (machine.root / "tmp/.X11-unix/X1").touch()
    os.chown(machine.root / "tmp/.X11-unix/X1", uid, -1)
    os.utime(machine.root / "tmp/.X11-unix/X1", (machine.wall, machine.wall))
    (machine.root / "tmp/.X1-lock").write_text("        77\n")
    if server:
        machine.process(77, server, uid=uid)
        (machine.proc / "net/unix").write_text("0: 2 0 00010000 0001 01 5 /tmp/.X11-unix/X1\n")
    assert desks.sample() == presence


@pytest.mark.parametrize("mode", [0o700, 0o744], ids=oct)
def test_a_closed_folder_of_x_sockets_is_passed_over(as_root, tmp_path, monkeypatch, mode):
    sockets = tmp_path / "tmp/.X11-unix"
    sockets.mkdir(parents=True)
    (sockets / "X1").touch()
    sockets.chmod(mode)
    tmp_path.chmod(0o755)
    monkeypatch.chdir(tmp_path)  # Its parents are closed to other users.
    os.seteuid(OTHER)
    try:
        assert open_screens(Machine(Path()), []) == []
    finally:
        os.seteuid(ME)


@pytest.mark.parametrize(("since_input", "idle"), [(3 * HOUR, 0), (3 * DAY, 3 * DAY)])
def test_an_inhibitor_counts_as_presence_for_four_hours(since_input, idle):
    assert Idleness(since_input, since_use=0).seconds == idle


def test_a_blind_machine_advertises_why_and_no_forecast(machine, fake_tool, monkeypatch):
    monkeypatch.setattr("time.time", lambda: machine.wall)
    fake_tool("loginctl", "echo IdleHint=no")
    machine.start_logind()
    sampler = machine.sampler(OWNERFACTOR_SIGNALS="input load")
    machine.record(sampler, 90)
    assert "OwnerFreeChance" in assess(machine.state_dir)
    machine.log_in(ME, MONOTONIC=0)
    machine.record(sampler, 2)
    ad = assess(machine.state_dir)
    assert (ad["OwnerFactorStatus"], "OwnerFreeChance" in ad) == ("error", False)
    assert "an open desktop cannot be seen" in ad["OwnerFactorReason"]
    assert machine.seconds() == (90 * 60, 0, 0)
