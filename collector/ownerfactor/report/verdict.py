"""The plain answer that opens the report: how good is this machine for jobs, and when?"""

from typing import NamedTuple

from ownerfactor.levels import DAY
from ownerfactor.report.week import HOURS, Week, as_shown, hour_name
from ownerfactor.words import count, duration, listed, percent

# By the free share of known time. Unlike OwnerFactor, this counts time off against a machine.
_GRADES = ((0.9, "Excellent"), (0.7, "Good"), (0.45, "Fair"), (0, "Poor"))
_ENOUGH_TO_JUDGE = 6 * DAY
_NEARLY_AS_GOOD = 0.1


class Verdict(NamedTuple):
    headline: str
    detail: str


def verdict(week: Week) -> Verdict:
    if not (overall := week.shares()):
        return Verdict("Nothing is known about this machine", "No recent time was recorded.")
    if week.known_seconds < _ENOUGH_TO_JUDGE:
        return Verdict(
            "Too early to tell",
            f"In the {duration(week.known_seconds)} recorded so far, this machine was free for "
            f"{percent(overall.free)} of the time. It takes a week to see when it suits jobs.",
        )
    grade = next(word for least, word in _GRADES if as_shown(overall.free) >= least)
    parts = week.free_by_part()
    best = [name for name, free in parts.items() if free > max(parts.values()) - _NEARLY_AS_GOOD]
    when = "at any hour" if len(best) == len(parts) else f"best {listed(best)}"
    when = when.replace("on weeknights and at weekends", "outside working hours")
    by_part = listed([f"{percent(free)} {name}" for name, free in parts.items()])
    sentences = [f"This machine is free for {percent(overall.free)} of the time: {by_part}."]
    if (dozing := week.dozing_seconds / week.known_seconds) >= 0.05:
        sentences += [
            f"That includes the {percent(dozing)} of the time in which HTCondor had put it to "
            "sleep for lack of jobs."
        ]
    if overall.off >= 0.05:
        sentences += [f"It is off for {percent(overall.off)} of the time."]
    stretch = week.longest_free_stretch()
    if 4 <= len(stretch) < len(HOURS):
        sentences += [
            f"Its longest quiet stretch is {hour_name(stretch.start)} to "
            f"{hour_name(stretch.stop)}, {count(len(stretch), 'hour')}."
        ]
    return Verdict(f"{grade} for jobs, {when}", " ".join(sentences))
