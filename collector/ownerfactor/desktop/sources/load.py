"""Owner load: the machine's CPU use in cores, less HTCondor's and our own."""

import os
from typing import NamedTuple

import psutil

from ownerfactor.base.errors import Blind
from ownerfactor.base.settings import Setting, number
from ownerfactor.desktop.sampler_state import Signal
from ownerfactor.desktop.sources import cgroups, process_tree
from ownerfactor.desktop.sources.guests import Guests
from ownerfactor.desktop.sources.people import People
from ownerfactor.desktop.sources.process_tree import Process
from ownerfactor.desktop.sources.source import Reading, Source

LOAD_THRESHOLD = Setting(
    "OWNERFACTOR_LOAD_THRESHOLD",
    "0.5",
    number(0, 4096),
    "The owner is present while people's programs use more than this many cores.",
)


class _Meters(NamedTuple):
    time: float
    cores: int
    busy: float
    niced: float
    people: float  # since the last reading, in their cgroups
    guests: list[str]
    own: float
    groups: cgroups.Counters
    family: list[Process]
    own_is_in_groups: bool


class LoadSource(Source):
    """Load by whose it is. The note says how HTCondor's is found: "cgroup" or "process tree"."""

    name = "load"
    advice = "run HTCondor as the systemd service condor.service, with cgroup v2"
    settings = (LOAD_THRESHOLD,)
    signal = "load"
    measures = "load_seen"

    def open(self) -> None:
        self._guests, self._people = Guests(self.shared), People(self.shared)
        self._last: _Meters | None = None
        self._last = self._read_meters()

    def read(self) -> Reading:
        """The mean since the last call."""
        before, self._last = self._last, None
        after = self._last = self._read_meters()
        if before is None or after.time <= before.time:
            raise Blind("load needs two readings")
        if after.cores != before.cores:
            raise Blind("cores went offline, or came back")
        elapsed, own = after.time - before.time, after.own - before.own
        condor = cgroups.seconds_between(before.groups, after.groups)
        condor += process_tree.seconds_between(before.family, after.family)
        condor -= own if after.own_is_in_groups else 0
        owner = after.busy - before.busy - condor - own
        if owner < -0.2 * (elapsed + 1) - 0.1 * condor:  # more than counting in ticks explains
            raise Blind("HTCondor's CPU time exceeds the machine's")
        self.note = "process tree" if after.family else "cgroup" if after.groups else ""
        owner, condor = (min(max(used, 0) / elapsed, after.cores) for used in (owner, condor))
        levels = {"owner_load": owner, "condor_load": condor, "cores": after.cores}
        return Reading({"load_seen": 1.0, **levels}, self._vote(owner, before, after))

    def _vote(self, owner: float, before: _Meters, after: _Meters) -> Signal:
        threshold, elapsed = LOAD_THRESHOLD.read(self.shared.knobs), after.time - before.time
        apart = f", with HTCondor's told apart by its {self.note}" if self.note else ""
        if owner <= threshold:
            return Signal(False, f"owner load is at most {threshold:g} cores{apart}")
        people = after.people / elapsed
        if people <= threshold:
            people += self._people.cores_elsewhere(before.time, after.guests)
        if not self._people.have_cgroups:  # Then only niced work is taken for the system's.
            people = max(people, owner - (after.niced - before.niced) / elapsed)
        whose = "owner load" if people > threshold else "only the system's own load"
        return Signal(people > threshold, f"{whose} is over {threshold:g} cores{apart}")

    def _read_meters(self) -> _Meters:
        proc, master = self.shared.machine.proc, self.shared.master
        guests = self._guests.groups()
        groups = self.shared.cgroups.of_condor(master.pid())
        if not groups and process_tree.hides_other_users(proc) and any(master.address_stamps()):
            raise Blind("/proc hides other users' processes, and HTCondor has no cgroup")
        family = [] if groups else master.family()
        psutil.PROCFS_PATH = str(proc)
        cpu = psutil.cpu_times()
        return _Meters(
            time=self.shared.machine.now().awake,
            cores=len(psutil.cpu_times(percpu=True)),
            # Steal and iowait are nobody's work here, and guest time is already in user and nice.
            busy=cpu.user + cpu.nice + cpu.system + cpu.irq + cpu.softirq,
            niced=cpu.nice,
            people=self._people.seconds_in_cgroups(guests.others),
            guests=guests.jobs + guests.others,
            own=sum(os.times()[:4]),
            groups=groups | self.shared.cgroups.read(guests.jobs),
            family=family,
            own_is_in_groups=bool(groups and self.shared.cgroups.service_of(os.getpid())),
        )
