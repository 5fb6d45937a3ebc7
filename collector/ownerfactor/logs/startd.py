"""When a startd ran, and what its slots and its policy showed of the owner, from its log."""

from functools import lru_cache
from typing import NamedTuple

from ownerfactor.base.levels import DAY, DOZING, FREE, MINUTE, OFF, OWNER, UNKNOWN, Levels, Span
from ownerfactor.base.timeline import clipped
from ownerfactor.condor.slot_levels import PASSING_SECONDS, slot_levels
from ownerfactor.logs.format import Stretch, extend, grow, known, layer, stacked
from ownerfactor.logs.times import iso

# After a longer sleep, condor_master sees the clock jump and restarts the startd at once.
_MAX_TIME_SKIP = 20 * MINUTE
_AT_ONCE = 30
# A longer silence is more likely a clock being set, or a missing file, than a quiet startd.
_LONGEST_SILENCE = 14 * DAY
_SOON = 2 * MINUTE
_NO_POLICY = (
    "the StartLog never shows the owner, as happens with no owner policy, so it gives no free time"
)
_SUSPEND_ALONE = (
    "the StartLog shows the owner only by suspending jobs, so time with no job running is unknown"
)
_OTHER_POLICY = (
    "the StartLog gives free time only from {} to {}: "
    "outside that the configuration was another, under which the log never shows the owner"
)


class _LoggedSlot(NamedTuple):
    state: str
    activity: str
    is_dynamic: bool
    cpus: float = 0  # those that it has not handed out
    yielding: bool = False  # The policy has suspended its job, and has not let it go on.


class _SlotTotals(NamedTuple):
    """What all the slots together show at one moment."""

    seen: bool
    owned: bool
    yielding: bool
    working: bool
    levels: Levels | None


class Slots:
    """A startd's slots, and the stretches of time in which they showed something of the owner.

    Call `record` before each change, so that the time up to it gets the states that it had.
    """

    def __init__(self) -> None:
        self.spans: list[Span] = []
        self.seen: list[Stretch] = []  # The state of a slot that is not dynamic is known.
        self.owned: list[Stretch] = []  # Such a slot was in the Owner state.
        self.yielding: list[Stretch] = []
        self.working: list[Stretch] = []
        self.begin(0, from_birth=False)

    def begin(self, now: int, from_birth: bool) -> None:
        """Forget the slots. Only a log that shows their birth gives their sizes."""
        self._slots: dict[str, _LoggedSlot] = {}
        self._alike: dict[_LoggedSlot, int] = {}  # how many there are of each
        self._began = self._recorded = now
        self._sizes_known = from_birth

    def record(self, now: int) -> None:
        start, self._recorded = self._recorded, now
        if start < now:
            summary = _summary(frozenset(self._alike.items()))
            self._note(summary, start, now)
            if summary.levels and self._sizes_known:
                extend(self.spans, start, now, summary.levels)

    def allocate(self, name: str, cpus: float) -> None:
        slot = self._slots.get(name) or _LoggedSlot("Owner", "Idle", bool(_parent(name)))
        self._put(name, slot._replace(cpus=cpus))
        self._hand_out(name, cpus - slot.cpus)

    def change(self, name: str, what: str, old: str, new: str) -> None:
        """Note a slot's change of `what`: "state", "activity" or "state and activity"."""
        slot = self._slots.get(name) or self._meet(name, *_both(what, old, "Claimed", "Idle"))
        state, activity = _both(what, new, slot.state, slot.activity)
        if state == "Delete":
            self.delete(name)
            return
        is_held = state in ("Claimed", "Preempting") and activity not in ("Busy", "Idle")
        yielding = slot.yielding and is_held
        self._put(name, slot._replace(state=state, activity=activity, yielding=yielding))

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

    def _meet(self, name: str, state: str, activity: str) -> _LoggedSlot:
        """A slot that the log names for the first time. It has been so since the log began."""
        slot = _LoggedSlot(state, activity, bool(_parent(name)), yielding=activity == "Suspended")
        self._note(_summary(frozenset([(slot, 1)])), self._began, self._recorded)
        self._sizes_known &= slot.is_dynamic
        return slot

    def _note(self, summary: _SlotTotals, start: int, end: int) -> None:
        records = self.seen, self.owned, self.yielding, self.working
        for stretches, holds in zip(records, summary, strict=False):
            if holds:
                grow(stretches, start, end)

    def _hand_out(self, name: str, cpus: float) -> None:
        if (lender := _parent(name)) and (parent := self._slots.get(lender)):
            self._put(lender, parent._replace(cpus=max(0, parent.cpus - cpus)))

    def _put(self, name: str, slot: _LoggedSlot | None) -> None:
        if (before := self._slots.pop(name, None)) and (others := self._alike.pop(before) - 1):
            self._alike[before] = others
        if slot:
            self._slots[name] = slot
            self._alike[slot] = self._alike.get(slot, 0) + 1


@lru_cache(maxsize=4096)
def _parent(name: str) -> str | None:
    """The slot from which a dynamic one was carved: slot1 for slot1_3."""
    parent, _, number = name.rpartition("_")
    return parent if number.isdecimal() and parent[-1:].isdecimal() else None


def _both(what: str, named: str, state: str, activity: str) -> tuple[str, str]:
    if what == "activity":
        return state, named
    state, _, new_activity = named.partition("/")
    return state, new_activity or activity


