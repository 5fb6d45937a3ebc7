"""The startd's slots, kept current by following StartLog.

A query of the startd is the costliest part of a sample. So its last answer is kept, and the log's
usual lines, of jobs that come and go, are applied to it. Anything else leads to a query.
"""

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress

from ownerfactor.base.levels import HOUR
from ownerfactor.condor.knobs import items_of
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

# The lines of StartLog that bear on slots. The last two kinds always lead to a query.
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
        consoles = items_of(knobs, "CONSOLE_DEVICES")
        self._consoles = [machine.dev / device.removeprefix("/dev/") for device in consoles]
        self._log_tells_enough = _log_tells_enough(knobs)
        self._slots: list[Slot] = []
        self._daemons: list[Process] = []
        self._stamps: list[int] = []
        self._asked_at = 0.0

    def slots(self) -> list[Slot]:
        """The slots as they are now. Raises Blind."""
        age = self._machine.now().uptime - self._asked_at
        logged = self._log.new_text()
        if logged:
            self._slots = slots_after(self._slots, logged.decode(errors="replace")) or []
        if logged is None or age > _LONGEST_UNCHECKED or not self._can_trust_the_log():
            return self.ask()
        return [slot.later(age) for slot in self._slots]

    def ask(self) -> list[Slot]:
        self._slots, self._stamps = [], self._read_stamps()
        self._daemons = [p for p in self._master.family() if p.name == "condor_startd"]
        self._slots, self._asked_at = self._query.slots(), self._machine.now().uptime
        return self._slots

    def _can_trust_the_log(self) -> bool:
        """Whether the slots are known, and nothing could have changed them with no line logged."""
        return (
            self._log_tells_enough
            and bool(self._slots)
            and not any(map(_is_waiting_for_owner_state, self._slots))
            and self._stamps == self._read_stamps()
            and self._daemons_run()
        )

    def _read_stamps(self) -> list[int]:
        """File times that move when the startd restarts, and on input at a console device."""
        stamps = self._master.address_stamps()
        for device in self._consoles:
            with suppress(OSError):
                stamps.append(os.stat(device).st_atime_ns)
        return stamps

    def _daemons_run(self) -> bool:
        """Whether the same startd still runs. One that is killed or stopped logs nothing."""
        pairs = [(was, read_process(self._machine.proc, was.pid)) for was in self._daemons]
        return bool(pairs) and all(now and now.born == was.born and now.runs for was, now in pairs)


def _log_tells_enough(knobs: Mapping[str, str]) -> bool:
    """Whether the log can stand in for queries under this configuration.

    An idle startd logs the owner's return minutes late. That does no harm if it has no owner
    policy, or if our own sources see whatever that policy does.
    """
    sees_input = "input" in (knobs.get("OWNERFACTOR_SIGNALS") or "input").lower()
    return not has_owner_policy(knobs) or (sees_input and goes_by_input_and_load(knobs))


def _is_waiting_for_owner_state(slot: Slot) -> bool:
    """Whether its State lags behind IS_OWNER. The owner could then leave with no line logged."""
    return slot.kind != "Dynamic" and bool(slot.owner_now) and slot.state != "Owner"


def slots_after(before: Iterable[Slot], logged: str) -> list[Slot] | None:
    """The slots after those lines. None if they tell of more than dynamic slots running jobs."""
    slots = {slot.name: slot for slot in before}
    for event in _EVENT.finditer(logged):
        name = event["slot"] or ""
        slot, parent = slots.get(name), slots.get(name.rpartition("_")[0])
        if not parent or parent.kind != "Partitionable":
            return None
        if not slot and event["cpus"] and float(event["cpus"]) <= parent.cpus:
            # A new slot starts in Owner state, with cores that it takes from its parent.
            slots[name] = Slot("Dynamic", "Owner", "Idle", float(event["cpus"]), name=name)
            slots[parent.name] = parent._replace(cpus=parent.cpus - slots[name].cpus)
        elif slot and event["gone"]:
            del slots[name]
            slots[parent.name] = parent._replace(cpus=parent.cpus + slot.cpus)
        elif slot and event["to"] in _USUAL_STEPS.get((slot.state, slot.activity), ()):
            slots[name] = _after_step(slot, event["to"])
        else:
            return None
    return list(slots.values())


def _after_step(slot: Slot, to: str) -> Slot:
    """The log names the new activity, the new state, or both as State/Activity."""
    if to in ("Busy", "Cleaning", "Idle"):
        return slot._replace(activity=to)
    state, _, activity = to.partition("/")
    return slot._replace(state=state, activity=activity or "Idle")
