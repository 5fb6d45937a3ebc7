"""People's share of the load. The system's own work is load too, but it is nobody's presence."""

import os
import re
from collections.abc import Iterator

from ownerfactor.desktop.sources import cgroups
from ownerfactor.desktop.sources.logind import is_person
from ownerfactor.desktop.sources.process_tree import TICKS, Process, read_process, real_uid
from ownerfactor.desktop.sources.source import SharedLookups

# Where systemd puts a user's file indexer and the like.
_BACKGROUND = "user.slice/user-{0}.slice/user@{0}.service/background.slice"


class People:
    def __init__(self, shared: SharedLookups) -> None:
        self._shared = shared
        self._logins: cgroups.Counters = {}
        self._background: cgroups.Counters = {}
        self._elsewhere: dict[tuple[int, int], float] = {}  # by process id and birth
        self._searched_at = 0.0

    @property
    def have_cgroups(self) -> bool:
        return bool(self._shared.cgroups.read(["user.slice"]))

    def seconds_in_cgroups(self, guests: list[str]) -> float:
        """The CPU that their logins and those guests have used since the last call."""
        groups = self._shared.cgroups
        slices = re.findall(r"user-(\d+)\.slice", " ".join(groups.children("user.slice")))
        users = [uid for uid in map(int, slices) if self._includes(uid)]
        logins = groups.read([*guests, *(f"user.slice/user-{uid}.slice" for uid in users)])
        background = groups.read(map(_BACKGROUND.format, users))
        used = cgroups.seconds_since(self._logins, logins)
        used -= cgroups.seconds_since(self._background, background)
        self._logins, self._background = logins, background
        return used

    def cores_elsewhere(self, since: float, counted: list[str]) -> float:
        """What their processes outside those cgroups use, as from cron. This looks at every one.

        A process that the last sample did not look at is judged by its whole life.
        """
        now = self._shared.machine.now()
        earlier = self._elsewhere if self._searched_at >= since else {}
        cores, self._elsewhere, self._searched_at = 0.0, {}, now.awake
        for process in self._processes(outside=("user.slice/", *counted)):
            key = process.pid, process.born
            used = self._elsewhere[key] = process.own_seconds + process.reaped_seconds
            age = 0 if key in earlier else now.uptime - process.born / TICKS
            cores += (used - earlier.get(key, 0)) / max(age, now.awake - since)
        return cores

    def _processes(self, outside: tuple[str, ...]) -> Iterator[Process]:
        proc = self._shared.machine.proc
        for pid in map(int, filter(str.isdecimal, os.listdir(proc))):
            uid = real_uid(proc, pid)
            if uid is None or not is_person(uid) or pid in self._shared.condor_pids:
                continue
            if not self._shared.cgroups.of_process(pid).startswith(outside):
                yield from filter(None, [read_process(proc, pid)])

    def _includes(self, uid: int) -> bool:
        """Whether that account is a person's. Root too is a person while logged in."""
        logins = self._shared.sessions or ()
        return is_person(uid) or any(login.uid == uid for login in logins)
