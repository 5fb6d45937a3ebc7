"""A replay's result, as tables for a terminal and as a page."""

from collections.abc import Iterator
from datetime import datetime, tzinfo
from pathlib import Path
from zoneinfo import ZoneInfo

from rich import box
from rich.table import Table

from ownerfactor.base.pages import render
from ownerfactor.base.words import count, listed
from ownerfactor.pool.replay.advice import FEWEST_BY_DAY, LOAD, advice, saved
from ownerfactor.pool.replay.offers import POLICIES
from ownerfactor.pool.replay.results import Accuracy, Evictions, JobLog, Length, Replay
from ownerfactor.pool.replay.workload import LOADS

_NAMES = {
    "random": "Random",
    "uptime_ratio": "Uptime ratio",
    "longest_idle": "Longest idle",
    "owner_factor": "OwnerFactor",
    "forecast": "Forecast",
    "oracle": "Oracle",
    "stock": "Stock",
    "stock_12h": "Stock, 12 h",
    "recommended": "Recommended",
    "keep_suspended": "Keep suspended",
    "flat_rate": "Flat rate",
}
_NONE = "-"


def tables(result: Replay, zone: tzinfo) -> Iterator[Table | str]:
    start, end = (datetime.fromtimestamp(edge, zone).date() for edge in (result.start, result.end))
    answer = advice(result)
    yield f"{answer.headline}. {answer.detail}\n"
    if answer.on_keeping_suspended:
        yield f"{answer.on_keeping_suspended}\n"
    yield f"{result.machines} machines, judged from {start} to {end} ({result.timezone})."
    if result.job_log:
        yield _about_jobs(result.job_log)
    yield _queue(result)
    yield from _by_day(next(length for length in result.lengths if length.hours == 4))
    yield _evictions(result.lengths)
    yield _accuracy(result.lengths)


def _about_jobs(log: JobLog) -> str:
    return (
        f"The log has {count(log.jobs, 'job')} of {count(log.users, 'user')}, with a median of "
        f"{log.median_hours:.1f} hours. {log.skipped:,} more were too short, too long, too large "
        "or unfinished."
    )


def _by_day(length: Length) -> Iterator[str]:
    if length.evictions:
        ours, chance = length.evictions["forecast"], length.evictions["random"]
        yield (
            f"\nBy day, {ours.percent:.1f}% of 4-hour jobs placed by the forecast are evicted, "
            f"against {chance.percent:.1f}% placed at random, in "
            f"{count(length.decisions, 'decision')}. With three quarters of the free machines in "
            f"use, it is {ours.crowded_percent:.1f}%."
        )


def _evictions(lengths: list[Length]) -> Table:
    def cell(found: Evictions | None) -> str:
        if found is None:
            return _NONE
        interval = "" if found.low is None else f" ({found.low:.0f}-{found.high:.0f})"
        return f"{found.percent:.1f}{interval}"

    table = _table(
        "Evictions in %, with 95% intervals",
        "Each policy picks its best quarter of the free machines, on weekdays from 08:00 to "
        "18:00. Jobs do not occupy machines.",
        ["Policy"],
        [f"{length.hours} h" for length in lengths],
    )
    for policy in POLICIES:
        table.add_row(_NAMES[policy], *(cell(n.evictions.get(policy)) for n in lengths))
    return table


def _accuracy(lengths: list[Length]) -> Table:
    def cell(found: Accuracy) -> str:
        return (
            _NONE if found.brier is None else f"{found.brier:.3f} ({found.calibration_error:.3f})"
        )

    table = _table(
        "Brier score (calibration error)",
        "All hours. Lower is better. The flat rate is each machine's own, over 30 days.",
        ["Chance"],
        [f"{length.hours} h" for length in lengths],
    )
    for name in ("forecast", "flat_rate"):
        table.add_row(_NAMES[name], *(cell(length.accuracy[name]) for length in lengths))
    return table


def _queue(result: Replay) -> Table:
    jobs = "the log's jobs" if result.job_log else "1, 4 and 8-hour jobs"
    loads = listed([f"{share:.0%}" for share in LOADS.values()])
    notes = [
        f"Jobs occupy machines and restart when evicted. The loads are {loads} of the free time.",
        "Held is the share of the owners' time with a job suspended on their machine.",
        "A number after a policy is a desktop's --min-chance.",
        *(
            ["Only Recommended and Keep suspended know how long jobs run."]
            if result.job_log
            else []
        ),
    ]
    table = _table(
        f"A queue of {jobs}, in hours",
        " ".join(notes),
        ["Load", "Policy"],
        ["Turn-\naround", "Longest\nwait", "Work\nfinished", "Work\nlost", "Held"],
    )
    for load in LOADS:
        for run in (run for run in result.queue if run.load == load):
            hours = (run.finished_hours, run.lost_hours)
            waits = (run.turnaround_hours, run.longest_wait_hours)
            table.add_row(
                load,
                _NAMES[run.policy] + (f" {run.gate:.2f}" if run.gate else ""),
                *(_NONE if figure is None else f"{figure:,.1f}" for figure in waits),
                *(f"{figure:,.0f}" for figure in hours),
                f"{run.owner_held_percent:.1f}%",
            )
        table.add_section()
    return table


def _table(title: str, caption: str, labels: list[str], figures: list[str]) -> Table:
    table = Table(
        *labels,
        title=f"\n{title}",
        title_justify="left",
        caption=caption,
        caption_justify="left",
        box=box.SIMPLE_HEAD,
        padding=(0, 1, 0, 0),
        show_edge=False,
    )
    for heading in figures:
        table.add_column(heading, justify="right")
    return table


def replay_page(result: Replay) -> str:
    zone = ZoneInfo(result.timezone)
    start, end = (datetime.fromtimestamp(edge, zone).date() for edge in (result.start, result.end))
    return render(
        Path(__file__).with_name("replay.html"),
        result=result,
        start=start,
        end=end,
        advice=advice(result),
        usual_load=LOAD,
        saved=saved,
        loads=LOADS,
        fewest_decisions=FEWEST_BY_DAY,
    )
