"""Day and night: lend some of the cores in set hours, and all of them otherwise."""

import re

from ownerfactor.base.settings import Setting, optional, whole
from ownerfactor.desktop.policies import lending
from ownerfactor.desktop.policies.policy import Policy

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

_CONFIG = r"""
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

DAY_AND_NIGHT = Policy((DAY_CPUS, DAY_HOURS, DAYS), _CONFIG + lending.CAP, lending.check_slots)
