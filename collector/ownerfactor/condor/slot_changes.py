"""Following a job's usual course in StartLog, which spares two queries for each job."""

import re
from collections.abc import Iterable

from ownerfactor.condor.startd import Slot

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
