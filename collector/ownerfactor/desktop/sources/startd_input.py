"""Input that the startd sees, through its console devices or condor_kbdd."""

import math
from collections.abc import Mapping

from ownerfactor.base.errors import Blind
from ownerfactor.desktop.sampler_state import Signal
from ownerfactor.desktop.sources.source import (
    BOOTING_SECONDS,
    INPUT_SECONDS,
    Reading,
    SharedLookups,
    Source,
)


class StartdInputSource(Source):
    """The startd's idle time. It votes only for presence: on Wayland, kbdd misses all input."""

    name = "startd input"
    advice = "see what the check startd-ad finds"
    settings = (INPUT_SECONDS,)
    signal = "input"

    def read(self) -> Reading:
        within, idle = INPUT_SECONDS.read(self.shared.knobs), startd_idle_time(self.shared)
        if idle is not None and idle < within:
            return Reading(vote=Signal(True, f"the startd saw input in the last {within} s"))
        return Reading()


def startd_idle_time(shared: SharedLookups, fresh: bool = False) -> float | None:
    """The seconds since the startd saw input. None unless it has seen some since the boot."""
    if isinstance(slots := shared.fresh_slots if fresh else shared.slots, Blind):
        return None
    longest = min(_made_up_from(shared.knobs), shared.machine.now().uptime - BOOTING_SECONDS)
    # KeyboardIdle adds terminals, and takes a new one for input. We watch those ourselves.
    has_console = shared.knobs.get("SLOTS_CONNECTED_TO_CONSOLE") != "0"
    times = (slot.console_idle if has_console else slot.keyboard_idle for slot in slots)
    return min((idle for idle in times if idle is not None and idle < longest), default=None)


def _made_up_from(knobs: Mapping[str, str]) -> float:
    """The idle time from which values are invented, as on a slot with no keyboard connected."""
    if any(knobs.get(f"SLOTS_CONNECTED_TO_{device}") != "0" for device in ("KEYBOARD", "CONSOLE")):
        return math.inf
    boost = knobs.get("DISCONNECTED_KEYBOARD_IDLE_BOOST", "1200")
    return int(boost) if boost.isdecimal() else 0
