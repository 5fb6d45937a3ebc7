"""Real desktop sessions, as `setup execute` leaves them. KDE runs only with TEST_KDE=1."""

import os

import pytest

from tests.daemons.steps import recorded, sampler_state, set_up, wait_for_recording
from tests.sandbox import Pool, Sandbox, desktops, stays, wait_for
from tests.sandbox.desktops import Desktop

# Two knobs differ from a user's: the five minutes' wait is shorter, and the load of the host that
# runs the tests does not vote. mpv keeps an X11 screen awake by a nudge every 10 s.
WINDOW = 14
KNOBS = f"OWNERFACTOR_INPUT_SECONDS = {WINDOW}\nOWNERFACTOR_SIGNALS = input"
KINDS = ["sway", "xfce", "gnome", *(["kde"] if os.environ.get("TEST_KDE") else [])]

FORGER = """
import socket, time
for _ in range(600):
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as line:
        line.connect("/var/spool/ownerfactor/desk")
        print("connected", flush=True)
        try:
            while line.recv(9):
                line.send(b"99999")
        except OSError:
            pass
    time.sleep(0.2)
"""
FLOOD = """
import contextlib, os, socket, time
for _ in range(60_000):
    time.sleep(0.005)
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as line, contextlib.suppress(OSError):
        line.connect("/var/spool/ownerfactor/desk")
        line.send(os.urandom(5000))
"""


@pytest.fixture
def machine(kind):
    with Sandbox(booted=True, packages=desktops.PACKAGES[kind]) as box:
        desktops.prepare(box, kind)
        pool = Pool(box)
        pool.configure(KNOBS)
        yield pool
        print(box.attempt("sh", "-c", "tail -n 30 /home/*/desktop.log /tmp/*.log").stdout)
        print(sampler_state(box))


def only(box, column, seconds=3):
    """From now on, or soon, the time is recorded as that and nothing else."""
    wait_for_recording(box, column)
    before = recorded(box)
    wait_for_recording(box, column, seconds)
    after = recorded(box)
    grown = [name for name in ("free", "owner", "unknown") if after[name] > before[name] + 0.01]
    assert grown == [column]


def doctor_says(box):
    lines = box.attempt("ownerfactor", "doctor").stdout.splitlines()
    (line,) = (line for line in lines if line.split()[1] == "input")
    return " ".join(line.split())


def cron_status(box):
    ad = box.run("ownerfactor-cron", user="condor")
    return ad.partition("OwnerFactorStatus = ")[2]


@pytest.mark.parametrize("kind", KINDS)
def test_a_day_at_the_desk(machine, kind):
    box = machine.box
    set_up(machine)
    only(box, "free")
    assert doctor_says(box).startswith("warn input not tried")

    desktop = Desktop(box, kind)
    typist = desktop.start_typing()
    only(box, "owner", WINDOW + 8)
    box.run("kill", typist)
    only(box, "free")

    video = desktop.start_video()
    typist = desktop.start_typing()
    wait_for_recording(box, "owner")
    box.run("kill", typist)
    only(box, "owner", WINDOW + 8)
    box.run("kill", video)

    desktop.lock()
    only(box, "free")
    desktop.unlock()
    typist = desktop.start_typing()
    only(box, "owner")
    box.run("kill", typist)

    (helper,) = desktop.helpers()
    print(box.run("grep", "VmHWM", f"/proc/{helper}/status"))
    desktop.log_out()
    wait_for(lambda: not desktop.helpers(), "the helper to end")
    only(box, "free")
    assert doctor_says(box).startswith("ok input")


@pytest.mark.parametrize("kind", KINDS)
def test_a_desktop_that_is_open_at_the_install_and_then_loses_its_helper(machine, kind):
    box = machine.box
    desktop = Desktop(box, kind)
    set_up(machine)
    set_up(machine)
    wait_for(lambda: len(desktop.helpers()) == 1, "one helper to remain")
    wait_for(lambda: sampler_state(box)["notes"].get("input") == "seen", "it to answer")

    box.run("kill", "-KILL", *desktop.helpers())
    only(box, "unknown")
    assert cron_status(box).startswith(
        '"error"\nOwnerFactorReason = "an open desktop cannot be seen'
    )
    assert doctor_says(box).startswith("FAIL input")

    set_up(machine)  # as doctor advises
    wait_for(lambda: doctor_says(box).startswith("ok"), "the desk to be seen again")
    box.run("ownerfactor", "setup", "execute", "--remove")
    wait_for(lambda: not desktop.helpers(), "the helper to end")
    assert not box.attempt("grep", "-rl", "ownerfactor", "/etc/xdg", "/etc/sway").stdout


