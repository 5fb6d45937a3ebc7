"""`--private`: the forecast as four coarse chances, and nothing that matching does not need."""

import re
from collections.abc import Callable, Collection, Mapping
from itertools import pairwise
from typing import NamedTuple

from ownerfactor.attributes.long_term import NEUTRAL
from ownerfactor.condor.classad import Expiring, Expression, Value, plain
from ownerfactor.condor.job_length import DEFAULT_HOURS
from ownerfactor.forecast.horizons import CHANCE_HOURS
from ownerfactor.levels import HOUR

_HARMLESS = (
    "OwnerFactorStatus",
    "OwnerFactorVersion",
    "OwnerJobHours",
    "OwnerKeepFree",
    "OwnerSampleInterval",
    "OwnerSampleTime",
    "OwnerUpdateInterval",
    "OwnerVisible",
)
_FOR_POLICIES = ("OwnerHostBusy", "OwnerLoad", "OwnerSpareCpus")
_POLICY_KNOBS = ("START", "SUSPEND", "CONTINUE", "PREEMPT", "OWNERLENTCPUS")


class CoarseChances(NamedTuple):
    """`chance` and `expression` are one formula, for Python and for HTCondor."""

    by_hours: dict[int, float]

    @classmethod
    def of(cls, chance: Callable[[float], float]) -> "CoarseChances":
        """From the true chance for a job of so many seconds."""
        return cls({hours: round(chance(hours * HOUR), 1) for hours in CHANCE_HOURS})

    def chance(self, seconds: float) -> float:
        hours = seconds / HOUR
        for start, end, level, slope in self._lines():
            if hours <= end:
                return level + slope * max(0, hours - start)
        return float(self.by_hours[end] ** (hours / end))

    def expression(self) -> str:
        hours, longest = "MY.OwnerJobHours", CHANCE_HOURS[-1]
        text = f"pow({self.by_hours[longest]}, {hours} / {longest})"
        for start, end, level, slope in reversed(self._lines()):
            line = f"{level} - {abs(slope):.9f} * max({{0, {hours} - {start}}})"
            text = f"ifThenElse({hours} <= {end}, max({{{self.by_hours[end]}, {line}}}), {text})"
        return text

    def _lines(self) -> list[tuple[int, int, float, float]]:
        """Straight from each chance to the next. A shorter job gets the first chance."""
        return [
            (start, end, level, (later - level) / (end - start))
            for (start, level), (end, later) in pairwise(self.by_hours.items())
        ]


def read_by_policies(knobs: Mapping[str, str]) -> tuple[str, ...]:
    """Of the attributes that a policy cannot do without, those that this startd's mentions."""
    policy = " ".join(knobs.get(knob, "") for knob in _POLICY_KNOBS).lower()
    return tuple(name for name in _FOR_POLICIES if re.search(rf"\b{name.lower()}\b", policy))


def needed(values: Mapping[str, Value], by_policies: Collection[str]) -> dict[str, Value]:
    return {name: value for name, value in values.items() if name in (*_HARMLESS, *by_policies)}


def private_ad(values: Mapping[str, Value], by_policies: Collection[str]) -> dict[str, Value]:
    """What stands for the cron's `values`."""
    is_fault = values["OwnerFactorStatus"] in ("stale", "error")
    return needed(values, by_policies) | {
        "OwnerFactor": NEUTRAL,
        "OwnerFactorPrivate": True,
        "OwnerFactorReason": values["OwnerFactorReason"] if is_fault else "the details are private",
        **_coarse_forecast(values),
    }


def _coarse_forecast(values: Mapping[str, Value]) -> dict[str, Value]:
    if not isinstance(exact := values.get("OwnerFreeChance"), Expiring):
        return {}
    found = plain(values)
    coarse = CoarseChances.of(lambda seconds: float(found[f"OwnerFreeChance{seconds // HOUR}h"]))
    for_job = Expression(coarse.expression(), coarse.by_hours[DEFAULT_HOURS])
    return {
        **{f"OwnerFreeChance{h}h": exact._replace(value=c) for h, c in coarse.by_hours.items()},
        "OwnerFreeChance": exact._replace(value=for_job),
    }
