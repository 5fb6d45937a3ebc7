"""The knobs that the drop-ins read, each described once, and what they ask of the startd."""

import re
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from ownerfactor import settings, sources
from ownerfactor.attributes.assess import CRON_PERIOD as USUAL_CRON_PERIOD
from ownerfactor.errors import OwnerFactorError
from ownerfactor.settings import Setting, number, whole
from ownerfactor.sources.busy_file import BUSY_FILE

T = TypeVar("T")

_DAY_NAMES = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_CLOCK_TIME = r"([01]?[0-9]|2[0-3]):([0-5][0-9])|24:00"


def _optional(parse: Callable[[str], T]) -> Callable[[str], T | None]:
    def parse_unless_empty(text: str) -> T | None:
        # Python also reads 1_0 and other scripts' digits, which a ClassAd would misread.
        return parse(text if text.isascii() and "_" not in text else "?") if text else None

    return parse_unless_empty


def _switch(text: str) -> bool:
    if text.lower() not in ("true", "false"):
        raise ValueError("true or false")
    return text.lower() == "true"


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


CRON_PERIOD = Setting(
    "OWNERFACTOR_CRON_PERIOD",
    str(USUAL_CRON_PERIOD),
    whole(1, 3600),
    "Seconds between updates of the score and the forecast.",
)
MIN_CHANCE = Setting(
    "OWNERFACTOR_MIN_CHANCE",
    "",
    _optional(number(0, 1)),
    "Start a job only if its OwnerFreeChance is at least this.",
)
YIELD_LOAD = Setting(
    "OWNERFACTOR_YIELD_LOAD",
    "",
    _optional(number(0, 4096)),
    "Switches on the true-load policy: suspend jobs when the owner uses this many cores.",
)
START_LOAD = Setting(
    "OWNERFACTOR_START_LOAD",
    "0.5",
    _optional(number(0, 4096)),
    "Under the true-load policy, start and resume jobs when the owner uses at most this many "
    "cores.",
)
DAY_CPUS = Setting(
    "OWNERFACTOR_DAY_CPUS",
    "",
    _optional(whole(0, 4096)),
    "Switches on the day-and-night policy: lend this many cores by day, and all at other times.",
)
DAY_HOURS = Setting(
    "OWNERFACTOR_DAY_HOURS", "08:00-16:00", _hours, "The hours that count as day, in local time."
)
DAYS = Setting(
    "OWNERFACTOR_DAYS", "mon,tue,wed,thu,fri", _days, "The days on which those hours apply."
)
EVICT_SURPLUS = Setting(
    "OWNERFACTOR_EVICT_SURPLUS",
    "false",
    _switch,
    "When day begins, evict the youngest jobs until the rest fit.",
)
LEARNED_CPUS = Setting(
    "OWNERFACTOR_LEARNED_CPUS", "false", _switch, "Lend no more cores than OwnerSpareCpus."
)
RANK = Setting(
    "OWNERFACTOR_RANK",
    "MY.OwnerFreeChance ?: MY.OwnerFactor ?: 0.5",
    str,
    "On the central manager: what orders the machines that a job's own Rank finds equal.",
)
EXECUTE_KNOBS: tuple[Setting[Any], ...] = (
    CRON_PERIOD,
    MIN_CHANCE,
    YIELD_LOAD,
    START_LOAD,
    DAY_CPUS,
    DAY_HOURS,
    DAYS,
    EVICT_SURPLUS,
    LEARNED_CPUS,
)
KNOBS: tuple[Setting[Any], ...] = (*EXECUTE_KNOBS, RANK)


def check_knobs(knobs: Mapping[str, str]) -> None:
    """Raise OwnerFactorError for a value, or a combination, that would not do what it says."""
    every: tuple[Setting[Any], ...] = (*settings.ALL, *sources.SETTINGS, *EXECUTE_KNOBS)
    for setting in every:
        setting.read(knobs)
    start, stop = START_LOAD.read(knobs) or 0, YIELD_LOAD.read(knobs)
    if stop is not None and stop <= start:
        raise OwnerFactorError(
            f"{YIELD_LOAD.knob} is {stop:g}, but must be above {START_LOAD.knob} ({start:g})"
        )
    if EVICT_SURPLUS.read(knobs) and DAY_CPUS.read(knobs) is None:
        raise OwnerFactorError(f"{EVICT_SURPLUS.knob} needs {DAY_CPUS.knob} (--day-cpus)")
    if BUSY_FILE.read(knobs) and "busy" not in sources.SIGNALS.read(knobs):
        raise OwnerFactorError(
            f"{BUSY_FILE.knob} is set, so {sources.SIGNALS.knob} must include busy"
        )
    if DAY_CPUS.read(knobs) is not None or LEARNED_CPUS.read(knobs):
        _check_slots(knobs)


def _check_slots(knobs: Mapping[str, str]) -> None:
    types = sorted(
        knob
        for knob, count in knobs.items()
        if re.fullmatch(r"NUM_SLOTS_TYPE_\d+", knob) and count not in ("", "0")
    )
    if len(types) > 1:
        raise OwnerFactorError(
            f"lending some of the cores needs slots of one type, but {' and '.join(types)} are set"
        )
