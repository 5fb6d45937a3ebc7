"""What several sources need to know. However many ask, it is looked up once a sample."""

from collections.abc import Mapping
from functools import cached_property

from ownerfactor.condor.startd import Slot, Startd
from ownerfactor.errors import Blind
from ownerfactor.machine import Machine
from ownerfactor.sources.cgroups import Cgroups
from ownerfactor.sources.logind import Session, user_sessions
from ownerfactor.sources.process_tree import Master


class Surroundings:
    def __init__(self, machine: Machine, knobs: Mapping[str, str]) -> None:
        self.machine = machine
        self.knobs = knobs
        address_files = [knobs.get(f"{daemon}_ADDRESS_FILE", "") for daemon in ("MASTER", "STARTD")]
        self.master = Master(machine.proc, address_files)
        self.cgroups = Cgroups(machine, knobs.get("BASE_CGROUP", "").strip("/"))
        self._startd = Startd(address_files[1])

    def look_again(self) -> None:
        for answer in ("slots", "sessions", "condor_pids"):
            vars(self).pop(answer, None)

    @cached_property
    def slots(self) -> list[Slot] | Blind:
        try:
            return self._startd.slots()
        except Blind as silence:
            return silence

    @cached_property
    def sessions(self) -> list[Session] | None:
        """None without logind."""
        return user_sessions(self.machine)

    @cached_property
    def condor_pids(self) -> set[int]:
        """Its daemons and its jobs."""
        groups = (path for path, _ in self.cgroups.of_condor(self.master.pid()))
        return self.cgroups.processes_in(groups) | {p.pid for p in self.master.family()}
