"""What the startd's slots say about the machine."""

from collections import defaultdict

from ownerfactor.condor.startd import Slot
from ownerfactor.errors import Blind
from ownerfactor.history.sampler_state import Signal
from ownerfactor.levels import Levels
from ownerfactor.sources.source import Reading, Source

# Slots pass through Owner at startup and when a claim ends, with nobody there.
_PASSING_SECONDS = 10
_CLAIMED = {"Busy": "slot_busy", "Retiring": "slot_busy", "Suspended": "slot_suspended"}


class SlotSource(Source):
    name = "startd"
    advice = "if startd-ad is ok, give the sampler's user READ access to the startd"
    signal = "state"
    measures = "slots_seen"

    def read(self) -> Reading:
        if isinstance(slots := self.around.slots, Blind):
            raise slots
        has_owner_policy = self.around.knobs.get("IS_OWNER", "").strip("() ").lower() != "false"
        return Reading(slot_levels(slots), _owner_state(slots, has_owner_policy))


def slot_levels(slots: list[Slot]) -> dict[str, float]:
    cores: dict[str, float] = defaultdict(float)
    for slot in slots:
        column = f"slot_{slot.state.lower()}"
        if column == "slot_claimed":
            column = _CLAIMED.get(slot.activity, column)
        # Shutdown and Delete are a slot's last moments, in which it takes no work either.
        cores[column if column in Levels._fields else "slot_drained"] += slot.cpus
    everything = sum(cores.values())
    return {
        **{column: count / everything for column, count in cores.items()},
        "slots_seen": 1.0,
        "any_owner": float(any(slot.state == "Owner" for slot in slots)),
        "any_suspended": float(any(slot.activity == "Suspended" for slot in slots)),
    }


def _owner_state(slots: list[Slot], has_owner_policy: bool) -> Signal:
    if not has_owner_policy:
        return Signal(None, "IS_OWNER is false, so the startd never reports an owner")
    # A new dynamic slot fails most policies, for lack of idle times.
    if any(_is_owned(slot) for slot in slots if slot.kind != "Dynamic"):
        return Signal(True, "the startd's policy says that the owner is there")
    return Signal(False, "the startd's policy sees no owner")


def _is_owned(slot: Slot) -> bool:
    if slot.owner_now is not None:
        return slot.owner_now
    passing = slot.seconds_in_state is not None and slot.seconds_in_state < _PASSING_SECONDS
    return slot.state == "Owner" and not passing
