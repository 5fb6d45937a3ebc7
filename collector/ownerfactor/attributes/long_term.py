"""The plain numbers that sum up the past."""

from operator import add

from ownerfactor.attributes.catalog import WINDOW_DAYS
from ownerfactor.history.reader import History
from ownerfactor.levels import DAY, Levels

NEUTRAL = 0.5
PRIOR_SECONDS = DAY


def windows(history: History, now: int) -> dict[int, Levels]:
    """Totals, by the window's length in days."""
    midnight = now - now % DAY
    today = history.totals(midnight, now)  # read once, as it takes the most rows
    return {
        days: Levels(*map(add, history.totals(now - days * DAY, midnight), today))
        for days in WINDOW_DAYS
    }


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
