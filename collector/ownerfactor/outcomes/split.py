"""Before against after.

One owner's return evicts every job on the machine, and a holiday spares the whole pool. So the
intervals take days, and not attempts, as the independent draws.
"""

import math
from collections.abc import Callable, Mapping
from datetime import date
from typing import NamedTuple

from ownerfactor.outcomes.totals import Tally, Totals
from ownerfactor.words import count

TOO_EARLY = "too early to tell"
_LEAST_SPAN = 7  # days, since weekdays differ from weekends
_LEAST_DAYS = 5
_LEAST_ATTEMPTS = 30
_LEAST_EVICTIONS = 10
_SMALL = 0.2  # of the share before


class Change(NamedTuple):
    """Two shares, and a 95% interval for the second less the first."""

    before: float | None
    after: float | None
    low: float | None
    high: float | None
    verdict: str  # "fell", "rose", "no clear change" or TOO_EARLY


class Split(NamedTuple):
    time: int
    before: Totals
    after: Totals
    evicted_share: Change  # of attempts
    lost_share: Change  # of the hours finished or lost
    too_little: str | None  # why there is no interval


def compare(time: int, before: Mapping[date, Tally], after: Mapping[date, Tally]) -> Split:
    first, second = (Tally.of(side.values()).totals() for side in (before, after))
    too_little = _too_little(before, first, "before") or _too_little(after, second, "after")
    if not too_little and (evictions := first.evictions + second.evictions) < _LEAST_EVICTIONS:
        too_little = f"the records hold {evictions} of the {_LEAST_EVICTIONS} evictions needed"
    sides = [[day.totals() for _, day in sorted(side.items())] for side in (before, after)]
    evicted = [_estimate(days, lambda t: (t.evictions, t.attempts)) for days in sides]
    lost = [_estimate(days, lambda t: (t.lost_hours, t.worked_hours)) for days in sides]
    enough = too_little is None
    return Split(time, first, second, _change(evicted, enough), _change(lost, enough), too_little)


def _too_little(days: Mapping[date, Tally], totals: Totals, side: str) -> str | None:
    if not days:
        return f"no attempt started {side} that time"
    if (span := (max(days) - min(days)).days + 1) < _LEAST_SPAN:
        return f"the attempts {side} it span {count(span, 'day')}, and a whole week is needed"
    if len(days) < _LEAST_DAYS:
        return f"jobs started on {count(len(days), 'day')} {side} it, and {_LEAST_DAYS} are needed"
    if totals.attempts < _LEAST_ATTEMPTS:
        return f"only {totals.attempts} attempts started {side} it, of {_LEAST_ATTEMPTS} needed"
    return None


class _Estimate(NamedTuple):
    share: float
    variance: float
    days: int


def _estimate(
    totals: list[Totals], ratio: Callable[[Totals], tuple[float, float]]
) -> _Estimate | None:
    """A ratio of sums, with its variance from leaving out one day at a time."""
    days, attempts = list(map(ratio, totals)), sum(day.attempts for day in totals)
    part, whole = sum(p for p, _ in days), sum(w for _, w in days)
    if not whole:
        return None
    share = part / whole
    without = [(part - p) / (whole - w) if whole > w else 0.5 for p, w in days]
    variance = sum((other - share) ** 2 for other in without) * (len(days) - 1) / len(days)
    # Days that happen to agree, as with no eviction at all, prove no more than their attempts do.
    padded = (share * attempts + 1) / (attempts + 2)
    return _Estimate(share, max(variance, padded * (1 - padded) / attempts), len(days))


def _change(sides: list[_Estimate | None], enough: bool) -> Change:
    before, after = sides
    first, second = (round(side.share, 6) if side else None for side in sides)
    if not (enough and before and after):
        return Change(first, second, None, None, TOO_EARLY)
    margin = _student_t(min(before.days, after.days) - 1)
    margin *= math.sqrt(before.variance + after.variance)
    difference = after.share - before.share
    low, high = max(difference - margin, -before.share), min(difference + margin, 1 - before.share)
    if high < 0 or low > 0:
        verdict = "fell" if high < 0 else "rose"
    else:
        verdict = "no clear change" if max(-low, high) < _SMALL * before.share else TOO_EARLY
    return Change(first, second, round(low, 6), round(high, 6), verdict)


def _student_t(freedom: int) -> float:
    """For 95%, by the Cornish-Fisher series: within 0.01 from four degrees of freedom."""
    return 1.96 + 2.372 / freedom + 2.823 / freedom**2 + 2.556 / freedom**3
