"""Typing in a terminal, here or over SSH. It can show that someone is there, not that nobody is."""

import os
from contextlib import suppress

from ownerfactor.desktop.machine import Machine
from ownerfactor.desktop.sampler_state import Signal
from ownerfactor.desktop.sources.logind import uid_of
from ownerfactor.desktop.sources.source import BOOTING_SECONDS, INPUT_SECONDS, Reading, Source


class TerminalSource(Source):
    name = "terminals"
    advice = "let the sampler list /dev and /dev/pts"
    settings = (INPUT_SECONDS,)
    signal = "input"

    def read(self) -> Reading:
        machine, within = self.shared.machine, INPUT_SECONDS.read(self.shared.knobs)
        now = machine.now()
        earliest = now.wall - min(within, now.uptime - BOOTING_SECONDS)
        typists = _terminal_users(machine, earliest, now.wall + 10)
        if typists and self._includes_a_person(typists):
            return Reading(vote=Signal(True, f"a terminal had input in the last {within} s"))
        return Reading()

    def _includes_a_person(self, typists: set[int]) -> bool:
        """Whether one of them is a person. Jobs open terminals too, but do not log in."""
        if typists & {0, *(session.uid for session in self.shared.sessions or ())}:
            return True
        return bool(typists - self.shared.master.users() - {uid_of("condor"), uid_of("nobody")})


def _terminal_users(machine: Machine, start: float, end: float) -> set[int]:
    """Who typed in that time. A terminal's access time moves on input, and not on output."""
    users = set()
    for folder, prefix in ((f"{machine.dev}/pts", ""), (str(machine.dev), "tty")):
        for name in os.listdir(folder) if os.path.isdir(folder) else ():
            if name.startswith(prefix) and name[len(prefix) :].isdecimal():
                with suppress(FileNotFoundError):
                    status = os.stat(f"{folder}/{name}")
                    # A new terminal's access time is that of its making.
                    is_new = abs(status.st_atime - status.st_ctime) < 1
                    if start < status.st_atime < end and not is_new:
                        users.add(status.st_uid)
    return users
