"""The startd's slots. It is asked only when its log cannot tell, since asking costs the most."""

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress

from ownerfactor.base.levels import HOUR
from ownerfactor.desktop.machine import Machine
from ownerfactor.desktop.sources.log_tail import LogTail
from ownerfactor.desktop.sources.process_tree import Master, Process, read_process
from ownerfactor.desktop.sources.startd import (
    Slot,
    SlotQuery,
    goes_by_input_and_load,
    has_owner_policy,
)

_LONGEST_UNCHECKED = HOUR

_EVENT = re.compile(
    r"""(?:\b(?P<slot>\w+)(?:\[[^]\n]*\])?:[ \t]+)?
        (?:Cpus:[ ](?P<cpus>\d{1,6}(?:\.\d+)?),
          | Changing[ ][\w ]+:[ ]\S+[ ]->[ ](?P<to>\S+)
          | (?P<gone>Slot[ ]\w+[ ]no[ ]longer[ ]needed))
      | _\d+:[ ]Request[ ]accepted  # A data slot hands its cores on to a job.
      | reconfig""",
    re.VERBOSE,
)
# For each state and activity, where it usually leads. Any other step may be the owner's doing.
_USUAL_STEPS = {
    ("Owner", "Idle"): ("Claimed", "Unclaimed", "Delete"),
    ("Unclaimed", "Idle"): ("Claimed", "Delete"),
    ("Claimed", "Idle"): ("Busy", "Preempting/Vacating", "Preempting/Killing"),
    # The release of the claim may overtake the job's exit.
    ("Claimed", "Busy"): ("Idle", "Cleaning", "Preempting/Vacating"),
    ("Claimed", "Cleaning"): ("Idle", "Preempting/Vacating"),
    ("Preempting", "Vacating"): ("Owner/Idle",),
    ("Preempting", "Killing"): ("Owner/Idle",),
}


class SlotWatch:
    def __init__(self, machine: Machine, knobs: Mapping[str, str], master: Master) -> None:
        self._machine, self._master = machine, master
        self._query = SlotQuery(knobs.get("STARTD_ADDRESS_FILE", ""))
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
        self._slots, self._asked_at = self._query.slots(), self._machine.now().uptime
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


def slots_after(before: Iterable[Slot], logged: str) -> list[Slot] | None:
    """None if more has happened than dynamic slots that came, ran jobs and went."""
    slots = {slot.name: slot for slot in before}
    for event in _EVENT.finditer(logged):
        name = event["slot"] or ""
        slot, parent = slots.get(name), slots.get(name.rpartition("_")[0])
        if not parent or parent.kind != "Partitionable":
            return None
        if event["cpus"] and not slot and float(event["cpus"]) <= parent.cpus:
            slots[name] = Slot("Dynamic", "Owner", "Idle", float(event["cpus"]), name=name)
            slots[parent.name] = parent._replace(cpus=parent.cpus - slots[name].cpus)
        elif slot and event["gone"]:
            slots[parent.name] = parent._replace(cpus=parent.cpus + slots.pop(name).cpus)
        elif not slot or event["to"] not in _USUAL_STEPS.get((slot.state, slot.activity), ()):
            return None
        elif event["to"] in ("Busy", "Cleaning", "Idle"):
            slots[name] = slot._replace(activity=event["to"])
        else:
            state, _, activity = event["to"].partition("/")
            slots[name] = slot._replace(state=state, activity=activity or "Idle")
    return list(slots.values())
