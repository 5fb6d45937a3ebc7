"""The startd's slots. It is asked only when its log cannot tell, since asking costs the most."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress

from ownerfactor.condor.log_tail import LogTail
from ownerfactor.condor.owner_policy import goes_by_input_and_load, has_owner_policy
from ownerfactor.condor.slot_changes import slots_after
from ownerfactor.condor.startd import Slot, Startd
from ownerfactor.levels import HOUR
from ownerfactor.machine import Machine
from ownerfactor.sources.process_tree import Master, Process, read_process

_LONGEST_UNCHECKED = HOUR


class SlotWatch:
    def __init__(self, machine: Machine, knobs: Mapping[str, str], master: Master) -> None:
        self._machine, self._master = machine, master
        self._startd = Startd(knobs.get("STARTD_ADDRESS_FILE", ""))
        self._log = LogTail(knobs.get("STARTD_LOG", ""))
        consoles = re.findall(r"[^\s,]+", knobs.get("CONSOLE_DEVICES", ""))
        self._consoles = [machine.dev / device.removeprefix("/dev/") for device in consoles]
        self._may_wait = _log_tells_enough(knobs)
        self._slots: list[Slot] = []
        self._daemons: list[Process] = []
        self._stamps: list[int] = []
        self._asked_at = 0.0

    def slots(self) -> list[Slot]:
        """Raises Blind."""
        age = self._machine.now().uptime - self._asked_at
        if logged := self._log.new_text():
            self._slots = slots_after(self._slots, logged.decode(errors="replace")) or []
        if (
            logged is None
            or age > _LONGEST_UNCHECKED
            or not (self._may_wait and self._slots and all(map(_is_settled, self._slots)))
            or self._stamps != self._read_stamps()
            or not self._daemons_run()
        ):
            return self.ask()
        return [slot.later(age) for slot in self._slots]

    def ask(self) -> list[Slot]:
        self._slots, self._stamps = [], self._read_stamps()
        self._daemons = [p for p in self._master.family() if p.name == "condor_startd"]
        self._slots, self._asked_at = self._startd.slots(), self._machine.now().uptime
        return self._slots

    def _read_stamps(self) -> list[int]:
        """These move when the startd restarts, and on input at one of its console devices."""
        stamps = self._master.address_stamps()
        for device in self._consoles:
            with suppress(OSError):
                stamps.append(os.stat(device).st_atime_ns)
        return stamps

    def _daemons_run(self) -> bool:
        """A startd that is killed or stopped logs nothing."""
        pairs = [(was, read_process(self._machine.proc, was.pid)) for was in self._daemons]
        return bool(pairs) and all(now and now.born == was.born and now.runs for was, now in pairs)


def _log_tells_enough(knobs: Mapping[str, str]) -> bool:
    """An idle startd logs the owner's return minutes late, so we must be able to see it first."""
    sees_input = "input" in (knobs.get("OWNERFACTOR_SIGNALS") or "input").lower()
    return not has_owner_policy(knobs) or (sees_input and goes_by_input_and_load(knobs))


def _is_settled(slot: Slot) -> bool:
    """Otherwise the owner could leave with no line in the log."""
    return slot.kind == "Dynamic" or not slot.owner_now or slot.state == "Owner"
