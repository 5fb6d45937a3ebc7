"""Made-up machines with simple habits."""

from datetime import datetime
from zoneinfo import ZoneInfo

from ownerfactor.base.levels import FREE, OWNER, QUARTER, Span
from ownerfactor.desktop.ad.outlook import outlook
from ownerfactor.desktop.history.reader import read_history

BERLIN = ZoneInfo("Europe/Berlin")


def berlin(time):
    return int(datetime.fromtimestamp(time, BERLIN).utcoffset().total_seconds())


def at(text):
    return int(datetime.fromisoformat(text).replace(tzinfo=BERLIN).timestamp())


def spans_of(habit, start, end):
    """`habit` gives the levels for a local time."""
    return [
        Span(time, time + QUARTER, habit(datetime.fromtimestamp(time, BERLIN)))
        for time in range(at(start), at(end), QUARTER)
    ]


def nine_to_five(local):
    return OWNER if local.weekday() < 5 and 9 <= local.hour < 17 else FREE


def outlook_at(state_dir, time, cache=None, utc_offset=berlin):
    now = at(time) if isinstance(time, str) else time
    with read_history(state_dir) as history:
        return outlook(history.until(now), now, utc_offset, cache)
