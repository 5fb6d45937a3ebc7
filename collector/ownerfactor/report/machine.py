"""Everything that the report says about one machine."""

import time
from base64 import b64encode
from pathlib import Path
from typing import NamedTuple

from ownerfactor.attributes.assess import assess
from ownerfactor.condor.classad import Plain, plain
from ownerfactor.errors import NoHistory
from ownerfactor.forecast.outlook import Outlook, outlook
from ownerfactor.forecast.track_record import TrackRecord, track_record
from ownerfactor.history.draw import Extract
from ownerfactor.history.reader import History, read_history
from ownerfactor.levels import DAY, HOUR, WEEK
from ownerfactor.report import graphs
from ownerfactor.report.picture import Look, Picture
from ownerfactor.report.week import Week
from ownerfactor.report.window import YEAR, Window

RANGES = {"Hour": HOUR, "Day": DAY, "Week": WEEK, "Month": 30 * DAY, "Year": YEAR}

# Two fit side by side on a desktop, and one is still legible on a phone.
_LOOK = Look(title=None, width=365, height=150, zoom=2)


class Figure(NamedTuple):
    picture: Picture
    data: Extract

    def data_url(self) -> str:
        return "data:image/png;base64," + b64encode(self.picture.draw(self.data)).decode()


class Past(NamedTuple):
    week: Week
    outlook: Outlook | None
    track_record: TrackRecord
    figures: dict[str, list[Figure]]  # by the name of the range


class Machine(NamedTuple):
    at: int
    stopped: bool  # recording ended long ago, so `at` is the last record and not now
    ad: dict[str, Plain]
    past: Past | None


def describe(state_dir: Path, at: int | None) -> Machine:
    now = int(time.time())
    past, stopped = None, False
    try:
        with read_history(state_dir) as history:
            if stopped := at is None and now - history.end > WEEK:
                at = history.last_sample_time() or history.end
            past = _past(history.until(at) if at else history, at or now)
    except NoHistory:
        pass
    return Machine(at or now, stopped, plain(assess(state_dir, at)), past)


def _past(history: History, now: int) -> Past:
    figures = {name: _figures(history, Window(now - n, now)) for name, n in RANGES.items()}
    forecast = outlook(history, max(now, history.end))
    return Past(Week(history, now), forecast, track_record(history, now), figures)


def _figures(history: History, window: Window) -> list[Figure]:
    seen = history.totals(*window)
    wanted = [graphs.presence, graphs.factor]
    wanted += [graphs.load] if seen.load_seen else []
    wanted += [graphs.slots] if seen.slots_seen else []
    pictures = [Picture(graph(history, window), window, _LOOK) for graph in wanted]
    return [Figure(picture, picture.read(history)) for picture in pictures]
