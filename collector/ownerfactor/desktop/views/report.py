"""`ownerfactor report`: one self-contained page about this machine."""

import argparse
import os
import socket
import time
from base64 import b64encode
from pathlib import Path
from typing import NamedTuple

from ownerfactor.base.errors import DamagedHistory, NoHistory
from ownerfactor.base.levels import DAY, HOUR, QUARTER, WEEK, Levels
from ownerfactor.base.options import add_mode, checked, write_private
from ownerfactor.base.pages import render
from ownerfactor.base.words import one_line
from ownerfactor.condor.classad import Plain, literal, plain
from ownerfactor.desktop.ad.assess import assess, findings, learning_seconds
from ownerfactor.desktop.ad.outlook import Outlook, outlook
from ownerfactor.desktop.ad.track_record import TrackRecord, track_record
from ownerfactor.desktop.history.draw import Extract
from ownerfactor.desktop.history.reader import History, read_history
from ownerfactor.desktop.history.sampler_lock import sampler_running
from ownerfactor.desktop.options import add_state_dir, existing_state_dir
from ownerfactor.desktop.sampler_state import read_sampler_state
from ownerfactor.desktop.views import graphs, week
from ownerfactor.desktop.views.picture import Look, Picture
from ownerfactor.desktop.views.verdict import verdict
from ownerfactor.desktop.views.week import Week
from ownerfactor.desktop.views.window import Window, parse_past_time
from ownerfactor.logs.times import parse_zone
from ownerfactor.model.catalog import ATTRIBUTES

RANGES = {"Hour": HOUR, "Day": DAY, "Week": WEEK, "Month": 30 * DAY, "Year": 365 * DAY}

# Two fit side by side on a desktop, and one is still legible on a phone.
_LOOK = Look(title=None, width=365, height=150, zoom=2)


class Figure(NamedTuple):
    """A graph and its rows, which is drawn only after the history has been let go."""

    picture: Picture
    data: Extract

    def data_url(self) -> str:
        return "data:image/png;base64," + b64encode(self.picture.draw(self.data)).decode()


class Past(NamedTuple):
    """What the page takes from the history."""

    week: Week
    last_7_days: Levels  # in seconds
    last_30_days: Levels
    outlook: Outlook | None
    track_record: TrackRecord
    figures: dict[str, list[Figure]]  # by the name of the range


class Report(NamedTuple):
    """All that the page says about a machine, as of the time `at`."""

    at: int
    current: bool  # `at` is now
    stopped: bool  # recording ended long ago, so `at` is the last record and not now
    found: dict[str, Plain]  # as `status` has it
    ad: dict[str, Plain]  # as the pool has it
    learning_seconds: int
    sampler_running: bool
    sampler_has_run: bool
    past: Past | None
    off: Window | None  # the time off in which the record ends, if it does
    off_now: bool  # and that reaches `at`


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="FILE", help="the HTML file to write"
    )
    parser.add_argument(
        "--at",
        metavar="TIME",
        help="report as of this time, in Unix seconds or ISO 8601 "
        "(default: now, or the last record if that is over a week old)",
    )
    parser.add_argument(
        "--title", metavar="TEXT", help="what to call this machine (default: its host name)"
    )
    parser.add_argument(
        "--timezone",
        type=checked(parse_zone),
        metavar="ZONE",
        help="where the owner lives, such as America/Los_Angeles (default: this machine's zone)",
    )
    add_mode(parser)
    add_state_dir(parser)
    parser.set_defaults(refuse=parser.error)


def run(args: argparse.Namespace) -> int:
    if args.timezone:
        # rrdgraph and the forecast both go by the process's zone.
        os.environ["TZ"] = args.timezone.key
        time.tzset()
    try:
        at = None if args.at is None else parse_past_time(args.at)  # in that zone
    except ValueError as wanted:
        args.refuse(f"argument --at: {args.at!r} is not {wanted}")
    report = describe(existing_state_dir(args), at)
    page = machine_page(one_line(args.title or socket.gethostname()), report)
    write_private(args.output, page.encode(), args.mode)
    return 0


def describe(state_dir: Path, at: int | None) -> Report:
    now = int(time.time())
    past, off, stopped, off_now = None, None, False, False
    try:
        with read_history(state_dir) as history:
            stopped = at is None and now - history.end > WEEK
            if stopped:
                at = history.last_sample_time() or history.end
            known = history.until(at) if at else history
            past = _past(known, at or now)
            off = _final_time_off(history if stopped else known)
            slack = max(QUARTER, known.step_at(known.end))
            off_now = bool(off) and not stopped and (at or now) - known.end <= slack
    except NoHistory:
        pass
    except DamagedHistory as damage:
        raise DamagedHistory(
            f"{damage}. The sampler rebuilds it from the other files: "
            "run `sudo systemctl restart ownerfactor`, then `sudo ownerfactor doctor`"
        ) from None
    return Report(
        at=at or now,
        current=at is None,
        stopped=stopped,
        found=plain(findings(state_dir, at)),
        ad=plain(assess(state_dir, at)),
        learning_seconds=learning_seconds(state_dir),
        sampler_running=sampler_running(state_dir),
        sampler_has_run=bool(read_sampler_state(state_dir)),
        past=past,
        off=off,
        off_now=off_now,
    )


def _final_time_off(history: History) -> Window | None:
    latest = history.latest()
    if latest is None or latest.levels.off < 0.5:
        return None
    return Window(min(history.last_sample_time() or latest.start, latest.start), latest.end)


def _past(history: History, now: int) -> Past:
    figures = {name: _figures(history, Window(now - n, now)) for name, n in RANGES.items()}
    forecast = outlook(history, max(now, history.end))
    week, month = (history.totals(now - days * DAY, now) for days in (7, 30))
    return Past(Week(history, now), week, month, forecast, track_record(history, now), figures)


def _figures(history: History, window: Window) -> list[Figure]:
    seen = history.totals(*window)
    wanted = [graphs.presence, graphs.factor]
    wanted += [graphs.load] if seen.load_seen else []
    wanted += [graphs.slots] if seen.slots_seen else []
    pictures = [Picture(graph(history, window), window, _LOOK) for graph in wanted]
    return [Figure(picture, picture.read(history)) for picture in pictures]


def machine_page(name: str, report: Report) -> str:
    past = report.past
    # The findings have no forecast where it would mislead, as when the sampler is blind.
    outlook = past.outlook if past and "OwnerFreeChance4h" in report.found else None
    chance = outlook.chances[week.JOB_HOURS] if outlook else None
    return render(
        Path(__file__).with_name("machine.html"),
        name=name,
        **report._asdict(),
        outlook=outlook,
        chance=chance,
        verdict=past and verdict(past.week, report.learning_seconds, report.at, chance),
        attributes=ATTRIBUTES,
        literal=literal,
        calendar=week,
    )
