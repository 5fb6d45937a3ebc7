"""The pool before a time against the pool after it, with a 95% interval for each change.

One owner's return evicts every job on the machine, and a holiday spares the whole pool. So the
intervals take days, and not attempts, as the independent draws.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date, datetime, time, timedelta, tzinfo
from functools import cache
from typing import NamedTuple

from ownerfactor.base.levels import DAY, HOUR, MINUTE
from ownerfactor.base.words import count
from ownerfactor.pool.outcomes.attempt import (
    END_OF_TIME,
    EVICTIONS,
    STOPS,
    Attempt,
    JobLife,
    Origin,
)
from ownerfactor.pool.outcomes.totals import Totals, VisitTotals

ROSE, FELL, UNCHANGED = "rose", "fell", "no clear change"
TOO_EARLY, CANNOT_TELL, NOT_RECORDED = "too early to tell", "cannot tell", "not recorded"
_LEAST_SPAN = 7  # days, since weekdays differ from weekends
_LEAST_DAYS = 5
_LEAST_CASES = 30
_LEAST_SUSPECT = 5  # cases, for a change that is not proven to be named all the same
# Shares of the figure before: a change must be over slight to count, "no clear change" needs an
# interval within small, and a large change is named even if it is not proven.
_SLIGHT, _SMALL, _LARGE = 0.05, 0.2, 0.5


class Difference(NamedTuple):
    """Two figures, and a 95% interval for the second less the first."""

    before: float | None
    after: float | None
    low: float | None
    high: float | None
    verdict: str


class Split(NamedTuple):
    time: int
    before: Totals
    after: Totals
    visits_before: VisitTotals
    visits_after: VisitTotals
    changes: dict[str, Difference]  # by the names of the measures, turnaround first
    counts: dict[str, tuple[int, int]]  # the holds and the removals, before and after
    worse: list[str]
    maybe_worse: list[str]  # by a lot, but chance or too few records could explain it
    too_little: str | None  # why attempts cannot be compared


class _Case(NamedTuple):
    """One attempt, job or event. A measure is the sum of its cases' parts over that of wholes."""

    time: int
    part: float
    whole: float = 1


class _Measure(NamedTuple):
    cases: list[_Case]
    is_share: bool = False
    span: tuple[int, int] | None = None  # For a rate, the whole is the days in this span.
    more_is_better: bool = False
    least: float = 0  # A smaller change is none.


class _Estimate(NamedTuple):
    value: float
    variance: float
    days: int
    cases: int  # that add to the value
    is_enough: bool


def compare(jobs: Sequence[JobLife], split: int, zone: tzinfo) -> Split:
    attempts = [attempt for job in jobs for attempt in job.attempts]
    before = [attempt for attempt in attempts if attempt.start < split]
    after = [attempt for attempt in attempts if attempt.start >= split]

    @cache
    def day_of(moment: int) -> date:
        return datetime.fromtimestamp(moment, zone).date()

    changes, counts, worse, maybe_worse = {}, {}, [], []
    for name, measure in _measures(jobs, attempts).items():
        first, second = (
            _estimate(measure, *side, day_of, zone) for side in ((0, split), (split, END_OF_TIME))
        )
        changes[name] = change = _change(measure, first, second)
        if measure.span and not measure.more_is_better:
            counts[name] = first.cases if first else 0, second.cases if second else 0
        if change.verdict == (FELL if measure.more_is_better else ROSE):
            worse.append(name)
        elif change.verdict in (TOO_EARLY, CANNOT_TELL) and _is_suspect(measure, first, second):
            maybe_worse.append(name)
    lacks = (
        _too_little([day_of(attempt.start) for attempt in side], word)
        for side, word in ((before, "before"), (after, "after"))
    )
    return Split(
        split,
        *(Totals.of(before), Totals.of(after), VisitTotals.of(before), VisitTotals.of(after)),
        *(changes, counts, worse, maybe_worse),
        too_little=next(filter(None, lacks), None),
    )


def _measures(jobs: Sequence[JobLife], attempts: Sequence[Attempt]) -> dict[str, _Measure]:
    """All that is compared, by name.

    A job's turnaround and work count when they end. Counted by submission, the side after the split
    would lack its slowest jobs, which are still in the queue.
    """
    turnarounds, waits = [], []
    for job in jobs:
        if job.submitted and job.attempts and job.submitted <= (first := job.attempts[0]).start:
            if first.is_first:
                waits.append(_Case(first.start, (first.start - job.submitted) / HOUR))
            if job.finished:
                turnarounds.append(_Case(job.finished, (job.finished - job.submitted) / HOUR))
    evicted = [_Case(a.start, a.ending in EVICTIONS) for a in attempts]
    lost = [
        _Case(a.start, 0, a.kept)
        if a.ending in STOPS
        else _Case(a.start, a.seconds - a.kept, a.seconds)
        for a in attempts
    ]
    work = [_Case(a.end, max(0, a.kept - a.held) / HOUR, 0) for a in attempts]
    holds = [_Case(moment, 1, 0) for job in jobs for moment in job.holds]
    removals = [_Case(job.removed, 1, 0) for job in jobs if job.removed]
    span = _span(jobs)
    # Epochs miss the removal of a job that waits, and reach further back than the history.
    removals_span = _span(job for job in jobs if job.shows_removal) or span
    return {
        "turnaround_hours": _Measure(turnarounds, least=MINUTE / HOUR),
        "wait_hours": _Measure(waits, least=MINUTE / HOUR),
        "finished_hours_a_day": _Measure(work, span=span, more_is_better=True),
        "lost_share": _Measure(lost, is_share=True),
        "evicted_share": _Measure(evicted, is_share=True),
        "holds_a_day": _Measure(holds, span=span),
        "removals_a_day": _Measure(removals, span=removals_span),
    }


