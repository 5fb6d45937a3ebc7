"""The keyboard and the mouse, as the startd and logind see them."""

import math

from ownerfactor.errors import Blind
from ownerfactor.history.sampler_state import Signal
from ownerfactor.settings import Setting, whole
from ownerfactor.sources.logind import is_in_use
from ownerfactor.sources.source import Reading, Source

INPUT_SECONDS = Setting(
    "OWNERFACTOR_INPUT_SECONDS",
    "300",
    whole(1, 86400),
    "The owner is present for this many seconds after the last input.",
)
# Devices are stamped as they appear, so an idle time that reaches back to the boot shows no input.
BOOTING_SECONDS = 90


class DeskSource(Source):
    name = "input"
    advice = (
        "use a desktop that tells logind when it is idle, or run condor_kbdd and set "
        "SLOTS_CONNECTED_TO_KEYBOARD and SLOTS_CONNECTED_TO_CONSOLE to the number of slots; if "
        "nobody sits at this machine, set OWNERFACTOR_SIGNALS = load state busy"
    )
    settings = (INPUT_SECONDS,)
    signal = "input"

    def read(self) -> Reading:
        within, idle_times = INPUT_SECONDS.read(self.around.knobs), self._startd_idle_times()
        if idle_times and min(idle_times) < within:
            return Reading(vote=Signal(True, f"the startd saw input in the last {within} s"))
        sessions = self.around.sessions
        screens = [is_in_use(session) for session in sessions or [] if session.on_screen]
        if True in screens:
            return Reading(vote=Signal(True, "logind says that a desktop session is in use"))
        if idle_times or (sessions is not None and None not in screens):
            return Reading(vote=Signal(False, f"no input in the last {within} s"))
        lacking = (
            "the desktop does not tell logind when it is idle" if screens else "there is no logind"
        )
        raise Blind(f"{lacking}, and the startd sees no input: only terminals can be watched")

    def _startd_idle_times(self) -> list[float]:
        if isinstance(slots := self.around.slots, Blind):
            return []
        longest = min(self._made_up_from(), self.around.machine.now().uptime - BOOTING_SECONDS)
        times = (idle for slot in slots for idle in (slot.keyboard_idle, slot.console_idle))
        return [idle for idle in times if idle is not None and idle < longest]

    def _made_up_from(self) -> float:
        """A slot that is not connected to the keyboard reports this boost plus the startd's age."""
        knobs = self.around.knobs
        if "0" not in (knobs.get(f"SLOTS_CONNECTED_TO_{d}") for d in ("KEYBOARD", "CONSOLE")):
            return math.inf
        boost = knobs.get("DISCONNECTED_KEYBOARD_IDLE_BOOST", "1200")
        return int(boost) if boost.isdecimal() else 0
