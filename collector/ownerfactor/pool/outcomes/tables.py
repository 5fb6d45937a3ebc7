"""The result of `outcomes`, as tables for a terminal and as a page."""

import math
from collections.abc import Iterable, Iterator
from datetime import date, datetime, timedelta, tzinfo
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from rich.table import Table

from ownerfactor.base.pages import render
from ownerfactor.base.words import printable
from ownerfactor.pool.outcomes import split_wording, wording
from ownerfactor.pool.outcomes.summary import Outcomes
from ownerfactor.pool.outcomes.totals import Totals
from ownerfactor.pool.outcomes.wording import CAUSES, NO_MACHINE, Story, hours, share, weeks
from ownerfactor.pool.output import table

_MOST_MACHINES = 20  # in the terminal
_MOST_DAYS = 28
_MOST_WEEKS = 104
_MOST_LABELS = 5  # as many as fit on a phone
_FEW_ATTEMPTS = 30
_ROUND = (1, 1.2, 1.6, 2, 3, 4, 6, 8, 10)


class Chart(NamedTuple):
    """What the page needs to draw its columns of days or weeks."""

    unit: str
    columns: dict[date, Totals | None]  # with none skipped, so that a gap shows as one
    partial: list[date]  # weeks that the records cover only in part
    label_every: int
    split: float | None  # as a share of the width
    top_share: float
    top_hours: float


def tables(result: Outcomes, story: Story) -> Iterator[Table | str]:
    if result.split:
        yield f"{story.verdict}. {story.comparison}\n"
        headings = ["", "Before", "After", "Change (95%)", "Verdict"]
        yield table(headings, split_wording.rows(result.split))
        yield f"{split_wording.LIMITS}\n"
    period = f" ({story.period})" if story.period else ""
    yield f"{story.headline}{period}. {story.lead}"
    yield f"Read {story.files}."
    yield from story.warnings
    if not result.totals.attempts:
        return
    if result.causes:
        rows = ((CAUSES[c.cause], f"{c.evictions:,}", hours(c.lost_hours)) for c in result.causes)
        yield from ("", table(["Cause", "Evictions", "Hours lost"], rows))
        yield from filter(None, [story.causes])
    yield from ("", _totals("Week of", weeks(result).items()))
    machines = ((printable(name) or NO_MACHINE, t) for name, t in result.machines.items())
    yield from ("", _totals("Machine", islice(machines, _MOST_MACHINES)))
    if (more := len(result.machines) - _MOST_MACHINES) > 0:
        yield f"These lost the most. --json and --html list the other {more:,} too."
    yield from filter(None, [story.machines])
    yield f"\n{story.visits}"
    yield f"\n{story.forecasts}"
    if bins := result.forecasts.bins:
        cases = (
            (f"{b.low:.0%} to {b.high:.0%}", f"{b.forecasts:,}", *map(share, b[-2:]))
            for b in reversed(bins)
        )
        yield from ("", table(["Forecast", "Attempts", "Mean chance", "Came true"], cases))


def _totals(heading: str, rows: Iterable[tuple[str, Totals]]) -> Table:
    return table(
        [heading, "Attempts", "Evictions", "Evicted", "Hours finished", "Hours lost"],
        (
            (
                label,
                *(f"{t.attempts:,}", f"{t.evictions:,}", share(t.evicted_share)),
                *(hours(t.finished_hours), hours(t.lost_hours)),
            )
            for label, t in rows
        ),
    )


def outcomes_page(result: Outcomes, story: Story, zone: tzinfo) -> str:
    return render(
        Path(__file__).with_name("outcomes.html"),
        result=result,
        story=story,
        chart=_chart(result, zone) if result.days else None,
        wording=wording,
        split_wording=split_wording,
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
    """The next number that is round, and whose half is round too."""
    unit = 10.0 ** math.floor(math.log10(value or 1))
    return next(size * unit for size in _ROUND if size * unit >= value * 0.9999)
