"""The result in sentences, for the terminal and the page alike."""

from collections.abc import Iterator
from datetime import tzinfo
from typing import NamedTuple

from ownerfactor.base.levels import HOUR
from ownerfactor.base.words import count, duration, listed, printable
from ownerfactor.pool.outcomes import split_wording
from ownerfactor.pool.outcomes.summary import Outcomes
from ownerfactor.pool.outcomes.totals import Forecasts, Totals, VisitTotals

CAUSES = {
    "owner": "The owner came back",
    "probably_owner": "Probably the owner (suspended first)",
    "shutdown": "Shutdown or hibernation",
    "lost_contact": "Lost contact with the machine",
    "command": "A vacate or drain command",
    "other_job": "Another job took the slot",
    "other": "A fault, or the job's own policy",
    "unknown": "The record does not say",
}
NO_MACHINE = "(not recorded)"
_FEW_FORECASTS = 30
_MOST_FILES = 6


class Story(NamedTuple):
    """Each passage that the terminal and the page show. None is one with nothing to say."""

    files: str
    period: str
    headline: str
    lead: str
    verdict: str | None
    comparison: str | None
    causes: str | None
    machines: str | None
    visits: str | None
    forecasts: str
    warnings: list[str]


def tell(result: Outcomes, zone: tzinfo) -> Story:
    totals, days = result.totals, list(result.days)
    split = result.split
    period = " to ".join(dict.fromkeys(map(str, days[:1] + days[-1:])))
    headline, lead = "No attempt has ended yet", "These records hold no job that ran on a slot."
    if totals.attempts:
        headline = f"{totals.evictions:,} of {count(totals.attempts, 'attempt')} evicted"
        lead = (
            f"Jobs finished {_time(totals.finished_hours)} of work, and lost "
            f"{_time(totals.lost_hours)} ({share(totals.lost_share)}) to evictions."
        )
    if totals.stopped:
        lead += (
            f" Besides, {count(totals.stopped, 'attempt')} ended in a removal or a hold, "
            f"after {_time(totals.stopped_hours)}."
        )
    return Story(
        files=_files(result),
        period=period and f"{period}, {result.timezone}",
        headline=headline,
        lead=lead,
        verdict=split_wording.verdict(split) if split else None,
        comparison=split_wording.grounds(split, zone, result.timezone) if split else None,
        causes=_causes(result),
        machines=_machines(result),
        visits=" ".join(_visits(result.visits)) if totals.attempts else None,
        forecasts=" ".join(_forecasts(result.forecasts)),
        warnings=list(_warnings(result)),
    )


def share(value: float | None) -> str:
    return "-" if value is None else f"{value:.1%}"


def hours(value: float) -> str:
    return f"{value:,.{0 if value >= 100 or not value else 1 if value >= 1 else 3}f}"


def weeks(result: Outcomes) -> dict[str, Totals]:
    return {f"{day}{' (part)' * result.is_partial(day)}": t for day, t in result.weeks.items()}


def in_brief(totals: Totals) -> str:
    return (
        f"{totals.evictions:,} of {count(totals.attempts, 'attempt')} evicted, "
        f"{_time(totals.finished_hours)} finished, {_time(totals.lost_hours)} lost"
    )


def _time(in_hours: float) -> str:
    return f"{hours(in_hours)} hours" if in_hours >= 2 else duration(round(in_hours * HOUR))


def _files(result: Outcomes) -> str:
    names = [printable(file.path) for file in result.files]
    if len(names) > _MOST_FILES:
        names[_MOST_FILES - 1 :] = [f"{len(names) - _MOST_FILES + 1:,} more files"]
    return listed(names)


def _visits(visits: VisitTotals) -> Iterator[str]:
    if visits.held_hours or visits.survived:
        yield (
            f"Jobs survived {count(visits.survived, 'visit')}, and were held suspended for "
            f"{_time(visits.held_hours)} in all, which the hours finished and lost include."
        )
        limit = "the 10 minutes after which stock HTCondor evicts a job"
        least, most = _time(visits.saved_hours), _time(visits.saved_hours_at_most)
        if visits.saved_hours_at_most > visits.saved_hours:
            yield (
                f"At least {visits.survived_long:,} of those visits outlasted {limit}. That saved "
                f"{f'from {least} to' if visits.saved_hours else 'up to'} {most} of work. Only an "
                "event log says when each visit came, and so how much."
            )
        elif visits.survived_long:
            yield (
                f"Of those visits, {visits.survived_long:,} outlasted {limit}. That saved {least} "
                "of work."
            )
        elif visits.survived:
            yield f"None is known to have outlasted {limit}, so no work counts as saved."
    else:
        yield "No suspension is recorded."
    if visits.unseen:
        yield f"The records do not give the suspensions of {count(visits.unseen, 'attempt')}."


def _causes(result: Outcomes) -> str | None:
    untold = sum(c.evictions for c in result.causes if c.cause in ("unknown", "probably_owner"))
    if not untold:
        return None
    return (
        f"For {count(untold, 'eviction')}, the records cannot tell the owner from other causes. "
        "HTCondor gives the cause from version 24.3, in epochs and event logs."
    )


def _machines(result: Outcomes) -> str | None:
    if not result.from_job_totals:
        return None
    return (
        f"The machine is not recorded for {count(result.from_job_totals, 'attempt')}, because the "
        "history names only a job's last one. So machines look better here than they were. "
        "Epochs name them all, and `ownerfactor setup submit` turns those on."
    )


def _forecasts(found: Forecasts) -> Iterator[str]:
    if found.judged:
        yield (
            f"In {count(found.judged, 'attempt')}, the forecast gave a mean chance of "
            f"{share(found.chance)} that the machine would stay free for as long as the job "
            f"was expected to need. It did in {share(found.came_true)}."
        )
        if found.finished != found.came_true:
            yield f"Counting those that outlasted a suspension, {share(found.finished)} finished."
        if found.judged < _FEW_FORECASTS:
            yield "That is too few to judge the forecast by."
    elif not found.other_cause:
        yield (
            "No forecast could be judged. That needs epochs or a startd_history, from after "
            "`ownerfactor setup submit` was run on the access point."
        )
    for number, remark in (
        (found.other_cause, "Left out, as something other than the owner ended it"),
        (found.suspensions_unseen, "Taken as left alone, with no record of suspensions"),
    ):
        if number:
            yield f"{remark}: {count(number, 'attempt')}."


def _warnings(result: Outcomes) -> Iterator[str]:
    for file in result.files:
        if file.unreadable:
            records = count(file.unreadable, "damaged record")
            yield f"Left out {records} in {printable(file.path)}."
        if file.guessed_year:
            yield (
                f"The dates in {printable(file.path)} have no year. Going by when the file was "
                f"last changed, they begin in {file.guessed_year}."
            )
    if result.taken_as_saved:
        yield (
            f"The work of {count(result.taken_as_saved, 'eviction')} is taken as saved, as the job "
            "asks for with ON_EXIT_OR_EVICT. The history does not say whether it was."
        )
    if result.split and result.taken_as_held:
        yield (
            f"For {count(result.taken_as_held, 'attempt')}, the epochs do not tell a hold from a "
            "removal, and a hold is assumed. The history would tell."
        )
    kinds = {file.kind for file in result.files} - {None}
    if kinds == {"history"}:
        yield (
            "The history leaves out jobs that are still in the queue, and so the latest days "
            "show too few evictions."
        )
    if kinds == {"startd_history"}:
        yield (
            "A startd_history leaves out attempts that ended in a crash or a power cut, and takes "
            "condor_vacate_job for a removal."
        )
