"""Owner load: the machine's CPU use in cores, less HTCondor's and our own."""

import os
from typing import NamedTuple

import psutil

from ownerfactor.errors import Blind
from ownerfactor.history.sampler_state import Signal
from ownerfactor.settings import Setting, number
from ownerfactor.sources import cgroups, process_tree
from ownerfactor.sources.process_tree import Process
from ownerfactor.sources.source import Reading, Source

LOAD_THRESHOLD = Setting(
    "OWNERFACTOR_LOAD_THRESHOLD",
    "0.5",
    number(0, 4096),
    "The owner is present while using more than this many cores.",
)


class _Meters(NamedTuple):
    time: float
    cores: int
    busy: float
    own: float
    groups: cgroups.Counters
    family: list[Process]
    own_is_in_groups: bool


class LoadSource(Source):
    """Its note says how HTCondor's share was told apart: "cgroup" or "process tree"."""

    name = "load"
    advice = "run HTCondor as the systemd service condor.service, with cgroup v2"
    settings = (LOAD_THRESHOLD,)
    signal = "load"
    measures = "load_seen"

    def open(self) -> None:
        knobs = self.around.knobs
        base_cgroup, docker = knobs.get("BASE_CGROUP", "").strip("/"), knobs.get("DOCKER", "")
        self._cgroups = cgroups.Cgroups(self.around.machine, base_cgroup, docker)
        self._last: _Meters | None = None
        self._last = self._read_meters()

    def read(self) -> Reading:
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
        self.note = "process tree" if after.family else "cgroup" if after.groups else ""
        owner, condor = max(owner, 0) / elapsed, max(condor, 0) / elapsed
        levels = {"owner_load": owner, "condor_load": condor, "cores": after.cores}
        return Reading({"load_seen": 1.0, **levels}, self._vote(owner))

    def _vote(self, owner: float) -> Signal:
        threshold = LOAD_THRESHOLD.read(self.around.knobs)
        apart = f", with HTCondor's told apart by its {self.note}" if self.note else ""
        side = "over" if owner > threshold else "at most"
        return Signal(owner > threshold, f"owner load is {side} {threshold:g} cores{apart}")

    def _read_meters(self) -> _Meters:
        proc, master = self.around.machine.proc, self.around.master
        service = self._cgroups.service_of(pid) if (pid := master.pid()) else None
        docker_jobs = self._cgroups.of_docker_jobs()
        groups = self._cgroups.of_service(service or cgroups.USUAL_SERVICE)
        if not groups and process_tree.hides_other_users(proc) and any(master.address_stamps()):
            raise Blind("/proc hides other users' processes, and HTCondor has no cgroup")
        family = [] if groups else master.family()
        psutil.PROCFS_PATH = str(proc)
        cpus = psutil.cpu_times(percpu=True)
        # Steal and iowait are nobody's work here, and guest time is already in user and nice.
        busy = sum(cpu.user + cpu.nice + cpu.system + cpu.irq + cpu.softirq for cpu in cpus)
        return _Meters(
            time=self.around.machine.now().awake,
            cores=len(cpus),
            busy=busy,
            own=sum(os.times()[:4]),
            groups=groups | docker_jobs,
            family=family,
            own_is_in_groups=bool(groups and self._cgroups.service_of(os.getpid())),
        )
