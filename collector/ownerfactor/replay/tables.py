"""A replay's result, for a terminal."""

from collections.abc import Iterator
from datetime import datetime, tzinfo

from rich import box
from rich.table import Table

from ownerfactor.replay.offers import POLICIES
from ownerfactor.replay.results import RECOMMENDED, Accuracy, Evictions, JobLog, Length, Replay
from ownerfactor.replay.workload import LOADS
from ownerfactor.words import count, listed

_NAMES = {
    "random": "Random",
    "uptime_ratio": "Uptime ratio",
    "longest_idle": "Longest idle",
    "owner_factor": "OwnerFactor",
    "forecast": "Forecast",
    "oracle": "Oracle",
    RECOMMENDED: "Recommended",
    "flat_rate": "Flat rate",
}
_NONE = "-"


def tables(result: Replay, zone: tzinfo) -> Iterator[Table | str]:
    start, end = (datetime.fromtimestamp(edge, zone).date() for edge in (result.start, result.end))
    yield f"{result.machines} machines, judged from {start} to {end} ({result.timezone})."
    if result.job_log:
        yield _about_jobs(result.job_log)
    yield _answer(result)
    yield from _by_day(next(length for length in result.lengths if length.hours == 4))
    yield _evictions(result.lengths)
    yield _accuracy(result.lengths)
    yield _queue(result)


def _about_jobs(log: JobLog) -> str:
    return (
        f"The log has {count(log.jobs, 'job')} of {count(log.users, 'user')}, with a median of "
        f"{log.median_hours:.1f} hours. {log.skipped:,} more were too short, too long, too large "
        "or unfinished."
    )


def _answer(result: Replay) -> str:
    ours, chance = (result.run("medium", policy) for policy in (RECOMMENDED, "random"))
    if not (result.can_tell("medium") and chance.finished_hours):
        return (
            f"There is too little to tell: {count(result.queue_decisions, 'decision')}, and "
            f"{count(chance.evictions, 'eviction')} with jobs placed at random."
        )
    return (
        f"With `ownerfactor setup` execute, manager and submit, jobs at medium load lose "
        f"{ours.lost_hours:,.0f} hours of work and finish {ours.finished_hours:,.0f}. Placed at "
        f"random, they lose {chance.lost_hours:,.0f} and finish {chance.finished_hours:,.0f}. "
        f"That is from {count(result.queue_decisions, 'decision')}."
    )


def _by_day(length: Length) -> Iterator[str]:
    if length.evictions:
        ours, chance = length.evictions["forecast"], length.evictions["random"]
        yield (
            f"By day, {ours.percent:.1f}% of 4-hour jobs placed by the forecast are evicted, "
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
        "With a gate, a desktop takes a job only if its chance is at least that.",
        *(["Only Recommended knows how long jobs run."] if result.job_log else []),
        *(["The chances are those of --private."] if result.private else []),
    ]
    table = _table(
        f"A queue of {jobs}, in hours",
        " ".join(notes),
        ["Load", "Policy"],
        ["Gate", "Work\nlost", "Work\nfinished", "Turn-\naround", "Longest\nwait"],
    )
    for load in LOADS:
        for run in (run for run in result.queue if run.load == load):
            hours = (run.lost_hours, run.finished_hours)
            waits = (run.turnaround_hours, run.longest_wait_hours)
            table.add_row(
                load,
                _NAMES[run.policy],
                _NONE if run.gate is None else f"{run.gate:.2f}",
                *(f"{figure:,.0f}" for figure in hours),
                *(_NONE if figure is None else f"{figure:,.1f}" for figure in waits),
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
        show_edge=False,
    )
    for heading in figures:
        table.add_column(heading, justify="right")
    return table
