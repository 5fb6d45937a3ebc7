"""The result, for a terminal."""

from collections.abc import Iterable, Iterator
from itertools import islice

from rich import box
from rich.table import Column, Table

from ownerfactor.base.words import printable
from ownerfactor.pool.outcomes import comparison
from ownerfactor.pool.outcomes.summary import Outcomes
from ownerfactor.pool.outcomes.totals import Totals
from ownerfactor.pool.outcomes.wording import CAUSES, NO_MACHINE, Story, hours, share, weeks

_MOST_MACHINES = 20


def tables(result: Outcomes, story: Story) -> Iterator[Table | str]:
    if result.split:
        yield f"{story.verdict}. {story.comparison}\n"
        headings = ["", "Before", "After", "Change (95%)", "Verdict"]
        yield _table(headings, comparison.rows(result.split))
        yield f"{comparison.LIMITS}\n"
    period = f" ({story.period})" if story.period else ""
    yield f"{story.headline}{period}. {story.lead}"
    yield f"Read {story.files}."
    yield from story.warnings
    if not result.totals.attempts:
        return
    if result.causes:
        rows = ((CAUSES[c.cause], f"{c.evictions:,}", hours(c.lost_hours)) for c in result.causes)
        yield from ("", _table(["Cause", "Evictions", "Hours lost"], rows))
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
        yield from ("", _table(["Forecast", "Attempts", "Mean chance", "Came true"], cases))


def _totals(heading: str, rows: Iterable[tuple[str, Totals]]) -> Table:
    return _table(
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


def _table(headings: list[str], rows: Iterable[tuple[str, ...]]) -> Table:
    label, *figures = headings
    table = Table(
        Column(label, overflow="fold"),
        *(Column(heading, justify="right", overflow="fold") for heading in figures),
        box=box.SIMPLE_HEAD,
        show_edge=False,
        padding=(0, 1, 0, 0),
    )
    for row in rows:
        table.add_row(*row)
    return table
