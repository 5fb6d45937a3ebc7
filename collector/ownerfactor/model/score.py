"""The long-term numbers that sum up a machine's past."""

from collections.abc import Mapping

from ownerfactor.base.levels import DAY, Levels
from ownerfactor.condor.classad import Value
from ownerfactor.model.catalog import ATTRIBUTES

NEUTRAL = 0.5
PRIOR_SECONDS = DAY
NO_HISTORY: dict[str, Value] = {
    "OwnerFactor": NEUTRAL,
    "OwnerFactorStatus": "learning",
    "OwnerFactorReason": "nothing has been observed yet",
}
_DIGITS = {"0 to 1": 2, "cores": 1, "%": 0}  # by unit


def owner_factor(month: Levels) -> float:
    return (month.free + NEUTRAL * PRIOR_SECONDS) / (month.observed + PRIOR_SECONDS)


def long_term(totals: dict[int, Levels]) -> dict[str, float]:
    week, month = totals[7], totals[30]
    ratios = {
        "OwnerFactor": (owner_factor(month), 1),
        **{f"OwnerFactor{days}d": (t.free, t.observed) for days, t in totals.items()},
        "OwnerCoverage30d": (month.observed, 30 * DAY),
        "OwnerStatePercent30d": (100 * month.any_owner, month.slots_seen),
        "OwnerSuspendedPercent30d": (100 * month.any_suspended, month.slots_seen),
        "OwnerLoad7d": (week.owner_load, week.load_seen),
        "OwnerLoad30d": (month.owner_load, month.load_seen),
    }
    return {name: round(part / whole, 6) for name, (part, whole) in ratios.items() if whole > 0}


def rounded(values: Mapping[str, Value]) -> dict[str, Value]:
    """The values, with no more digits in the long-term numbers than ranking needs."""
    return {
        name: round(value, _DIGITS[ATTRIBUTES[name].unit]) if isinstance(value, float) else value
        for name, value in values.items()
    }
