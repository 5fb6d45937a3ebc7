"""A replay's result, for a terminal."""

from collections.abc import Iterator
from datetime import datetime, tzinfo
from typing import Any

from rich import box
from rich.table import Table

from ownerfactor.replay.offers import POLICIES

_NAMES = {
    "random": "Random",
    "uptime_ratio": "Uptime ratio",
    "longest_idle": "Longest idle",
    "owner_factor": "OwnerFactor",
    "forecast": "Forecast",
    "oracle": "Oracle",
    "flat_rate": "Flat rate",
}
_NONE = "-"


def tables(result: dict[str, Any], zone: tzinfo) -> Iterator[Table | str]:
    start, end = (datetime.fromtimestamp(result[edge], zone).date() for edge in ("start", "end"))
    yield f"{result['machines']} machines, judged from {start} to {end} ({result['timezone']})."
    yield from _answer(next(length for length in result["lengths"] if length["hours"] == 4))
    yield _evictions(result["lengths"])
    yield _accuracy(result["lengths"])
    yield _queue(result["queue"])


def _answer(length: dict[str, Any]) -> Iterator[str]:
    if evictions := length["evictions"]:
        ours, chance = evictions["forecast"], evictions["random"]
        yield (
            f"By day, {ours['percent']:.1f}% of 4-hour jobs placed by the forecast are evicted, "
            f"against {chance['percent']:.1f}% placed at random. With three quarters of the free "
            f"machines in use, it is {ours['crowded_percent']:.1f}%."
        )


def _evictions(lengths: list[dict[str, Any]]) -> Table:
    def cell(found: dict[str, Any] | None) -> str:
        if found is None:
            return _NONE
        interval = "" if found["low"] is None else f" ({found['low']:.0f}-{found['high']:.0f})"
        return f"{found['percent']:.1f}{interval}"

    table = _table(
        "Evictions in %, with 95% intervals",
        "Each policy picks its best quarter of the free machines, on weekdays from 08:00 to "
        "18:00. Jobs do not occupy machines.",
        ["Policy"],
        [f"{length['hours']} h" for length in lengths],
    )
    for policy in POLICIES:
        table.add_row(_NAMES[policy], *(cell(n["evictions"].get(policy)) for n in lengths))
    return table


def _accuracy(lengths: list[dict[str, Any]]) -> Table:
    def cell(found: dict[str, Any]) -> str:
        if found["brier"] is None:
            return _NONE
        return f"{found['brier']:.3f} ({found['calibration_error']:.3f})"

    table = _table(
        "Brier score (calibration error)",
        "All hours. Lower is better. The flat rate is each machine's own, over 30 days.",
        ["Chance"],
        [f"{length['hours']} h" for length in lengths],
    )
    for name in ("forecast", "flat_rate"):
        table.add_row(_NAMES[name], *(cell(length["accuracy"][name]) for length in lengths))
    return table


def _queue(runs: list[dict[str, Any]]) -> Table:
    table = _table(
        "A queue of 1, 4 and 8-hour jobs, in hours",
        "Jobs occupy machines and restart when evicted. With a gate, a machine takes a job only "
        "if its chance is at least that.",
        ["Load", "Policy"],
        ["Gate", "Work lost", "Work finished", "Turnaround"],
    )
    load = None
    for run in runs:
        if run["load"] != load:
            table.add_section()
        load = run["load"]
        table.add_row(
            load,
            _NAMES[run["policy"]],
            _NONE if run["gate"] is None else f"{run['gate']:.2f}",
            f"{run['lost_hours']:,.0f}",
            f"{run['finished_hours']:,}",
            _NONE if run["turnaround_hours"] is None else f"{run['turnaround_hours']:,.1f}",
        )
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
