"""Owner load: the machine's CPU use in cores, less HTCondor's and our own."""

import os
from typing import NamedTuple

import psutil

from ownerfactor.errors import Blind
from ownerfactor.machine import Machine
from ownerfactor.sources import cgroups, process_tree
from ownerfactor.sources.config import Config
from ownerfactor.sources.process_tree import Process


class Load(NamedTuple):
    owner: float
    condor: float
    cores: int
    method: str  # how HTCondor's share was told apart


class _Meters(NamedTuple):
    time: float
    cores: int
    busy: float
    own: float
    groups: cgroups.Counters
    family: list[Process]
    own_is_in_groups: bool


class LoadSource:
    def __init__(self, machine: Machine, config: Config) -> None:
        self._machine = machine
        self._address_files = (config.master_address_file, config.startd_address_file)
        self._cgroups = cgroups.Cgroups(machine, config.base_cgroup, config.docker)
        self._master: Process | None = None
        self._searched_for: object = None
        self._last: _Meters | None = None

    def read(self) -> Load:
        """The mean since the last call."""
        before, self._last = self._last, None
        after = self._last = self._read_meters()
        if before is None or after.time <= before.time:
            raise Blind("load needs two readings")
        elapsed, own = after.time - before.time, after.own - before.own
        condor = cgroups.seconds_between(before.groups, after.groups)
        condor += process_tree.seconds_between(before.family, after.family)
        condor -= own if after.own_is_in_groups else 0
        owner = after.busy - before.busy - condor - own
        if owner < -0.2 * (elapsed + 1) - 0.1 * condor:  # more than counting in ticks explains
            raise Blind("HTCondor's CPU time exceeds the machine's")
        method = "process tree" if after.family else "cgroup" if after.groups else ""
        return Load(max(owner, 0) / elapsed, max(condor, 0) / elapsed, after.cores, method)

    def job_users(self) -> set[int | None]:
        """The users that HTCondor's processes run as, root and condor included."""
        proc = self._machine.proc
        family = process_tree.family(proc, self._master.pid) if self._master else ()
        return {process_tree.real_uid(proc, process.pid) for process in family}

    def _read_meters(self) -> _Meters:
        proc = self._machine.proc
        self._follow_master()
        service = self._cgroups.service_of(self._master.pid) if self._master else None
        docker_jobs = self._cgroups.of_docker_jobs()
        groups = self._cgroups.of_service(service or cgroups.USUAL_SERVICE)
        family: list[Process] = []
        if not groups:
            if process_tree.hides_other_users(proc) and any(self._address_stamps()):
                raise Blind("/proc hides other users' processes, and HTCondor has no cgroup")
            family = list(process_tree.family(proc, self._master.pid)) if self._master else []
        psutil.PROCFS_PATH = str(proc)
        cpus = psutil.cpu_times(percpu=True)
        # Steal and iowait are nobody's work here, and guest time is already in user and nice.
        busy = sum(cpu.user + cpu.nice + cpu.system + cpu.irq + cpu.softirq for cpu in cpus)
        return _Meters(
            time=self._machine.now().awake,
            cores=len(cpus),
            busy=busy,
            own=sum(os.times()[:4]),
            groups=groups | docker_jobs,
            family=family,
            own_is_in_groups=bool(groups and self._cgroups.service_of(os.getpid())),
        )

    def _follow_master(self) -> None:
        """Search all processes only when the master is gone and a daemon has started since."""
        proc = self._machine.proc
        now = self._master and process_tree.read_process(proc, self._master.pid)
        if now and self._master and now.born == self._master.born:
            return
        self._master = None
        circumstances = self._address_stamps(), process_tree.hides_other_users(proc)
        if circumstances != self._searched_for:
            self._master, self._searched_for = process_tree.find_master(proc), circumstances

    def _address_stamps(self) -> list[int]:
        return [
            os.stat(path).st_mtime_ns if os.path.exists(path) else 0 for path in self._address_files
        ]
