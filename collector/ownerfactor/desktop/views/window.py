"""The stretch of time that a graph, a page or an export covers."""

import re
import time
from datetime import datetime
from typing import NamedTuple

from ownerfactor.base.levels import DAY, EARLIEST, HOUR, MINUTE, UNKNOWN, WEEK
from ownerfactor.desktop.history.draw import samples
from ownerfactor.desktop.history.reader import History
from ownerfactor.desktop.history.schema import KEPT

YEAR = 365 * DAY

_UNITS = {"m": MINUTE, "h": HOUR, "d": DAY, "w": WEEK, "y": YEAR}
_BRIEF = 10 * MINUTE


class Window(NamedTuple):
    start: int
    end: int

    @property
    def seconds(self) -> int:
        return self.end - self.start


def parse_length(text: str) -> int:
    if match := re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([mhdwy])", text.strip().lower()):
        minutes = round(float(match[1]) * _UNITS[match[2]] / MINUTE)
        if 0 < minutes * MINUTE <= KEPT:
            return minutes * MINUTE
    raise ValueError("a length from 1m (a minute) to 2y, such as 90m, 12h, 7d or 4w")


def parse_moment(text: str) -> int:
    try:
        iso = text.replace("Z", "+00:00")
        moment = int(text) if text.isdecimal() else int(datetime.fromisoformat(iso).timestamp())
        if EARLIEST <= moment <= time.time():
            return moment
    except (ValueError, OverflowError):
        pass
    raise ValueError("a past time since 2000: Unix seconds, 2024-01-31 or 2024-01-31T08:30")


def recorded(history: History) -> Window:
    """From the first row that holds anything to the last record."""
    oldest = (history.end - KEPT) // DAY * DAY
    days = zip(
        range(oldest, history.end, DAY), history.rows(oldest, history.end, DAY), strict=False
    )
    first_day = next((day for day, levels in days if levels != UNKNOWN), history.end)
    spans = history.spans(first_day, history.end)
    return Window(next((s.start for s in spans if s.levels != UNKNOWN), first_day), history.end)


def latest(history: History, now: int) -> Window:
    """The last week, or less of a young history. If recording has stopped, its last week."""
    start, end = recorded(history)
    if end - start >= WEEK:
        end = now if now - end < DAY else end
        return Window(end - WEEK, end)
    if end - start < _BRIEF and (first := samples(history, start)):
        return Window(min(first[0].start, end - 2), end)
    return Window(min(start, end - MINUTE), end)