def _span(jobs: Iterable[JobLife]) -> tuple[int, int] | None:
    """From the first to the last moment at which a record of these jobs was written."""
    written: list[int] = []
    for job in jobs:
        written += (a.end for a in job.attempts if a.origin is not Origin.JOB_TOTALS)
        written += filter(None, [job.removed, *job.holds])
    return (min(written), max(written) + 1) if written else None


def _estimate(
    measure: _Measure, start: int, end: int, day_of: Callable[[int], date], zone: tzinfo
) -> _Estimate | None:
    """A ratio of sums, with its variance from leaving out one day at a time."""
    if measure.span:
        start, end = max(start, measure.span[0]), min(end, measure.span[1])
    cases = [case for case in measure.cases if start <= case.time < end]
    dates = [day_of(case.time) for case in cases]
    parts: dict[date, float] = defaultdict(float)
    wholes = defaultdict(float, _days_in(start, end, zone) if measure.span else ())
    for day, case in zip(dates, cases, strict=True):
        parts[day] += case.part
        wholes[day] += case.whole
    part, whole = sum(parts.values()), sum(wholes.values())
    if not whole:
        return None
    value = part / whole
    without = [(part - parts[day]) / (whole - w) if whole > w else 0.5 for day, w in wholes.items()]
    variance = sum((other - value) ** 2 for other in without) * (len(wholes) - 1) / len(wholes)
    adding = sum(case.part > 0 for case in cases)
    # Days that happen to agree, as with no eviction at all, prove no more than their cases do.
    if measure.is_share:
        padded = (value * len(cases) + 1) / (len(cases) + 2)
        variance = max(variance, padded * (1 - padded) / len(cases))
    elif measure.span and not measure.more_is_better:
        variance = max(variance, (part + 1) / whole**2)
    enough = len(wholes) >= _LEAST_SPAN if measure.span else not _too_little(dates, "")
    return _Estimate(value, variance, len(wholes), adding, enough)


def _days_in(start: int, end: int, zone: tzinfo) -> Iterator[tuple[date, float]]:
    """Each day, with how much of it lies between these times."""
    while start < end:
        day = datetime.fromtimestamp(start, zone).date()
        midnight = int(datetime.combine(day + timedelta(1), time(), zone).timestamp())
        yield day, (min(end, midnight) - start) / DAY
        start = midnight


def _too_little(dates: Sequence[date], side: str) -> str | None:
    """Why cases on these dates are too few to compare, or None if they are enough."""
    if not (days := set(dates)):
        return f"no attempt started {side} that time"
    if (span := (max(days) - min(days)).days + 1) < _LEAST_SPAN:
        return f"the attempts {side} it span {count(span, 'day')}, and a whole week is needed"
    if len(days) < _LEAST_DAYS:
        return f"jobs started on {count(len(days), 'day')} {side} it, and {_LEAST_DAYS} are needed"
    if len(dates) < _LEAST_CASES:
        return f"only {len(dates)} attempts started {side} it, of {_LEAST_CASES} needed"
    return None


def _change(measure: _Measure, before: _Estimate | None, after: _Estimate | None) -> Difference:
    first, second = (round(side.value, 6) if side else None for side in (before, after))
    if not (before or after):
        return Difference(None, None, None, None, NOT_RECORDED)
    if not (before and before.is_enough):
        return Difference(first, second, None, None, CANNOT_TELL)  # Waiting will bring no more.
    if not (after and after.is_enough):
        return Difference(first, second, None, None, TOO_EARLY)
    margin = _student_t(min(before.days, after.days) - 1)
    margin *= math.sqrt(before.variance + after.variance)
    difference = after.value - before.value
    low, high = max(difference - margin, -before.value), difference + margin
    if measure.is_share:
        high = min(high, 1 - before.value)
    if (high < 0 or low > 0) and abs(difference) > max(_SLIGHT * before.value, measure.least):
        verdict = FELL if high < 0 else ROSE
    elif max(-low, high) < max(_SMALL * before.value, measure.least) or first == second == 0:
        verdict = UNCHANGED
    else:
        verdict = TOO_EARLY
    return Difference(first, second, round(low, 6), round(high, 6), verdict)


def _is_suspect(measure: _Measure, before: _Estimate | None, after: _Estimate | None) -> bool:
    """Whether it got so much worse that it should be named even though that is not proven."""
    if not (before and after) or (measure.span and min(before.days, after.days) < 2):
        return False
    more, less = (before, after) if measure.more_is_better else (after, before)
    gap = more.value - less.value
    return more.cases >= _LEAST_SUSPECT and gap > max(_LARGE * less.value, measure.least)


def _student_t(freedom: int) -> float:
    """Student's t for 95%, by the Cornish-Fisher series: within 0.01 from 4 degrees of freedom."""
    return 1.96 + 2.372 / freedom + 2.823 / freedom**2 + 2.556 / freedom**3
