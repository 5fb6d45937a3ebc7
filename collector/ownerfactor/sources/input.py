"""Recent input, from the startd's idle times, from terminals, and from logind."""

import os
from collections.abc import Callable
from contextlib import suppress

from ownerfactor.errors import Blind
from ownerfactor.history.sampler_state import Signal
from ownerfactor.machine import Machine
from ownerfactor.sources.logind import Session, is_in_use, user_sessions
from ownerfactor.sources.process_tree import uid_of

# Devices are stamped as they appear, so an idle time that reaches back to the boot shows no input.
_BOOTING_SECONDS = 90


def desk_input(machine: Machine, within: int, startd_idle: list[float]) -> Signal:
    """The keyboard and the mouse."""
    since_boot = machine.now().uptime - _BOOTING_SECONDS
    idle_times = [idle for idle in startd_idle if idle < since_boot]
    if idle_times and min(idle_times) < within:
        return Signal(True, f"the startd saw input in the last {within} s")
    sessions = user_sessions(machine)
    screens = [is_in_use(session) for session in sessions or [] if session.on_screen]
    if True in screens:
        return Signal(True, "logind says that a desktop session is in use")
    if idle_times or (sessions is not None and None not in screens):
        return Signal(False, f"no input in the last {within} s")
    lacking = (
        "the desktop does not tell logind when it is idle" if screens else "there is no logind"
    )
    raise Blind(f"{lacking}, and the startd sees no input: only terminals can be watched")


def terminal_input(
    machine: Machine, within: int, job_users: Callable[[], set[int | None]]
) -> Signal | None:
    """A terminal can show that someone is there, but not that nobody is."""
    now = machine.now()
    earliest = now.wall - min(within, now.uptime - _BOOTING_SECONDS)
    typists = _terminal_users(machine, earliest, now.wall + 10)
    if typists and _includes_a_person(typists, user_sessions(machine) or [], job_users):
        return Signal(True, f"a terminal had input in the last {within} s")
    return None


def _terminal_users(machine: Machine, start: float, end: float) -> set[int]:
    """A terminal's access time moves on input, and not on output."""
    users = set()
    for folder, prefix in ((machine.dev / "pts", ""), (machine.dev, "tty")):
        for name in os.listdir(folder) if folder.is_dir() else ():
            if name.startswith(prefix) and name[len(prefix) :].isdecimal():
                with suppress(FileNotFoundError):
                    status = os.stat(f"{folder}/{name}")
                    if start < status.st_atime < end:
                        users.add(status.st_uid)
    return users


def _includes_a_person(
    typists: set[int], sessions: list[Session], job_users: Callable[[], set[int | None]]
) -> bool:
    """Jobs open terminals too, as a user who runs a job here and is not logged in."""
    if typists & {0, *(session.uid for session in sessions)}:
        return True
    return bool(typists - job_users() - {uid_of("condor"), uid_of("nobody")})
