"""A startd's slots, followed through its log."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from ownerfactor.condor.slot_levels import slot_levels
from ownerfactor.importers.spans import Stretch, extend, grow
from ownerfactor.levels import UNKNOWN, Levels, Span


@dataclass(slots=True)
class _Slot:
    state: str
    activity: str
    parent: str  # of a dynamic slot
    cpus: float = 0  # not known
    yielding: bool = False  # The policy has suspended its job, and has not let it go on.


class _Cores(NamedTuple):
    state: str
    activity: str
    cpus: float


class Slots:
    """Call `record` before each change, so that the time up to it gets the states that it had."""

    def __init__(self) -> None:
        self.spans: list[Span] = []
        self.seen: list[Stretch] = []  # The state of a slot that is not dynamic is known.
        self.owned: list[Stretch] = []  # Such a slot was in the Owner state.
        self.yielding: list[Stretch] = []
        self.working: list[Stretch] = []
        self.begin(0, from_birth=False)

    def begin(self, now: int, from_birth: bool) -> None:
        """Forget the slots. Only a log that shows their birth gives their sizes."""
        self._slots: dict[str, _Slot] = {}
        self._began = self._recorded = now
        self._sizes_known = from_birth

    def record(self, now: int) -> None:
        start, self._recorded = self._recorded, now
        if start == now or not (slots := self._slots.values()):
            return
        if states := {slot.state for slot in slots if not slot.parent}:
            grow(self.seen, start, now)
        if "Owner" in states:
            grow(self.owned, start, now)
        if any(slot.yielding for slot in slots):
            grow(self.yielding, start, now)
        if any(slot.state == "Claimed" and slot.activity == "Busy" for slot in slots):
            grow(self.working, start, now)
        if self._sizes_known and all(slot.cpus for slot in slots):
            extend(self.spans, start, now, _levels(self._cores()))

    def allocate(self, name: str, cpus: float) -> None:
        self._slots.setdefault(name, _Slot("Owner", "Idle", _parent(name))).cpus = cpus

    def change(self, name: str, what: str, old: str, new: str) -> None:
        """`what` is "state", "activity" or "state and activity", as the log has it."""
        slot = self._slots.get(name) or self._meet(name, *_both(what, old, "Claimed", "Idle"))
        slot.state, slot.activity = _both(what, new, slot.state, slot.activity)
        if slot.state not in ("Claimed", "Preempting") or slot.activity in ("Busy", "Idle"):
            slot.yielding = False
        if slot.state == "Delete":
            del self._slots[name]

    def suspend(self, name: str) -> None:
        (self._slots.get(name) or self._meet(name, "Claimed", "Busy")).yielding = True

    def resume(self, name: str) -> None:
        (self._slots.get(name) or self._meet(name, "Claimed", "Suspended")).yielding = False

    def _meet(self, name: str, state: str, activity: str) -> _Slot:
        """A slot that the log has not named so far has been as it is since the log began."""
        slot = self._slots[name] = _Slot(state, activity, _parent(name))
        so_far = self._began, self._recorded
        if not slot.parent:
            self.seen.append(so_far)
        if state == "Owner" and not slot.parent:
            self.owned.append(so_far)
        elif activity == "Suspended":
            slot.yielding = True
            self.yielding.append(so_far)
        elif activity == "Busy":
            self.working.append(so_far)
        return slot

    def _cores(self) -> tuple[_Cores, ...]:
        cores: dict[tuple[str, str], float] = {}
        for slot in self._slots.values():
            key = slot.state, slot.activity
            cores[key] = cores.get(key, 0) + slot.cpus
            if parent := self._slots.get(slot.parent):
                key = parent.state, parent.activity
                cores[key] = cores.get(key, 0) - slot.cpus
        return tuple(_Cores(*key, max(0, cpus)) for key, cpus in cores.items())


def _parent(name: str) -> str:
    """slot1 of slot1_3."""
    parent, _, number = name.rpartition("_")
    return parent if number.isdecimal() and parent[-1:].isdecimal() else ""


def _both(what: str, named: str, state: str, activity: str) -> tuple[str, str]:
    if what == "activity":
        return state, named
    state, _, new_activity = named.partition("/")
    return state, new_activity or activity


@lru_cache(maxsize=4096)  # Spans that share their levels take a tenth of the memory.
def _levels(cores: tuple[_Cores, ...]) -> Levels:
    return UNKNOWN._replace(**slot_levels(cores))
