"""CPU counters in the cgroup v2 hierarchy. Unlike a process tree, they include orphans."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress

from ownerfactor.base.errors import Blind
from ownerfactor.base.files import read_system_file
from ownerfactor.desktop.machine import Machine

USUAL_SERVICE = "system.slice/condor.service"

Counters = dict[tuple[str, int], float]  # a cgroup's path and inode -> CPU seconds so far


class Cgroups:
    def __init__(self, machine: Machine, knobs: Mapping[str, str]) -> None:
        self._proc = machine.proc
        hybrid = machine.cgroups / "unified"
        self._root = hybrid if hybrid.exists() else machine.cgroups
        # Depending on its version, HTCondor puts jobs inside its service's cgroup or in these.
        base = knobs.get("BASE_CGROUP", "").strip("/")
        self._job_groups = [
            f"{parent}{base}{suffix}"
            for parent in ("", "system.slice/")
            for suffix in ("", ".slice")
            if base
        ]
        self._has_daemon_groups = knobs.get("CGROUP_ALL_DAEMONS", "").lower() == "true"

    def of_process(self, pid: int) -> str:
        with suppress(OSError):
            memberships = os.fsdecode(read_system_file(f"{self._proc}/{pid}/cgroup"))
            return memberships.rpartition("0::/")[2].strip()
        return ""

    def service_of(self, pid: int) -> str | None:
        """The cgroup of HTCondor's service, if the process is in it. Others may hold the owner."""
        parent, service, _ = self.of_process(pid).partition(".service")
        return parent + service if service and "condor" in parent.rpartition("/")[2] else None

    def of_condor(self, master: int | None) -> Counters:
        """The counters of HTCondor's daemons and jobs. Empty if its service has no cgroup."""
        counters = self.read([(master and self.service_of(master)) or USUAL_SERVICE])
        siblings = self.children("system.slice") if self._has_daemon_groups else []
        daemons = [path for path in siblings if "_for_" in path]  # as in STARTD_for__etc_condor
        return counters | self.read(self._job_groups + daemons) if counters else {}

    def children(self, parent: str) -> list[str]:
        with suppress(FileNotFoundError), os.scandir(f"{self._root}/{parent}") as entries:
            return [f"{parent}/{entry.name}" for entry in entries if entry.is_dir()]
        return []

    def processes_in(self, groups: Iterable[str]) -> set[int]:
        """The process ids in those cgroups, readable even where /proc hides other users."""
        pids: set[int] = set()
        for group in groups:
            for folder, _, _ in os.walk(self._root / group):
                with suppress(OSError), open(f"{folder}/cgroup.procs", "rb") as file:
                    pids.update(map(int, file))
        return pids

    def read(self, groups: Iterable[str]) -> Counters:
        counters = {}
        for path in groups:
            folder = f"{self._root}/{path}"
            with suppress(FileNotFoundError):
                usage = read_system_file(f"{folder}/cpu.stat").partition(b"usage_usec")[2]
                counters[path, os.stat(folder).st_ino] = int(usage.split()[0]) / 1e6
        return counters


def seconds_since(before: Counters, after: Counters) -> float:
    """The CPU used between two readings, by the cgroups that are still there."""
    return sum(used - before.get(group, 0) for group, used in after.items())


def seconds_between(before: Counters, after: Counters) -> float:
    """The CPU used between two readings, by all the cgroups. Raises Blind if one has gone."""
    if before.keys() - after.keys():
        raise Blind("one of HTCondor's cgroups went away with its last seconds uncounted")
    return seconds_since(before, after)
