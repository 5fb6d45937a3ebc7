"""The page of `ownerfactor outcomes`."""

import math
from datetime import date, datetime, timedelta, tzinfo
from pathlib import Path
from typing import NamedTuple

from ownerfactor.base.pages import render
from ownerfactor.pool.outcomes import comparison, wording
from ownerfactor.pool.outcomes.summary import Outcomes
from ownerfactor.pool.outcomes.totals import Totals

_MOST_DAYS = 28
_MOST_WEEKS = 104
_MOST_LABELS = 5  # as many as fit on a phone
_FEW_ATTEMPTS = 30
_ROUND = (1, 1.2, 1.6, 2, 3, 4, 6, 8, 10)


class Chart(NamedTuple):
    unit: str
    columns: dict[date, Totals | None]  # with none skipped, so that a gap shows as one
    partial: list[date]  # weeks that the records cover only in part
    label_every: int
    split: float | None  # as a share of the width
    top_share: float
    top_hours: float


def outcomes_page(result: Outcomes, story: wording.Story, zone: tzinfo) -> str:
    return render(
        Path(__file__).with_name("outcomes.html"),
        result=result,
        story=story,
        chart=_chart(result, zone) if result.days else None,
        wording=wording,
        comparison=comparison,
        few=_FEW_ATTEMPTS,
    )


def _chart(result: Outcomes, zone: tzinfo) -> Chart:
    daily = (max(result.days) - min(result.days)).days < _MOST_DAYS
    totals, step = (result.days, timedelta(1)) if daily else (result.weeks, timedelta(7))
    count = min((max(totals) - min(totals)) // step + 1, _MOST_WEEKS)
    first = max(totals) - (count - 1) * step
    columns = {day: totals.get(day) for day in (first + index * step for index in range(count))}
    shown = list(filter(None, columns.values()))
    shares = [column.evicted_share for column in shown]
    split = None
    if result.split:
        since = result.split.time - datetime(*first.timetuple()[:3], tzinfo=zone).timestamp()
        split = since / (count * step.total_seconds())
        shares += result.split.before.evicted_share, result.split.after.evicted_share
    return Chart(
        unit="day" if daily else "week",
        columns=columns,
        partial=[] if daily else list(filter(result.is_partial, columns)),
        label_every=math.ceil(count / _MOST_LABELS),
        split=split if split and 0 < split < 1 else None,
        top_share=_round_up(max(shares)),
        top_hours=_round_up(max(column.worked_hours for column in shown)),
    )


def _round_up(value: float) -> float:
    """To a number whose half is round too."""
    unit = 10.0 ** math.floor(math.log10(value or 1))
    return next(size * unit for size in _ROUND if size * unit >= value * 0.9999)
