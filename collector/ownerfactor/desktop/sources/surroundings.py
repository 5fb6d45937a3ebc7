"""What several sources need to know. However many ask, it is looked up once a sample."""

from collections.abc import Callable, Mapping
from functools import cached_property

from ownerfactor.base.errors import Blind
from ownerfactor.desktop.machine import Machine
from ownerfactor.desktop.sources.cgroups import Cgroups
from ownerfactor.desktop.sources.logind import Session, user_sessions
from ownerfactor.desktop.sources.process_tree import Master
from ownerfactor.desktop.sources.slot_watch import SlotWatch
from ownerfactor.desktop.sources.startd import Slot


class Surroundings:
    def __init__(self, machine: Machine, knobs: Mapping[str, str]) -> None:
        self.machine = machine
        self.knobs = knobs
        address_files = [knobs.get(f"{daemon}_ADDRESS_FILE", "") for daemon in ("MASTER", "STARTD")]
        self.master = Master(machine.proc, address_files)
        self.cgroups = Cgroups(machine, knobs)
        self._watch = SlotWatch(machine, knobs, self.master)

    def look_again(self) -> None:
        for answer in ("slots", "fresh_slots", "sessions", "condor_pids"):
            vars(self).pop(answer, None)

    @cached_property
    def slots(self) -> list[Slot] | Blind:
        return _or_why_not(self._watch.slots)

    @cached_property
    def fresh_slots(self) -> list[Slot] | Blind:
        """What condor_kbdd tells the startd leaves no trace, so only asking shows it."""
        return _or_why_not(self._watch.ask)

    @cached_property
    def sessions(self) -> list[Session] | None:
        """None without logind."""
        return user_sessions(self.machine)

    @cached_property
    def condor_pids(self) -> set[int]:
        """Its daemons and its jobs."""
        groups = (path for path, _ in self.cgroups.of_condor(self.master.pid()))
        return self.cgroups.processes_in(groups) | {p.pid for p in self.master.family()}


def _or_why_not(look: Callable[[], list[Slot]]) -> list[Slot] | Blind:
    try:
        return look()
    except Blind as silence:
        return silence
