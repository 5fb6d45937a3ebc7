"""The plain answer that opens the report: how good is this machine for jobs, and when?"""

from itertools import groupby
from typing import NamedTuple

from ownerfactor.base.levels import DAY
from ownerfactor.base.words import clock, count, duration, listed, percent
from ownerfactor.desktop.views.week import DAYS, HOURS, JOB_HOURS, Week, as_shown, hour_name

# By the free share of known time, or the share of jobs left alone, whichever is less.
# Unlike OwnerFactor, both count time off against a machine.
_GRADES = ((0.9, "Excellent"), (0.7, "Good"), (0.45, "Fair"), (0, "Poor"))
_GOOD = 0.7
_ENOUGH_TO_JUDGE = 6 * DAY
_NEARLY_AS_GOOD = 0.1


class Verdict(NamedTuple):
    headline: str
    detail: str


def verdict(week: Week, learning_seconds: int, at: int, chance: float | None) -> Verdict:
    """The machine's grade in words. `chance` is that of a job of JOB_HOURS that starts at `at`."""
    if not (overall := week.shares()):
        return Verdict("Nothing is known about this machine", "No recent time was recorded.")
    if week.known_seconds < (enough := min(_ENOUGH_TO_JUDGE, learning_seconds)):
        return Verdict(
            "Too early to tell",
            f"In the {duration(week.known_seconds)} recorded so far, this machine was free for "
            f"{percent(overall.free)} of the time. It takes {duration(enough)} to see when it "
            "suits jobs.",
        )
    merit = overall.free if week.left_alone is None else min(overall.free, week.left_alone)
    grade, when = _grade(merit), _when(week)
    headline = f"{grade} for jobs{when}"
    promises_now = grade == "Excellent" or (grade == "Good" and "best" not in when)
    if promises_now and chance is not None and as_shown(chance) < _GOOD:
        headline = f"Mostly free, but a {_grade(chance).lower()} choice at {clock(at)}"

    parts = [f"{percent(free)} {name}" for name, free in week.free_by_part().items()]
    by_part = f": {listed(parts)}" if parts else ""
    sentences = [f"This machine is free for {percent(overall.free)} of the time{by_part}."]
    if (dozing := week.dozing_seconds / week.known_seconds) >= 0.05:
        sentences += [
            f"That includes the {percent(dozing)} of the time in which HTCondor had put it to "
            "sleep for lack of jobs."
        ]
    if overall.off >= 0.05:
        sentences += [f"It is off for {percent(overall.off)} of the time."]
    if grade != _grade(overall.free):
        sentences += [
            f"But of {JOB_HOURS}-hour jobs started while it was free, only {percent(merit)} would "
            "have been left alone."
        ]
    sentences += [_usual_hours(week) if overall.owner else "The owner was never seen."]
    stretch = week.longest_free_stretch()
    if 4 <= len(stretch) < len(HOURS):
        sentences += [
            f"Its longest quiet stretch is {hour_name(stretch.start)} to "
            f"{hour_name(stretch.stop)}, {count(len(stretch), 'hour')}."
        ]
    if unseen := week.by_hour.count(None):
        sentences += [f"Nothing is known of {unseen} of the week's {len(HOURS)} hours."]
    return Verdict(headline, " ".join(sentences))


def _grade(share: float) -> str:
    return next(word for least, word in _GRADES if as_shown(share) >= least)


def _when(week: Week) -> str:
    """The end of the headline."""
    parts = week.free_by_part()
    best = [name for name, free in parts.items() if free > max(parts.values()) - _NEARLY_AS_GOOD]
    if len(best) < len(parts):
        when = listed(best).replace("on weeknights and at weekends", "outside working hours")
        return f", best {when}"
    if None in week.by_hour:
        return ", in the hours observed"
    return ", at any hour" if len(week.longest_free_stretch()) == len(HOURS) else ""


def _usual_hours(week: Week) -> str:
    days, stretches = week.usual_visits()
    if not stretches:
        return "The owner keeps no usual hours."
    runs = [[day for _, day in run] for _, run in groupby(enumerate(days), lambda d: d[1] - d[0])]
    names = [
        name
        for run in runs
        for name in ([f"{DAYS[run[0]]} to {DAYS[run[-1]]}"] if run[2:] else [DAYS[d] for d in run])
    ]
    hours = listed([f"{hours.start:02}:00 to {hours.stop % 24:02}:00" for hours in stretches])
    return (
        f"The owner's usual hours are {hours}, {listed(names) if len(days) < 7 else 'every day'}."
    )
