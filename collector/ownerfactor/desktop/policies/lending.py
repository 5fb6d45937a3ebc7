"""Holding jobs to `OwnerLentCpus`, for the policies that set it."""

import re
from collections.abc import Mapping

from ownerfactor.base.settings import BadSetting
from ownerfactor.desktop.policies.policy import starting_only_if


def of_parent(attribute: str) -> str:
    """In a dynamic slot, that attribute of its partitionable slot."""
    # The site may call its slots something else than "slot".
    parent = "substr(splitSlotName(MY.Name)[0], 0, -size(string(MY.DSlotId)))"
    return f'eval(strcat({parent}, "{attribute}"))'


CAP = f"""\
STARTD_ATTRS = $(STARTD_ATTRS) OwnerLentCpus
STARTD_SLOT_ATTRS = $(STARTD_SLOT_ATTRS) Cpus TotalSlotCpus
# The lent cores fill slot 1, then slot 2 and so on, so a job fits if its last core is among them.
# START is asked of the partitionable slot, then of the new dynamic slot, which by then holds its
# cores, and again whenever a claim is reused.
# A data slot, which keeps jobs' common files, is not named after its parent, and gets 0 here.
# The slot that it then makes for a job is asked as usual.
OwnerFactorLastInDynamic = (MY.SlotID * {of_parent("TotalSlotCpus")} - {of_parent("Cpus")}) ?: 0
OwnerFactorLastInPartitionable = MY.SlotID * MY.TotalSlotCpus - MY.Cpus + TARGET.RequestCpus
OwnerFactorLastInStatic = MY.SlotID * MY.Cpus
OwnerFactorLastCore = ifThenElse(MY.DynamicSlot =?= true, $(OwnerFactorLastInDynamic), \\
  ifThenElse(MY.PartitionableSlot =?= true, $(OwnerFactorLastInPartitionable), \\
  $(OwnerFactorLastInStatic)))
{starting_only_if("MY.OwnerLentCpus >= $(OwnerFactorLastCore)")}"""


def check_slots(knobs: Mapping[str, str]) -> None:
    types = sorted(
        knob
        for knob, count in knobs.items()
        if re.fullmatch(r"NUM_SLOTS_TYPE_\d+", knob) and count not in ("", "0")
    )
    if len(types) > 1:
        raise BadSetting(
            types[0],
            f"and {' and '.join(types[1:])} are set, but lending some of the cores needs slots of "
            "one type",
        )