@lru_cache(maxsize=4096)  # Spans that share their levels also take a tenth of the memory.
def _summary(alike: frozenset[tuple[_LoggedSlot, int]]) -> _SlotTotals:
    slots = [slot._replace(cpus=slot.cpus * number) for slot, number in alike]
    states = {slot.state for slot in slots if not slot.is_dynamic}
    is_sized = any(s.cpus for s in slots) and all(s.cpus for s in slots if s.is_dynamic)
    return _SlotTotals(
        seen=bool(states),
        owned="Owner" in states,
        yielding=any(slot.yielding for slot in slots),
        working=any((slot.state, slot.activity) == ("Claimed", "Busy") for slot in slots),
        levels=UNKNOWN._replace(**slot_levels(slots)) if is_sized else None,
    )


class LoggedStartd:
    """A startd as its log tells of it. Each kind of line has a method; `finish` sums up."""

    def __init__(self, now: int) -> None:
        self.now = now  # It never goes back.
        self.slots = Slots()
        self.slots.begin(now, from_birth=False)
        self.warnings: list[str] = []
        self._running = True
        self._off: list[Stretch] = []
        self._dozing: list[Stretch] = []
        self._doubted: list[Stretch] = []
        self._arrivals: list[int] = []
        self._suspensions: list[int] = []
        self._configured: list[int] = [now]  # when the policy may have changed
        self._knobs = 0
        self._silence: Stretch = (0, 0)  # the last long one
        self._woken: Stretch | None = None  # a silence that ended in a restart
        self._hibernated = 0
        self._set_back_to: int | None = None

    def advance(self, now: int) -> None:
        """Move on to the time of the next line."""
        if now < self.now - MINUTE and self._set_back_to is None:
            self.warnings.append(
                f"the StartLog goes back from {iso(self.now)} to {iso(now)}; "
                "what it says until it has caught up is left out"
            )
            # Either clock may be the wrong one, but a clock that is days behind was not yet set.
            self._set_back_to = now if self.now - now <= DAY else self.now
        if now <= self.now:
            return
        if self._set_back_to is not None:
            self._doubted.append((self._set_back_to, now))
            self._set_back_to = None
        if now - self.now > MINUTE and self.now - self._hibernated <= _SOON:
            self._dozing.append((self.now, now))
            self._hibernated = 0
        if now - self.now > _LONGEST_SILENCE and self._running:
            self._doubted.append((self.now, now))
        if now - self.now > _MAX_TIME_SKIP:
            self._silence = self.now, now
        self.now = now

    def touch(self, now: int) -> None:
        """A running startd touches its log every minute, so the log's date is a sign of life."""
        if self._running:
            self.advance(max(self.now, now))

    def start(self, now: int) -> None:
        """Note a start. If no `exit` came before, the last was killed, and the gap is unknown."""
        if not self._running:
            self._off.append((self.now, now))
            if self._woken and now - self.now <= _AT_ONCE:
                self._doubted.append(self._woken)
        self._begin(now, from_birth=True)

    def lose_track(self, until: int) -> None:
        self._begin(until, from_birth=False)

    def exit(self) -> None:
        self.slots.record(self.now)
        self.slots.begin(self.now, from_birth=False)
        self._running = False

    def terminate(self) -> None:
        self._woken = self._silence if self.now - self._silence[1] <= _SOON else None

    def hibernate(self) -> None:
        self._hibernated = self.now

    def see_owner(self) -> None:
        self._arrivals.append(self.now)

    def see_suspension(self) -> None:
        self._suspensions.append(self.now)

    def reconfigure(self) -> None:
        self._configured.append(self.now)

    def count_knobs(self, knobs: int) -> None:
        """A startd that starts with as many knobs as the last is taken to have its policy."""
        if knobs != self._knobs:
            self.reconfigure()
        self._knobs = knobs

    def finish(self) -> tuple[list[Span], list[Span]]:
        """Presence, and slot states."""
        self.slots.record(self.now)
        dozing, doubted = layer(self._dozing, DOZING), layer(self._doubted, UNKNOWN)
        presence = stacked(dozing, doubted, layer(self._off, OFF), *self._owner_and_free())
        unseen = layer(self._dozing + self._doubted, UNKNOWN)
        return known(presence), known(stacked(unseen, self.slots.spans))

    def _owner_and_free(self) -> list[list[Span]]:
        owned = layer(self.slots.owned, OWNER)
        yielding = layer(self.slots.yielding, OWNER)
        signs = self._arrivals + [span.start for span in owned if span.seconds >= MINUTE]
        watched, suspends = self._same_policy(signs), self._same_policy(self._suspensions)
        if not signs:
            self.warnings.append(_SUSPEND_ALONE if self._suspensions else _NO_POLICY)
        elif watched[0] - self._configured[0] + self.now - watched[1] > MINUTE:
            self.warnings.append(_OTHER_POLICY.format(*map(iso, watched)))
        visits = stacked(list(clipped(owned, *watched)), yielding)
        return [
            [visit for visit in visits if visit.seconds >= PASSING_SECONDS],
            list(clipped(layer(self.slots.seen, FREE), *watched)),
            list(clipped(layer(self.slots.working, FREE), *suspends)),
        ]

    def _same_policy(self, signs: list[int]) -> Stretch:
        """From the last change of configuration before these times to the first after them."""
        if not signs:
            return 0, 0
        first, last = min(signs), max(signs)
        return (
            max(time for time in self._configured if time <= first),
            min((time for time in self._configured if time > last), default=self.now),
        )

    def _begin(self, now: int, from_birth: bool) -> None:
        self.slots.record(self.now)
        self.advance(now)
        self.slots.begin(self.now, from_birth)
        self._running, self._woken = True, None
