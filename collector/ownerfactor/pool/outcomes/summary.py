"""The whole result of `outcomes`, from files of records."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from datetime import date, datetime, timedelta, tzinfo
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from ownerfactor.pool.outcomes.attempt import EVICTIONS, Attempt, Ending, Origin
from ownerfactor.pool.outcomes.files import FileRead, JobRecords
from ownerfactor.pool.outcomes.split import Split, compare
from ownerfactor.pool.outcomes.totals import Forecasts, Totals, VisitTotals, judge
from ownerfactor.pool.output import for_json

_Key = TypeVar("_Key", date, str, Ending)


class Cause(NamedTuple):
    cause: str
    evictions: int
    lost_hours: float


class Outcomes(NamedTuple):
    totals: Totals
    timezone: str
    holds: int
    removals: int  # of jobs, also while they waited
    causes: list[Cause]
    days: dict[date, Totals]
    weeks: dict[date, Totals]  # by Monday
    machines: dict[str, Totals]  # those that lost most come first; "" if it is not recorded
    from_job_totals: int  # attempts that have no record of their own
    taken_as_saved: int  # of those, the evictions of jobs that ask for their files to be saved
    taken_as_held: int  # attempts that may have ended in a removal instead
    visits: VisitTotals
    split: Split | None
    forecasts: Forecasts
    files: list[FileRead]

    def is_partial(self, week: date) -> bool:
        """Whether the records begin after this Monday, or end before its Sunday."""
        return week < min(self.days) or week + timedelta(6) > max(self.days)

    def as_json(self) -> dict[str, Any]:
        rest = for_json(self)
        if split := rest["split"]:
            split |= split.pop("changes")
            for name, (before, after) in split.pop("counts").items():
                split[name] |= {"count_before": before, "count_after": after}
        return {
            **rest.pop("totals"),
            **rest,
            "days": [{"day": str(day), **for_json(t)} for day, t in self.days.items()],
            "weeks": [
                {"week": str(day), **for_json(totals), "partial": self.is_partial(day)}
                for day, totals in self.weeks.items()
            ],
            "machines": [{"machine": m or None, **for_json(t)} for m, t in self.machines.items()],
        }


def summarise(paths: Iterable[Path], zone: tzinfo, split: int | None = None) -> Outcomes:
    """Sum up the files. An attempt belongs to the day, and the side of `split`, of its start."""
    records = JobRecords(paths, zone)
    jobs = list(records.jobs())
    attempts = [attempt for job in jobs for attempt in job.attempts]

    def day_of(attempt: Attempt) -> date:
        return datetime.fromtimestamp(attempt.start, zone).date()

    def week_of(attempt: Attempt) -> date:
        day = day_of(attempt)
        return day - timedelta(day.weekday())

    days = _grouped(attempts, day_of)
    machines = _grouped(attempts, lambda attempt: attempt.machine)
    saving = (attempt for job in jobs if job.saves_at_eviction for attempt in job.attempts)
    return Outcomes(
        totals=Totals.of(attempts),
        timezone=_name_of(zone, days),
        holds=sum(len(job.holds) for job in jobs),
        removals=sum(job.removed is not None for job in jobs),
        causes=[
            Cause(ending.name.lower(), totals.evictions, totals.lost_hours)
            for ending, totals in _grouped(attempts, lambda attempt: attempt.ending).items()
            if ending in EVICTIONS
        ],
        days=days,
        weeks=_grouped(attempts, week_of),
        machines=dict(sorted(machines.items(), key=lambda item: -item[1].lost_hours)),
        from_job_totals=sum(attempt.origin is Origin.JOB_TOTALS for attempt in attempts),
        taken_as_saved=sum(a.origin is Origin.JOB_TOTALS and a.ending in EVICTIONS for a in saving),
        taken_as_held=sum(
            job.attempts[-1].ending is Ending.STOPPED and job.attempts[-1].end in job.holds
            for job in jobs
            if job.attempts
        ),
        visits=VisitTotals.of(attempts),
        split=compare(jobs, split, zone) if split else None,
        forecasts=judge(attempts),
        files=sorted(records.files, key=lambda file: file.path),
    )


def _grouped(attempts: Iterable[Attempt], key: Callable[[Attempt], _Key]) -> dict[_Key, Totals]:
    groups = defaultdict(list)
    for attempt in attempts:
        groups[key(attempt)].append(attempt)
    return {name: Totals.of(groups[name]) for name in sorted(groups)}


def _name_of(zone: tzinfo, days: Iterable[date]) -> str:
    """The zone's name. This machine's own has only its short names, such as CET/CEST."""
    noons = [datetime(day.year, day.month, day.day, 12) for day in days] or [datetime.now()]
    return getattr(zone, "key", None) or "/".join(dict.fromkeys(str(zone.tzname(n)) for n in noons))
