"""From files to the whole result."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from datetime import date, datetime, timedelta, tzinfo
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from ownerfactor.levels import QUARTER
from ownerfactor.outcomes.attempt import EVICTIONS, Source
from ownerfactor.outcomes.files import File, read_files
from ownerfactor.outcomes.forecasts import Forecasts, Judge
from ownerfactor.outcomes.ledger import Ledger
from ownerfactor.outcomes.merge import merged_jobs
from ownerfactor.outcomes.split import Split, compare
from ownerfactor.outcomes.totals import Tally, Totals


class Cause(NamedTuple):
    cause: str
    evictions: int
    lost_hours: float


class Outcomes(NamedTuple):
    totals: Totals
    causes: list[Cause]
    days: dict[date, Totals]
    weeks: dict[date, Totals]  # by Monday
    machines: dict[str, Totals]  # those that lost most come first; "" if it is not recorded
    from_job_totals: int  # attempts that have no record of their own
    split: Split | None
    forecasts: Forecasts
    files: list[File]

    def as_json(self) -> dict[str, Any]:
        rest = _plain(self)
        return {
            **rest.pop("totals"),
            **rest,
            "days": [{"day": str(day), **_plain(t)} for day, t in self.days.items()],
            "weeks": [{"week": str(day), **_plain(t)} for day, t in self.weeks.items()],
            "machines": [{"machine": m or None, **_plain(t)} for m, t in self.machines.items()],
        }


def summarise(paths: Iterable[Path], zone: tzinfo, split: int | None = None) -> Outcomes:
    """An attempt belongs to the day, and the side of `split`, on which it started."""
    before: dict[date, Tally] = defaultdict(Tally)
    after: dict[date, Tally] = defaultdict(Tally)
    machines: dict[str, Tally] = defaultdict(Tally)
    from_job_totals, job_totals = 0, Source.JOB_TOTALS

    @cache
    def day_of(quarter: int) -> date:
        return datetime.fromtimestamp(quarter * QUARTER, zone).date()

    ledger, judge = Ledger(), Judge()
    files = read_files(paths, zone, ledger)
    for job in merged_jobs(ledger.by_number()):
        for attempt in job:
            judge.add(attempt)
            side = after if split and attempt.start >= split else before
            side[day_of(attempt.start // QUARTER)].add(attempt)
            machines[attempt.machine].add(attempt)
            from_job_totals += attempt.source == job_totals
    whole = Tally.of(machines.values())
    by_machine = [(name, tally.totals()) for name, tally in sorted(machines.items())]
    return Outcomes(
        totals=whole.totals(),
        causes=[
            Cause(ending.name.lower(), whole.counts[ending], whole.hours(ending))
            for ending in sorted(EVICTIONS)
            if whole.counts[ending]
        ],
        days=_grouped([before, after], lambda day: day),
        weeks=_grouped([before, after], lambda day: day - timedelta(day.weekday())),
        machines=dict(sorted(by_machine, key=lambda item: -item[1].lost_hours)),
        from_job_totals=from_job_totals,
        split=compare(split, before, after) if split else None,
        forecasts=judge.result(),
        files=files,
    )


def _grouped(sides: list[dict[date, Tally]], key: Callable[[date], date]) -> dict[date, Totals]:
    groups = defaultdict(list)
    for side in sides:
        for day, tally in side.items():
            groups[key(day)].append(tally)
    return {day: Tally.of(groups[day]).totals() for day in sorted(groups)}


def _plain(value: Any) -> Any:
    if hasattr(value, "_asdict"):
        return {name: _plain(item) for name, item in value._asdict().items()}
    if isinstance(value, list):
        return list(map(_plain, value))
    return value
