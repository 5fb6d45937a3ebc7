"""The stretch of time that a graph, a page or an export covers."""

import time
from typing import NamedTuple

from ownerfactor.base import settings
from ownerfactor.base.levels import DAY, EARLIEST, MINUTE, UNKNOWN, WEEK
from ownerfactor.desktop.history.directory import KEPT
from ownerfactor.desktop.history.draw import samples
from ownerfactor.desktop.history.reader import History
from ownerfactor.logs.times import LocalZone, parse_time

_BRIEF = 10 * MINUTE  # So young a history is drawn from its very first sample.

window_length = settings.length("1m", "2y")


class Window(NamedTuple):
    start: int
    end: int

    @property
    def seconds(self) -> int:
        return self.end - self.start


def parse_past_time(text: str) -> int:
    """A time that an option names. With no UTC offset, it is in the process's zone."""
    try:
        moment = parse_time(text, LocalZone())
    except ValueError as problem:
        raise ValueError(f"a usable time: it {problem}") from None
    if not EARLIEST <= moment <= time.time():
        raise ValueError("a past time since 2000")
    return moment


def recorded(history: History) -> Window:
    """The whole history: from the first row that holds anything to the last record."""
    oldest = (history.end - KEPT) // DAY * DAY
    days = zip(
        range(oldest, history.end, DAY), history.rows(oldest, history.end, DAY), strict=False
    )
    first_day = next((day for day, levels in days if levels != UNKNOWN), history.end)
    spans = history.spans(first_day, history.end)
    return Window(next((s.start for s in spans if s.levels != UNKNOWN), first_day), history.end)


def latest(history: History, now: int) -> Window:
    """The default range: the last week that was recorded, or all of a younger history."""
    start, end = recorded(history)
    if end - start >= WEEK:
        end = now if now - end < DAY else end
        return Window(end - WEEK, end)
    if end - start < _BRIEF and (first := samples(history, start)):
        return Window(min(first[0].start, end - 2), end)
    return Window(min(start, end - MINUTE), end)
