"""What every source is, and what it is given.

A new source is a subclass in a file of its own, and a line in SOURCES.
"""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

from ownerfactor.base.errors import Blind
from ownerfactor.base.settings import Setting, whole
from ownerfactor.desktop.machine import Machine
from ownerfactor.desktop.sampler_state import Signal
from ownerfactor.desktop.sources.cgroups import Cgroups
from ownerfactor.desktop.sources.logind import Session, user_sessions
from ownerfactor.desktop.sources.process_tree import Master
from ownerfactor.desktop.sources.slot_watch import SlotWatch
from ownerfactor.desktop.sources.startd import Slot

INPUT_SECONDS = Setting(
    "OWNERFACTOR_INPUT_SECONDS",
    "300",
    whole(1, 86400),
    "The owner is present for this many seconds after the last input.",
)
# Devices are stamped as they appear, so an idle time that reaches back to the boot shows no input.
BOOTING_SECONDS = 90


class SharedLookups:
    """What several sources need to know. However many ask, it is looked up once a sample."""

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
        """The slots from a new query, which alone shows input from condor_kbdd."""
        return _or_why_not(self._watch.ask)

    @cached_property
    def sessions(self) -> list[Session] | None:
        """The logins, or None without logind."""
        return user_sessions(self.machine)

    @cached_property
    def condor_pids(self) -> set[int]:
        """The process ids of HTCondor's daemons and jobs."""
        groups = (path for path, _ in self.cgroups.of_condor(self.master.pid()))
        return self.cgroups.processes_in(groups) | {p.pid for p in self.master.family()}


def _or_why_not(look: Callable[[], list[Slot]]) -> list[Slot] | Blind:
    try:
        return look()
    except Blind as silence:
        return silence


class Reading(NamedTuple):
    levels: Mapping[str, float] = {}  # by column of Levels; those of all sources add up
    vote: Signal | None = None
    dozed: bool = False  # if the machine has slept since the last sample, HTCondor made it


class Source:
    name: ClassVar[str]  # in the log, and among the faults of `status`
    advice: ClassVar[str]  # what doctor says to do when it is blind
    settings: ClassVar[tuple[Setting[Any], ...]] = ()
    signal: ClassVar[str | None] = None  # the one of OWNERFACTOR_SIGNALS that it votes in
    measures: ClassVar[str | None] = None  # its levels count only while this *_seen column does
    essential: ClassVar[bool] = False  # while it is blind, no other source can make time free

    def __init__(self, shared: SharedLookups) -> None:
        self.shared = shared
        self.note = ""  # for doctor and the cron; it outlasts a restart

    @classmethod
    def is_wanted(cls, knobs: Mapping[str, str], signals: frozenset[str]) -> bool:
        return cls.measures is not None or cls.signal in signals

    def open(self) -> None:
        """Called once, before the first sample. `read` is called even if this raises."""

    def read(self) -> Reading:
        """Raises Blind to say why there is no reading."""
        raise NotImplementedError

    def close(self) -> None:
        """Give back whatever `open` or `read` took."""
