"""The result in sentences, for the terminal and the page alike."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, tzinfo
from typing import NamedTuple

from ownerfactor.base.levels import HOUR
from ownerfactor.base.words import brief, count, duration, listed, printable
from ownerfactor.pool.outcomes.split import (
    CANNOT_TELL,
    FELL,
    NOT_RECORDED,
    ROSE,
    TOO_EARLY,
    UNCHANGED,
    Difference,
    Split,
)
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
SPLIT_LIMITS = (
    "The records cannot show jobs that still wait or run, so a growing queue appears only as they "
    "end. Nor can they show why anything changed: holidays, other jobs or fewer submissions move "
    "these figures too."
)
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
        verdict=_verdict(split) if split else None,
        comparison=_grounds(split, zone, result.timezone) if split else None,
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


# Before against after, for --split.


class _Wording(NamedTuple):
    label: str
    noun: str
    figure: Callable[[float], str]
    unit: str = ""


def _length(hours: float) -> str:
    return duration(hours * HOUR)


def _rate(value: float) -> str:
    return f"{value:,.{0 if value >= 100 or not value else 1 if value >= 1 else 2}f}"


_TURNAROUND = "turnaround_hours"
_WORDINGS = {
    _TURNAROUND: _Wording("Mean turnaround", "turnaround", _length),
    "wait_hours": _Wording("Mean wait", "waiting", _length),
    "finished_hours_a_day": _Wording("Finished h/day", "finished work", _rate, " hours a day"),
    "lost_share": _Wording("Work lost", "work lost", "{:.1%}".format),
    "evicted_share": _Wording("Evicted", "evictions", "{:.1%}".format, " of attempts"),
    "holds_a_day": _Wording("Holds a day", "holds", _rate, " a day"),
    "removals_a_day": _Wording("Removals a day", "removals", _rate, " a day"),
}


def _verdict(split: Split) -> str:
    """One sentence, which leads with turnaround and names all that got worse."""
    turnaround = split.changes[_TURNAROUND]
    told = turnaround.verdict in (ROSE, FELL)
    worse = _nouns(name for name in split.worse if name != _TURNAROUND)
    harms = [f"{worse} got worse"] if worse else []
    if split.maybe_worse:
        harms.append(f"{_nouns(split.maybe_worse)} may have got worse")
    if told:
        opening = _moved(split, _TURNAROUND)
    elif split.too_little and not split.worse:
        early = split.changes["evicted_share"].verdict == TOO_EARLY
        opening = f"it is {TOO_EARLY}" if early else "too little is recorded before the split"
    elif turnaround.verdict == UNCHANGED:
        opening = "turnaround shows no clear change"
    elif turnaround.verdict == TOO_EARLY:
        opening = "turnaround is not clear yet"
    else:
        opening = "turnaround cannot be compared"
    if harms:
        joint = "and" if turnaround.verdict == ROSE else "but"
        return _capital(f"{opening}, {joint} {', and '.join(harms)}")
    if split.too_little:
        return _capital(opening)
    return _capital(f"{opening}, and nothing {'else ' * bool(split.worse)}got clearly worse")


def _grounds(split: Split, zone: tzinfo, zone_name: str) -> str:
    """The figures behind the verdict, the worse ones first."""
    when = f"{datetime.fromtimestamp(split.time, zone):%Y-%m-%d %H:%M}"
    lack = f", but {split.too_little}" if split.too_little else ""
    sentences = [f"the split is at {when} ({zone_name}){lack}"]
    clear = [name for name, change in split.changes.items() if change.verdict in (ROSE, FELL)]
    for name in dict.fromkeys(split.worse + split.maybe_worse + clear):
        if name in split.maybe_worse:
            sentences.append(f"{_moved(split, name)}, though chance could explain that")
        elif name != _TURNAROUND:
            sentences.append(_moved(split, name))
    for kind, sentence in (
        (TOO_EARLY, "good and bad days could still hide a change in {}"),
        (CANNOT_TELL, "too little is recorded before the split to compare {}"),
        (NOT_RECORDED, "these records do not give {}"),
    ):
        names = (name for name, change in split.changes.items() if change.verdict == kind)
        nouns = _nouns(name for name in names if name not in split.maybe_worse)
        if nouns and not split.too_little:
            sentences.append(sentence.format(nouns))
    if all(change.verdict == UNCHANGED for change in split.changes.values()):
        sentences.append("any real change is small")
    return " ".join(f"{_capital(sentence)}." for sentence in sentences)


def split_rows(split: Split) -> Iterator[tuple[str, ...]]:
    """A label, the figures before and after, the interval of the change, and the verdict."""
    for name, change in split.changes.items():
        wording = _WORDINGS[name]
        figures = ("-" if value is None else wording.figure(value) for value in change[:2])
        outcome = change.verdict
        if outcome in (ROSE, FELL):
            outcome += ", worse" if name in split.worse else ", better"
        yield wording.label, *figures, _interval(change, wording), outcome
    yield "Attempts", f"{split.before.attempts:,}", f"{split.after.attempts:,}", "", ""
    sides = split.visits_before, split.visits_after
    if any(side.held_hours for side in sides):
        yield "Visits survived", *(f"{side.survived:,}" for side in sides), "", ""
        yield "Hours suspended", *(_rate(side.held_hours) for side in sides), "", ""


def _moved(split: Split, name: str) -> str:
    wording, change = _WORDINGS[name], split.changes[name]
    verb = change.verdict if change.verdict in (ROSE, FELL) else "went"
    before, after = (wording.figure(value or 0) for value in change[:2])
    text = f"{wording.noun} {verb} from {before} to {after}{wording.unit}"
    if name in split.counts:
        text += " ({:,} before, {:,} after)".format(*split.counts[name])
    return text


def _interval(change: Difference, wording: _Wording) -> str:
    if change.low is None or change.high is None:
        return "-"
    if wording.figure not in (_length, _rate):
        return f"{100 * change.low:+.1f} to {100 * change.high:+.1f} pt"
    ends = change.low, change.high
    figure = _rate if wording.figure is _rate else lambda hours: brief(hours * HOUR)
    return " to ".join(f"{'-' if end < 0 else '+'}{figure(abs(end))}" for end in ends)


def _nouns(names: Iterable[str]) -> str:
    nouns = [_WORDINGS[name].noun for name in names]
    return listed(nouns) if nouns else ""


def _capital(text: str) -> str:
    return text[0].upper() + text[1:]
