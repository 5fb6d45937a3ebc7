"""The policies that lend only some of the cores: by day and night, or by the owner's habits.

Each sets `OwnerLentCpus`, and CAP holds jobs to that.
"""

import re
from collections.abc import Mapping
from textwrap import indent

from ownerfactor.base.settings import BadSetting, Setting, optional, switch, whole
from ownerfactor.condor.knobs import slot_types
from ownerfactor.condor.slot_levels import cores_before
from ownerfactor.desktop.policies.policy import Policy, starting_only_if


def _of_parent(attribute: str) -> str:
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
OwnerFactorLastInDynamic = {cores_before(_of_parent("TotalSlotCpus"), _of_parent("Cpus"))} ?: 0
OwnerFactorLastInPartitionable = {cores_before()} + TARGET.RequestCpus
OwnerFactorLastInStatic = {cores_before()} + MY.Cpus
OwnerFactorLastCore = ifThenElse(MY.DynamicSlot =?= true, $(OwnerFactorLastInDynamic), \\
  ifThenElse(MY.PartitionableSlot =?= true, $(OwnerFactorLastInPartitionable), \\
  $(OwnerFactorLastInStatic)))
{starting_only_if("MY.OwnerLentCpus >= $(OwnerFactorLastCore)")}"""


def _check_slots(knobs: Mapping[str, str]) -> None:
    types = [f"NUM_SLOTS_TYPE_{number}" for number in slot_types(knobs)]
    if len(types) > 1:
        raise BadSetting(
            types[0],
            f"and {' and '.join(types[1:])} are set, but lending some of the cores needs slots of "
            "one type",
        )


_DAY_NAMES = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_CLOCK_TIME = r"([01]?[0-9]|2[0-3]):([0-5][0-9])|24:00"


def _hours(text: str) -> str:
    times = [time.strip() for time in text.split("-")]
    if len(times) != 2 or not all(re.fullmatch(_CLOCK_TIME, time) for time in times):
        raise ValueError("two times on the 24-hour clock, such as 08:00-16:30")
    if times[0].zfill(5) == times[1].zfill(5):
        raise ValueError("two different times; the whole day is 00:00-24:00")
    return text


def _days(text: str) -> str:
    days = set(re.findall("[^ ,]+", text.lower()))
    if not days or not days <= set(_DAY_NAMES):
        raise ValueError(f"a list of days out of {','.join(_DAY_NAMES)}, with no ranges")
    return text


DAY_CPUS = Setting(
    "OWNERFACTOR_DAY_CPUS",
    "",
    optional(whole(0, 4096)),
    "Switches on the day-and-night policy: lend this many cores by day, and all at other times.",
    metavar="N",
)
DAY_HOURS = Setting(
    "OWNERFACTOR_DAY_HOURS",
    "08:00-16:00",
    _hours,
    "The hours that count as day, in local time.",
    metavar="HH:MM-HH:MM",
)
DAYS = Setting(
    "OWNERFACTOR_DAYS",
    "mon,tue,wed,thu,fri",
    _days,
    "The days on which those hours apply.",
    metavar="DAYS",
)

# Day and night: lend some of the cores in set hours, and all of them otherwise.
_DAY_AND_NIGHT = r"""
# ClockMin and ClockDay are this machine's local time, also in the negotiator.
OwnerFactorHours = split("$(OWNERFACTOR_DAY_HOURS)", ":-")
OwnerFactorDawn = (60 * real($(OwnerFactorHours)[0]) + real($(OwnerFactorHours)[1]))
OwnerFactorDusk = (60 * real($(OwnerFactorHours)[2]) + real($(OwnerFactorHours)[3]))
OwnerFactorToday = {"sun", "mon", "tue", "wed", "thu", "fri", "sat"}[MY.ClockDay]
OwnerDaytime = stringListIMember($(OwnerFactorToday), "$(OWNERFACTOR_DAYS)") && \
  ifThenElse($(OwnerFactorDawn) < $(OwnerFactorDusk), \
    MY.ClockMin >= $(OwnerFactorDawn) && MY.ClockMin < $(OwnerFactorDusk), \
    MY.ClockMin >= $(OwnerFactorDawn) || MY.ClockMin < $(OwnerFactorDusk))
STARTD_ATTRS = $(STARTD_ATTRS) OwnerDaytime
OwnerFactorFixedCpus = \
  int(ifThenElse(MY.OwnerDaytime, real("$(OWNERFACTOR_DAY_CPUS)"), MY.TotalCpus))
OwnerLentCpus = $(OwnerFactorFixedCpus)
"""

DAY_AND_NIGHT = Policy((DAY_CPUS, DAY_HOURS, DAYS), _DAY_AND_NIGHT + CAP, _check_slots)


EVICT_SURPLUS = Setting(
    "OWNERFACTOR_EVICT_SURPLUS",
    "false",
    switch,
    "When day begins, evict the youngest jobs until the rest fit.",
)

# When day begins, evict the youngest job at each poll, until the rest fit the day's cores.
_EVICTING_SURPLUS = f"""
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

  OwnerFactorLastTaken = (MY.SlotID - 1) * {_of_parent("TotalSlotCpus")} + \\
    sum({_of_parent("ChildOwnerStayingCpus")})
  OwnerFactorIsYoungest = MY.OwnerEvictionOrder == max({_of_parent("ChildOwnerEvictionOrder")})
  OwnerFactorSurplus = (true =?= ifThenElse(MY.DynamicSlot =?= true, \\
    $(OwnerFactorLastTaken) > $(OwnerFactorFixedCpus) && $(OwnerFactorIsYoungest), \\
    $(OwnerFactorLastInStatic) > $(OwnerFactorFixedCpus)))

  # The startd does not look at PREEMPT for a busy job while WANT_SUSPEND is true.
  WANT_SUSPEND = ($(WANT_SUSPEND)) && !$(OwnerFactorSurplus)
  PREEMPT = ($(PREEMPT)) || $(OwnerFactorSurplus)
endif
"""


def _check_day_is_set(knobs: Mapping[str, str]) -> None:
    if not DAY_AND_NIGHT.is_on(knobs):
        raise BadSetting(EVICT_SURPLUS.knob, f"needs {DAY_AND_NIGHT.knob} (--day-cpus)")


EVICTING_SURPLUS = Policy((EVICT_SURPLUS,), _EVICTING_SURPLUS, _check_day_is_set)


LEARNED_CPUS = Setting(
    "OWNERFACTOR_LEARNED_CPUS", "false", switch, "Lend no more cores than OwnerSpareCpus."
)

# Lend no more than the owner leaves unused. With no forecast, the fixed hours' cores or none.
_LENDING_SPARE_CPUS = f"""
# OwnerSpareCpus follows the owner's load, so an hourly cron would be too slow.
OWNERFACTOR_CRON_PERIOD = $(OWNERFACTOR_CRON_PERIOD:300)
if defined OWNERFACTOR_DAY_CPUS
  OwnerLentCpus = min({{$(OwnerFactorFixedCpus), MY.OwnerSpareCpus ?: $(OwnerFactorFixedCpus)}})
else
  OwnerLentCpus = MY.OwnerSpareCpus ?: 0
{indent(CAP, "  ")}
endif
"""

LENDING_SPARE_CPUS = Policy((LEARNED_CPUS,), _LENDING_SPARE_CPUS, _check_slots)
