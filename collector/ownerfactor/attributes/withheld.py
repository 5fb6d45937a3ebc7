"""The ad of a machine whose owner has stopped the recording, or has just erased the history."""

import re

from ownerfactor.attributes.catalog import ATTRIBUTES
from ownerfactor.attributes.long_term import NEUTRAL
from ownerfactor.condor.classad import Value
from ownerfactor.forecast.horizons import CHANCE_HOURS

_CHANCES = ("OwnerFreeChance", *(f"OwnerFreeChance{hours}h" for hours in CHANCE_HOURS))


def is_forecast(name: str) -> bool:
    return name.startswith(("OwnerFreeChance", "OwnerRisk", "OwnerSpareCpus"))


def stopped_status(why: str) -> dict[str, Value]:
    reason = f"the owner has {why}, so nothing is recorded; this is no fault"
    return {"OwnerFactorStatus": why, "OwnerFactorReason": reason}


def stopped_values(why: str) -> dict[str, Value]:
    """Zeros, because a rank or a policy would fall back from a missing value to a better one."""
    return {
        "OwnerFactor": 0.0,
        **dict.fromkeys(_CHANCES, 0.0),
        "OwnerSpareCpus": 0,
        **stopped_status(why),
    }


def blanks() -> dict[str, Value]:
    """In the live ad, these hide all that the cron's last run drew from the history."""
    means = (name for name in ATTRIBUTES if re.search(r"\dd$", name))
    return {
        **dict.fromkeys([*means, *filter(is_forecast, ATTRIBUTES)]),
        "OwnerFactor": NEUTRAL,
        "OwnerFactorStatus": "learning",
        "OwnerFactorReason": "the history was erased",
    }
