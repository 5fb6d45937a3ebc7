"""The result in sentences, for the terminal and the page alike."""

from collections.abc import Iterator
from datetime import datetime, tzinfo
from typing import NamedTuple

from ownerfactor.levels import HOUR
from ownerfactor.outcomes.forecasts import Forecasts
from ownerfactor.outcomes.split import TOO_EARLY, Change, Split
from ownerfactor.outcomes.summary import Outcomes
from ownerfactor.outcomes.totals import Totals
from ownerfactor.words import count, duration, listed, printable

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
    files: str
    period: str
    headline: str
    lead: str
    verdict: str | None
    comparison: str | None
    causes: str | None
    machines: str | None
    forecasts: str
    warnings: list[str]


def tell(result: Outcomes, zone: tzinfo) -> Story:
    totals, days = result.totals, list(result.days)
    verdict, comparison = _comparison(result.split, zone) if result.split else (None, None)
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
        period=" to ".join(dict.fromkeys(map(str, days[:1] + days[-1:]))),
        headline=headline,
        lead=lead,
        verdict=verdict,
        comparison=comparison,
        causes=_causes(result),
        machines=_machines(result),
        forecasts=" ".join(_forecasts(result.forecasts)),
        warnings=list(_warnings(result)),
    )


def share(value: float | None) -> str:
    return "-" if value is None else f"{value:.1%}"


def hours(value: float) -> str:
    return f"{value:,.{0 if value >= 100 or not value else 1 if value >= 1 else 3}f}"


def in_brief(totals: Totals) -> str:
    return (
        f"{totals.evictions:,} of {count(totals.attempts, 'attempt')} evicted, "
        f"{_time(totals.finished_hours)} finished, {_time(totals.lost_hours)} lost"
    )


def split_rows(split: Split) -> Iterator[tuple[str, ...]]:
    yield "Attempts", f"{split.before.attempts:,}", f"{split.after.attempts:,}", "", ""
    for label, change in ("Evicted", split.evicted_share), ("Work lost", split.lost_share):
        yield label, share(change.before), share(change.after), _interval(change), change.verdict


def _interval(change: Change) -> str:
    if change.low is None or change.high is None:
        return "-"
    return f"{100 * change.low:+.1f} to {100 * change.high:+.1f}"


def _time(in_hours: float) -> str:
    return f"{hours(in_hours)} hours" if in_hours >= 2 else duration(round(in_hours * HOUR))


def _files(result: Outcomes) -> str:
    names = [printable(file.path) for file in result.files]
    if len(names) > _MOST_FILES:
        names[_MOST_FILES - 1 :] = [f"{len(names) - _MOST_FILES + 1:,} more files"]
    return listed(names)


def _comparison(split: Split, zone: tzinfo) -> tuple[str, str]:
    """The verdict, and its grounds."""
    when = f"{datetime.fromtimestamp(split.time, zone):%Y-%m-%d %H:%M}".removesuffix(" 00:00")
    change = split.evicted_share
    if split.too_little:
        return f"It is {TOO_EARLY}", f"The split is at {when}, but {split.too_little}."
    shares = f"from {share(change.before)} to {share(change.after)} of attempts"
    if change.verdict in ("fell", "rose"):
        grounds = f"The split is at {when}, and the change is more than chance would explain."
        return f"Evictions {change.verdict} {shares}", grounds
    grounds = f"The split is at {when}. Evictions went {shares}"
    if change.verdict == TOO_EARLY:
        return f"It is {TOO_EARLY}", f"{grounds}, but good and bad days could explain that."
    return f"There is {change.verdict}", f"{grounds}. Any real change is small."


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
