"""Finding what a site's later files take away from the execute drop-in."""

from collections.abc import Iterator, Mapping

from ownerfactor import policies
from ownerfactor.install import dropins
from ownerfactor.sources.busy_file import BUSY_FILE

_YIELDING = ("START", "WANT_SUSPEND", "SUSPEND", "CONTINUE", "PREEMPT")
_EVICTING = ("PREEMPT", "STARTD_ATTRS", "STARTD_SLOT_ATTRS", "STARTD_PARTITIONABLE_SLOT_ATTRS")
_CAPPING = {
    "START": "OwnerLentCpus",
    "STARTD_ATTRS": "OwnerLentCpus",
    "STARTD_SLOT_ATTRS": "TotalSlotCpus",
}
# By its switch: the macro that a policy builds, a word that it puts there, and the words that it
# adds to HTCondor's own knobs.
_POLICIES = {
    policies.MIN_CHANCE.knob: ("OwnerFactorGate", "OwnerFreeChance", {"START": "OwnerFreeChance"}),
    policies.YIELD_LOAD.knob: (
        "OwnerFactorYield",
        "OwnerLoad",
        dict.fromkeys(_YIELDING, "OwnerLoad"),
    ),
    BUSY_FILE.knob: (
        "OwnerFactorYield",
        "OwnerHostBusy",
        dict.fromkeys(_YIELDING, "OwnerHostBusy"),
    ),
    policies.DAY_CPUS.knob: ("OwnerLentCpus", "OwnerDaytime", _CAPPING),
    policies.LEARNED_CPUS.knob: ("OwnerLentCpus", "OwnerSpareCpus", _CAPPING),
    policies.EVICT_SURPLUS.knob: (
        "OwnerFactorSurplus",
        "OwnerEvictionOrder",
        dict.fromkeys(_EVICTING, "OwnerEvictionOrder"),
    ),
}


def overridden(knobs: Mapping[str, str], origins: Mapping[str, str]) -> list[str]:
    """A sentence, with its fix, for each part of the installed drop-in that is not in force."""
    return [
        f"{knob} {harm}, at {origins.get(knob, 'an unknown place')}. Move that line to a file "
        f"that is read before {dropins.EXECUTE_FILE}"
        for knob, harm in dict(_losses(knobs)).items()
    ]


def _losses(knobs: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    def lacks(knob: str, word: str) -> bool:
        return word.lower() not in knobs.get(knob.upper(), "").lower()

    added = [("STARTD_CRON_JOBLIST", dropins.LIVE_CRON_JOB), ("STARTD_ATTRS", "OwnerNow")]
    if dropins.MASTER_DAEMON in knobs:
        added.append(("DAEMON_LIST", dropins.MASTER_DAEMON))
    for switch, (macro, word, additions) in _POLICIES.items():
        if knobs.get(switch, "").lower() in ("", "false"):
            continue
        if lacks(macro, word):
            yield switch, "is set too late to switch its policy on"
        else:
            added += additions.items()
    for knob, word in added:
        if lacks(knob, word):
            yield knob, "is set anew without ownerfactor's part"
