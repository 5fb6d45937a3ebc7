"""`--private`: the chances, and nothing else that matching does not need."""

import re
from collections.abc import Collection, Mapping

from ownerfactor.attributes.chances import FINISH_CHANCE, FREE_CHANCE
from ownerfactor.attributes.long_term import NEUTRAL
from ownerfactor.condor.classad import Value

_HARMLESS = (
    *("OwnerFactorStatus", "OwnerFactorVersion", "OwnerJobHours", "OwnerVisible"),
    *("OwnerSampleInterval", "OwnerSampleTime", "OwnerUpdateInterval", "OwnerNews"),
    *("OwnerKeepFree", "OwnerMayStay", "OwnerNeedsMemory"),
)
_FOR_POLICIES = ("OwnerHostBusy", "OwnerLoad", "OwnerSpareCpus")
_POLICY_KNOBS = ("START", "SUSPEND", "CONTINUE", "PREEMPT", "OWNERLENTCPUS")


def read_by_policies(knobs: Mapping[str, str]) -> tuple[str, ...]:
    """Of the attributes that a policy cannot do without, those that this startd's mentions."""
    policy = " ".join(knobs.get(knob, "") for knob in _POLICY_KNOBS).lower()
    return tuple(name for name in _FOR_POLICIES if re.search(rf"\b{name.lower()}\b", policy))


def needed(values: Mapping[str, Value], by_policies: Collection[str]) -> dict[str, Value]:
    return {
        name: value
        for name, value in values.items()
        if name in (*_HARMLESS, *by_policies) or name.startswith((FREE_CHANCE, FINISH_CHANCE))
    } | {"OwnerFactorPrivate": True}


def private_ad(values: Mapping[str, Value], by_policies: Collection[str]) -> dict[str, Value]:
    """What stands for the cron's `values`."""
    is_fault = values["OwnerFactorStatus"] in ("stale", "error")
    return needed(values, by_policies) | {
        "OwnerFactor": NEUTRAL,
        "OwnerFactorReason": values["OwnerFactorReason"] if is_fault else "the details are private",
    }
