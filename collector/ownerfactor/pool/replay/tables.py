"""A replay's result, as tables for a terminal and as a page."""

from collections.abc import Iterator
from datetime import date, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from rich.table import Table

from ownerfactor.base.pages import render
from ownerfactor.base.words import count, listed
from ownerfactor.pool.output import table
from ownerfactor.pool.replay.advice import FEWEST_BY_DAY, LOAD, advice, saved
from ownerfactor.pool.replay.offers import POLICIES
from ownerfactor.pool.replay.results import Accuracy, Evictions, JobLog, LengthResult, Replay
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


def tables(result: Replay) -> Iterator[Table | str]:
    start, end = _dates(result)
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


def _dates(result: Replay) -> list[date]:
    zone = ZoneInfo(result.timezone)
    return [datetime.fromtimestamp(edge, zone).date() for edge in (result.start, result.end)]


def _about_jobs(log: JobLog) -> str:
    return (
        f"The log has {count(log.jobs, 'job')} of {count(log.users, 'user')}, with a median of "
        f"{log.median_hours:.1f} hours. {log.skipped:,} more were too short, too long, too large "
        "or unfinished."
    )


def _by_day(length: LengthResult) -> Iterator[str]:
    if length.evictions:
        ours, chance = length.evictions["forecast"], length.evictions["random"]
        yield (
            f"\nBy day, {ours.percent:.1f}% of 4-hour jobs placed by the forecast are evicted, "
            f"against {chance.percent:.1f}% placed at random, in "
            f"{count(length.decisions, 'decision')}. With three quarters of the free machines in "
            f"use, it is {ours.crowded_percent:.1f}%."
        )


def _evictions(lengths: list[LengthResult]) -> Table:
    def cell(found: Evictions | None) -> str:
        if found is None:
            return _NONE
        interval = "" if found.low is None else f" ({found.low:.0f}-{found.high:.0f})"
        return f"{found.percent:.1f}{interval}"

    return table(
        ["Policy", *(f"{length.hours} h" for length in lengths)],
        ((_NAMES[name], *(cell(n.evictions.get(name)) for n in lengths)) for name in POLICIES),
        title="Evictions in %, with 95% intervals",
        caption="Each policy picks its best quarter of the free machines, on weekdays from 08:00 "
        "to 18:00. Jobs do not occupy machines.",
    )


def _accuracy(lengths: list[LengthResult]) -> Table:
    def cell(found: Accuracy) -> str:
        return (
            _NONE if found.brier is None else f"{found.brier:.3f} ({found.calibration_error:.3f})"
        )

    chances = "forecast", "flat_rate"
    return table(
        ["Chance", *(f"{length.hours} h" for length in lengths)],
        ((_NAMES[name], *(cell(n.accuracy[name]) for n in lengths)) for name in chances),
        title="Brier score (calibration error)",
        caption="All hours. Lower is better. The flat rate is each machine's own, over 30 days.",
    )


def _queue(result: Replay) -> Table:
    jobs = "the log's jobs" if result.job_log else "1, 4 and 8-hour jobs"
    loads = listed([f"{share:.0%}" for share in LOADS.values()])
    notes = [
        f"Jobs occupy machines and restart when evicted. The loads are {loads} of the free time.",
        "Held is the share of the owners' time with a job suspended on their machine.",
        "A number after a policy is a desktop's --min-chance.",
    ]
    if result.job_log:
        notes.append("Only Recommended and Keep suspended know how long jobs run.")
    runs = table(
        [
            "Load",
            "Policy",
            "Turn-\naround",
            "Longest\nwait",
            "Work\nfinished",
            "Work\nlost",
            "Held",
        ],
        labels=2,
        title=f"A queue of {jobs}, in hours",
        caption=" ".join(notes),
    )
    for load in LOADS:
        for run in (run for run in result.queue if run.load == load):
            hours = (run.finished_hours, run.lost_hours)
            waits = (run.turnaround_hours, run.longest_wait_hours)
            runs.add_row(
                load,
                _NAMES[run.policy] + (f" {run.gate:.2f}" if run.gate else ""),
                *(_NONE if figure is None else f"{figure:,.1f}" for figure in waits),
                *(f"{figure:,.0f}" for figure in hours),
                f"{run.owner_held_percent:.1f}%",
            )
        runs.add_section()
    return runs


def replay_page(result: Replay) -> str:
    start, end = _dates(result)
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