@pytest.mark.parametrize("kind", KINDS)
def test_of_two_users_either_is_an_owner(machine, kind):
    box = machine.box
    set_up(machine)
    here, remote = Desktop(box, kind), Desktop(box, kind, user="bob", place=())
    for desktop in (remote, here):
        only(box, "free")
        typist = desktop.start_typing()
        only(box, "owner")
        box.run("kill", typist)
    box.run("kill", *remote.helpers())
    only(box, "unknown")


@pytest.mark.parametrize("kind", ["gnome"])
def test_a_wake_from_sleep_is_no_visit_though_mutter_takes_it_for_input(machine, kind):
    box = machine.box
    set_up(machine)
    desktop = Desktop(box, kind)
    desktop.run("gsettings", "set", "org.gnome.desktop.screensaver", "lock-enabled", "false")
    typist = desktop.start_typing()
    wait_for_recording(box, "owner")
    box.run("kill", typist)
    only(box, "free")

    visited = recorded(box)["owner"]
    for _ in range(2):
        wait_for(lambda: mutters_idle_seconds(desktop) > 8, "Mutter to count idle time")
        desktops.sleep_and_wake(box)
        wait_for(lambda: mutters_idle_seconds(desktop) < 8, "Mutter to start again from 0")
        wait_for_recording(box, "free", 4)
    assert recorded(box)["owner"] == pytest.approx(visited, abs=0.01)

    desktop.start_typing()
    only(box, "owner")


@pytest.mark.parametrize("kind", ["gnome"])
def test_an_owner_stays_present_while_a_busy_desktop_answers_late(machine, kind):
    box = machine.box
    set_up(machine)
    Desktop(box, kind).start_typing()
    wait_for(lambda: sampler_state(box)["notes"].get("input") == "seen", "the helper to answer")
    wait_for_recording(box, "owner", WINDOW)
    before = recorded(box)
    box.shell("shell=$(pgrep -x gnome-shell); kill -STOP $shell; sleep 4; kill -CONT $shell")
    wait_for_recording(box, "owner", 4)
    assert recorded(box)["unknown"] == pytest.approx(before["unknown"], abs=0.01)


def mutters_idle_seconds(desktop):
    monitor = "org.gnome.Mutter.IdleMonitor"
    call = monitor, "/org/gnome/Mutter/IdleMonitor/Core", monitor, "GetIdletime"
    return int(desktop.run("busctl", "--user", "call", *call).split()[1]) / 1000


@pytest.mark.parametrize("kind", ["sway"])
def test_no_other_user_and_no_job_can_make_the_machine_look_free(machine, kind):
    box = machine.box
    set_up(machine)
    machine.start()
    box.run("useradd", "bob")
    box.write("/srv/forger.py", FORGER)
    floods = [box.spawn("nice", "python3", "-c", FLOOD, user=user) for user in ("bob", "alice")]
    desktop = Desktop(box, kind)
    typist = desktop.start_typing()
    only(box, "owner")
    box.run("kill", *floods, *desktop.helpers())

    box.spawn("python3", "/srv/forger.py", user="bob")
    machine.submit("output = forged", "stream_output = true", script="python3 /srv/forger.py")
    wait_for(lambda: box.attempt("cat", "/home/alice/forged").stdout, "alice's job to connect")
    assert box.run("pgrep", "-u", "alice", "-f", "forger.py")
    only(box, "unknown", 6)
    box.run("kill", typist)


@pytest.mark.parametrize("kind", ["sway", "xfce"])
def test_a_desktop_started_from_a_text_login_is_seen_or_unknown(machine, kind):
    box = machine.box
    set_up(machine)
    desktop = Desktop(box, kind, session_type="tty")
    desktop.start_typing()
    only(box, "owner")
    box.run("kill", *desktop.helpers())
    only(box, "unknown")


@pytest.mark.parametrize("kind", ["sway"])
def test_doctor_remembers_an_unseen_session_after_the_logout_and_a_restart(machine, kind):
    box = machine.box
    set_up(machine)
    box.run("rm", "/etc/sway/config.d/ownerfactor-session.conf")
    desktop = Desktop(box, kind)
    only(box, "unknown")
    desktop.log_out()
    box.run("systemctl", "restart", "ownerfactor")
    only(box, "free")
    stays(lambda: doctor_says(box).startswith("FAIL input"), "doctor fails", 2)
    assert "the last desktop session could not be seen" in cron_status(box)
