"""A startd's slots, followed through its log."""

from functools import lru_cache
from typing import NamedTuple

from ownerfactor.condor.slot_levels import slot_levels
from ownerfactor.importers.spans import Stretch, extend, grow
from ownerfactor.levels import UNKNOWN, Levels, Span


class _Slot(NamedTuple):
    state: str
    activity: str
    is_dynamic: bool
    cpus: float = 0  # those that it has not handed out
    yielding: bool = False  # The policy has suspended its job, and has not let it go on.


class _Machine(NamedTuple):
    seen: bool
    owned: bool
    yielding: bool
    working: bool
    levels: Levels | None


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
        self._alike: dict[_Slot, int] = {}  # how many there are of each
        self._began = self._recorded = now
        self._sizes_known = from_birth

    def record(self, now: int) -> None:
        start, self._recorded = self._recorded, now
        if start < now:
            machine = _machine(frozenset(self._alike.items()))
            self._note(machine, start, now)
            if machine.levels and self._sizes_known:
                extend(self.spans, start, now, machine.levels)

    def allocate(self, name: str, cpus: float) -> None:
        slot = self._slots.get(name) or _Slot("Owner", "Idle", bool(_parent(name)))
        self._put(name, slot._replace(cpus=cpus))
        self._hand_out(name, cpus - slot.cpus)

    def change(self, name: str, what: str, old: str, new: str) -> None:
        """`what` is "state", "activity" or "state and activity", as the log has it."""
        slot = self._slots.get(name) or self._meet(name, *_both(what, old, "Claimed", "Idle"))
        state, activity = _both(what, new, slot.state, slot.activity)
        if state == "Delete":
            self.delete(name)
            return
        is_held = state in ("Claimed", "Preempting") and activity not in ("Busy", "Idle")
        self._put(
            name, _Slot(state, activity, slot.is_dynamic, slot.cpus, slot.yielding and is_held)
        )

    def delete(self, name: str) -> None:
        if slot := self._slots.get(name):
            self._put(name, None)
            self._hand_out(name, -slot.cpus)

    def holds_only_files(self, name: str) -> bool:
        """A data slot, such as data1_3, keeps jobs' common files and hands its cores to a job."""
        return name.startswith("data") and _parent(name) not in (None, *self._slots)

    def suspend(self, name: str) -> None:
        slot = self._slots.get(name) or self._meet(name, "Claimed", "Busy")
        self._put(name, slot._replace(yielding=True))

    def _meet(self, name: str, state: str, activity: str) -> _Slot:
        """A slot that the log has not named so far has been as it is since the log began."""
        slot = _Slot(state, activity, bool(_parent(name)), yielding=activity == "Suspended")
        self._note(_machine(frozenset([(slot, 1)])), self._began, self._recorded)
        self._sizes_known &= slot.is_dynamic
        return slot

    def _note(self, machine: _Machine, start: int, end: int) -> None:
        records = self.seen, self.owned, self.yielding, self.working
        for stretches, holds in zip(records, machine, strict=False):
            if holds:
                grow(stretches, start, end)

    def _hand_out(self, name: str, cpus: float) -> None:
        if (lender := _parent(name)) and (parent := self._slots.get(lender)):
            self._put(lender, parent._replace(cpus=max(0, parent.cpus - cpus)))

    def _put(self, name: str, slot: _Slot | None) -> None:
        if (before := self._slots.pop(name, None)) and (others := self._alike.pop(before) - 1):
            self._alike[before] = others
        if slot:
            self._slots[name] = slot
            self._alike[slot] = self._alike.get(slot, 0) + 1


@lru_cache(maxsize=4096)
def _parent(name: str) -> str | None:
    """slot1 of slot1_3."""
    parent, _, number = name.rpartition("_")
    return parent if number.isdecimal() and parent[-1:].isdecimal() else None


def _both(what: str, named: str, state: str, activity: str) -> tuple[str, str]:
    if what == "activity":
        return state, named
    state, _, new_activity = named.partition("/")
    return state, new_activity or activity


@lru_cache(maxsize=4096)  # Spans that share their levels also take a tenth of the memory.
def _machine(alike: frozenset[tuple[_Slot, int]]) -> _Machine:
    slots = [slot._replace(cpus=slot.cpus * number) for slot, number in alike]
    states = {slot.state for slot in slots if not slot.is_dynamic}
    is_sized = any(s.cpus for s in slots) and all(s.cpus for s in slots if s.is_dynamic)
    return _Machine(
        seen=bool(states),
        owned="Owner" in states,
        yielding=any(slot.yielding for slot in slots),
        working=any((slot.state, slot.activity) == ("Claimed", "Busy") for slot in slots),
        levels=UNKNOWN._replace(**slot_levels(slots)) if is_sized else None,
    )
