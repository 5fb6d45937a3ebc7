"""How a machine's cores are shared out among its slots, in the history and in their ads."""

from collections import defaultdict
from collections.abc import Collection
from typing import Protocol

from ownerfactor.base.levels import Levels

# Slots pass through Owner at startup and when a claim ends, with nobody there.
PASSING_SECONDS = 10
_CLAIMED = {"Busy": "slot_busy", "Retiring": "slot_busy", "Suspended": "slot_suspended"}


def cores_before(total: str = "MY.TotalSlotCpus", free: str = "MY.Cpus") -> str:
    """An expression for how many of the machine's cores come before a slot's free ones.

    Cores are counted through slot 1, then slot 2 and so on. A policy that lends only some of the
    cores lends the first.
    """
    return f"(MY.SlotID * {total} - {free})"


class SlotState(Protocol):
    @property
    def state(self) -> str: ...
    @property
    def activity(self) -> str: ...
    @property
    def cpus(self) -> float:
        """Of a partitionable slot, those that it has not handed out."""


def slot_levels(slots: Collection[SlotState]) -> dict[str, float]:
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
