"""What the history says about this computer's use, as its owner would look it up."""

from datetime import date, datetime, time, timedelta
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from ownerfactor.base.levels import DAY, NOISE, Levels
from ownerfactor.base.timeline import patched, unknown
from ownerfactor.base.words import clock
from ownerfactor.desktop.history.reader import History, read_history
from ownerfactor.desktop.views.window import recorded

_DAYS_SHOWN = 15  # today, and the two weeks before


class Stretch(NamedTuple):
    state: str  # owner, free, off or unknown
    start: int
    end: int


class Day(NamedTuple):
    name: str
    start: int
    end: int
    stretches: list[Stretch]
    totals: Levels  # in seconds

    @property
    def visits(self) -> str:
        used = (stretch for stretch in self.stretches if stretch.state == "owner")
        return ", ".join(
            f"{clock(start)} to {'24:00' if end == self.end else clock(end)}"
            for _, start, end in used
        )


class Record(NamedTuple):
    start: int
    end: int
    month: Levels  # the last 30 days, in seconds
    days: list[Day]  # today first


def read_record(state_dir: Path, now: int) -> Record:
    """Raises NoHistory, or why the history cannot be read."""
    with read_history(state_dir) as history:
        start, end = recorded(history)
        dates = (date.fromtimestamp(now) - timedelta(days=ago) for ago in range(_DAYS_SHOWN))
        days = [_day(history, day, now) for day in dates if day >= date.fromtimestamp(start)]
        return Record(start, end, history.totals(now - 30 * DAY, now), days)


def _day(history: History, day: date, now: int) -> Day:
    start, end = (int(datetime.combine(day + timedelta(n), time()).timestamp()) for n in (0, 1))
    until = min(end, now)
    spans = patched(history.spans(start, until), start, until, unknown)
    stretches = []
    for state, group in groupby(spans, lambda span: _state(span.levels)):
        run = list(group)
        stretches.append(Stretch(state, run[0].start, run[-1].end))
    return Day(f"{day:%a %d %b}", start, end, stretches, history.totals(start, until))


def _state(levels: Levels) -> str:
    """Even a moment of use is shown, since the owner should see all that is held."""
    shares = {"free": levels.free, "off": levels.off, "unknown": levels.unknown}
    return "owner" if levels.owner > NOISE else max(shares, key=shares.__getitem__)
