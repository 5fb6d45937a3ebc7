"""When day begins, evict the youngest job at each poll, until the rest fit the day's cores."""

from collections.abc import Mapping

from ownerfactor.base.settings import BadSetting, Setting, switch
from ownerfactor.desktop.policies.day_and_night import DAY_AND_NIGHT
from ownerfactor.desktop.policies.lending import of_parent
from ownerfactor.desktop.policies.policy import Policy

EVICT_SURPLUS = Setting(
    "OWNERFACTOR_EVICT_SURPLUS",
    "false",
    switch,
    "When day begins, evict the youngest jobs until the rest fit.",
)

_CONFIG = f"""
if defined OWNERFACTOR_DAY_CPUS
  # Each job that is not already leaving tells its cores and its turn.
  # A data slot, which keeps jobs' common files, has no cores to give back.
  OwnerFactorStaying = (State == "Claimed" && JobStart =!= undefined && Cpus > 0 && \\
    Activity != "Retiring" && Activity != "Cleaning")
  OwnerStayingCpus = ifThenElse($(OwnerFactorStaying), Cpus, 0)
  OwnerEvictionOrder = ifThenElse($(OwnerFactorStaying), JobStart * 100000 + DSlotId % 100000, 0)
  STARTD_ATTRS = $(STARTD_ATTRS) OwnerStayingCpus OwnerEvictionOrder

  # The partitionable slot lists its children's values, and shows those lists to each child.
  STARTD_PARTITIONABLE_SLOT_ATTRS = $(STARTD_PARTITIONABLE_SLOT_ATTRS) \\
    OwnerStayingCpus OwnerEvictionOrder
  STARTD_SLOT_ATTRS = $(STARTD_SLOT_ATTRS) ChildOwnerStayingCpus ChildOwnerEvictionOrder

  OwnerFactorLastTaken = (MY.SlotID - 1) * {of_parent("TotalSlotCpus")} + \\
    sum({of_parent("ChildOwnerStayingCpus")})
  OwnerFactorIsYoungest = MY.OwnerEvictionOrder == max({of_parent("ChildOwnerEvictionOrder")})
  OwnerFactorSurplus = (true =?= ifThenElse(MY.DynamicSlot =?= true, \\
    $(OwnerFactorLastTaken) > $(OwnerFactorFixedCpus) && $(OwnerFactorIsYoungest), \\
    $(OwnerFactorLastInStatic) > $(OwnerFactorFixedCpus)))

  # The startd does not look at PREEMPT for a busy job while WANT_SUSPEND is true.
  WANT_SUSPEND = ($(WANT_SUSPEND)) && !$(OwnerFactorSurplus)
  PREEMPT = ($(PREEMPT)) || $(OwnerFactorSurplus)
endif
"""


def _check(knobs: Mapping[str, str]) -> None:
    if not DAY_AND_NIGHT.is_on(knobs):
        raise BadSetting(EVICT_SURPLUS.knob, f"needs {DAY_AND_NIGHT.knob} (--day-cpus)")


EVICTING_SURPLUS = Policy((EVICT_SURPLUS,), _CONFIG, _check)
