"""What the startd's slots say about the machine."""

from ownerfactor.base.errors import Blind
from ownerfactor.condor.slot_levels import PASSING_SECONDS, slot_levels
from ownerfactor.desktop.sampler_state import Signal
from ownerfactor.desktop.sources.source import Reading, Source
from ownerfactor.desktop.sources.startd import Slot, has_owner_policy


class SlotSource(Source):
    name = "startd"
    advice = "if startd-ad is ok, give the sampler's user READ access to the startd"
    signal = "state"
    measures = "slots_seen"

    def read(self) -> Reading:
        if isinstance(slots := self.shared.slots, Blind):
            raise slots
        return Reading(slot_levels(slots), _owner_state(slots, has_owner_policy(self.shared.knobs)))


def _owner_state(slots: list[Slot], has_policy: bool) -> Signal:
    if not has_policy:
        return Signal(None, "IS_OWNER is false, so the startd never reports an owner")
    # A new dynamic slot fails most policies, for lack of idle times.
    if any(_is_owned(slot) for slot in slots if slot.kind != "Dynamic"):
        return Signal(True, "the startd's policy says that the owner is there")
    return Signal(False, "the startd's policy sees no owner")


def _is_owned(slot: Slot) -> bool:
    if slot.owner_now is not None:
        return slot.owner_now
    passing = slot.seconds_in_state is not None and slot.seconds_in_state < PASSING_SECONDS
    return slot.state == "Owner" and not passing
