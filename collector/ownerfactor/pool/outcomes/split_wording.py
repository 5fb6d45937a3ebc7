"""The comparison of `--split` in sentences, and as the rows of a table."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, tzinfo
from typing import NamedTuple

from ownerfactor.base.levels import HOUR
from ownerfactor.base.words import brief, capital, duration, listed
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

LIMITS = (
    "The records cannot show jobs that still wait or run, so a growing queue appears only as they "
    "end. Nor can they show why anything changed: holidays, other jobs or fewer submissions move "
    "these figures too."
)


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


def verdict(split: Split) -> str:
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
        return capital(f"{opening}, {joint} {', and '.join(harms)}")
    if split.too_little:
        return capital(opening)
    return capital(f"{opening}, and nothing {'else ' * bool(split.worse)}got clearly worse")


def grounds(split: Split, zone: tzinfo, zone_name: str) -> str:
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
    return " ".join(f"{capital(sentence)}." for sentence in sentences)


def rows(split: Split) -> Iterator[tuple[str, ...]]:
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
