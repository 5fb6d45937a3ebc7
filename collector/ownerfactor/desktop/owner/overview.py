"""What is recorded, who can see it and what can be done about it, in an owner's words.

`ownerfactor mine` and the owner's page both show this.
"""

import time
from collections.abc import Iterator, Mapping
from datetime import date, datetime, timedelta
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from ownerfactor.base import settings
from ownerfactor.base.errors import NoHistory, OwnerFactorError
from ownerfactor.base.levels import DAY, HOUR, NOISE, Levels
from ownerfactor.base.timeline import patched, unknown
from ownerfactor.base.words import clock, count, duration, listed, moment, percent
from ownerfactor.desktop.ad.disclosure import Disclosure, read_disclosure
from ownerfactor.desktop.history.reader import History, read_history
from ownerfactor.desktop.owner.choices import Choices, read_choices
from ownerfactor.desktop.owner.controls import USUAL_FREE_SECONDS, freedom, recording
from ownerfactor.desktop.owner.owners import read_owners
from ownerfactor.desktop.owner.requests import KEEP_FREE_LIMIT
from ownerfactor.desktop.views.window import recorded
from ownerfactor.model.stay import KEEP_SUSPENDED

_DAYS_SHOWN = 15  # today, and the two weeks before

_YEAR = 365 * DAY
_FOR_POLICIES = {
    "OwnerLoad": "how busy it is",
    "OwnerSpareCpus": "how many cores you should leave unused",
    "OwnerHostBusy": "whether its host is busy",
}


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


def _read_record(state_dir: Path, now: int) -> Record:
    """When the computer was in use. Raises NoHistory, or why the history cannot be read."""
    with read_history(state_dir) as history:
        start, end = recorded(history)
        dates = (date.fromtimestamp(now) - timedelta(days=ago) for ago in range(_DAYS_SHOWN))
        days = [_day(history, day, now) for day in dates if day >= date.fromtimestamp(start)]
        return Record(start, end, history.totals(now - 30 * DAY, now), days)


def _day(history: History, day: date, now: int) -> Day:
    midnight = datetime(day.year, day.month, day.day)
    start, end = int(midnight.timestamp()), int((midnight + timedelta(days=1)).timestamp())
    until = min(end, now)
    spans = patched(history.spans(start, until), start, until, unknown)
    stretches = []
    for state, group in groupby(spans, lambda span: _state(span.levels)):
        run = list(group)
        stretches.append(Stretch(state, run[0].start, run[-1].end))
    return Day(f"{day:%a %d %b}", start, end, stretches, history.totals(start, until))


def _state(levels: Levels) -> str:
    """The state to show. Even a moment of use shows, so the owner sees all that is held."""
    shares = {"free": levels.free, "off": levels.off, "unknown": levels.unknown}
    return "owner" if levels.owner > NOISE else max(shares, key=shares.__getitem__)


class Overview(NamedTuple):
    """All that an owner is told. In its sentences, `this` is a command."""

    at: int
    headline: str
    state: str
    recorded: list[str]
    lately: list[str]
    record: Record | None
    readers: dict[str, str]  # who -> what they can see
    controls: dict[str, str]  # what for -> how


def make_overview(state_dir: Path, knobs: Mapping[str, str], is_owner: bool) -> Overview:
    """The overview. Someone who is no owner learns no hours, nor whether recording is stopped."""
    choices, now, disclosure = read_choices(), int(time.time()), read_disclosure(state_dir)
    if is_owner:
        headline, state = _headline(choices, now), recording(choices, now)
        record, lately = _lately(state_dir, choices, now)
    else:
        headline, state = "What this computer records", "You are not named as its owner."
        record, lately = None, ["These may be other people's hours, so they are not shown to you."]
    return Overview(
        now,
        headline,
        f"{state} {freedom(choices, now)}",
        list(_recorded(knobs)),
        lately,
        record,
        _readers(disclosure, is_owner, is_stopped=is_owner and bool(choices.stopped(now))),
        dict(_controls(knobs, choices, now, is_owner)),
    )


def _headline(choices: Choices, now: int) -> str:
    if choices.stopped(now):
        return "Nothing is being recorded"
    return "This computer records its use"


def _recorded(knobs: Mapping[str, str]) -> Iterator[str]:
    keep = settings.KEEP.read(knobs)
    kept = duration(keep) if keep % _YEAR else count(keep // _YEAR, "year")
    yield (
        "While recording is on: whether the computer is in use, free or off, how busy it is, and "
        "whether other people's calculations, called jobs, run on it. "
        f"That can show your working hours. It is kept for at most {kept}."
    )
    yield "Never who used it or for what: no name, keystroke, program, file or web address."


def _lately(state_dir: Path, choices: Choices, now: int) -> tuple[Record | None, list[str]]:
    erased = [f"Everything before {moment(choices.erased_until)} was erased."]
    erased = erased if choices.erased_until else []
    try:
        record = _read_record(state_dir, now)
    except NoHistory:
        return None, [*erased, "There is no history."]
    except OwnerFactorError as error:
        return None, [f"The history cannot be read: {error}. Please tell an administrator."]
    said = [*erased, f"The history runs from {moment(record.start)} to {moment(record.end)}."]
    if (month := record.month).observed >= HOUR:
        said.append(
            f"Of the {duration(month.observed)} of running time recorded in the last 30 days, "
            f"{percent(month.free / month.observed)} was free."
        )
    return record, said


def _readers(disclosure: Disclosure, is_owner: bool, is_stopped: bool) -> dict[str, str]:
    names = read_owners()
    owners = f"The named owners ({listed(names)})" if is_owner and names else "The named owners"
    return {
        f"{owners} and administrators" if names else "Administrators": (
            "The whole history, and whether recording is stopped. They can copy it."
        ),
        "Anyone in the pool, the computers that share jobs": (
            f"{_pool(disclosure, is_stopped)} Someone who keeps asking can note when it is in use, "
            "as they can without ownerfactor."
        ),
        "Other users of this computer": "No more of this than the pool.",
    }


def _pool(disclosure: Disclosure, is_stopped: bool) -> str:
    chances = "rough chances that it stays free for the next 1, 4, 8 and 24 hours"
    if disclosure.private:
        needed = [words for name, words in _FOR_POLICIES.items() if name in disclosure.for_policies]
        live = f" This site's rules also need {listed(needed)}." if needed else ""
        past = f"Only {chances}."
    else:
        live = " Also whether it is in use now, and how busy it is."
        past = f"Rounded averages, and {chances}, but not your usual hours."
    if is_stopped:
        past = "What looks like a new computer with no history, and not why."
    return past + live


def _controls(
    knobs: Mapping[str, str], choices: Choices, now: int, is_owner: bool
) -> Iterator[tuple[str, str]]:
    limit = USUAL_FREE_SECONDS if is_owner else min(USUAL_FREE_SECONDS, KEEP_FREE_LIMIT.read(knobs))
    if limit:
        yield (
            "Keep it free",
            (
                f"Choose “Keep this computer free” in your list of applications, or type "
                f"`ownerfactor mine keep-free`. Jobs leave, and none starts for {duration(limit)}. "
                "`ownerfactor mine keep-free off` ends that."
            ),
        )
    if stay := KEEP_SUSPENDED.read(knobs):
        yield (
            "Paused jobs",
            (
                f"While you work, a paused job may stay in memory for up to {duration(stay)}. It "
                "leaves by itself when you need the memory, which the pool can see."
                + (" “Keep this computer free” sends it away at once." if limit else "")
            ),
        )
    if not is_owner:
        yield "Pause or erase", "Only a named owner or an administrator can. Ask an administrator."
        return
    if choices.opted_out:
        yield "Record again", "`ownerfactor mine opt-in`"
    else:
        if choices.stopped(now):
            yield "End the pause", "`ownerfactor mine resume`"
        else:
            yield "Pause", "`ownerfactor mine pause 2d` records nothing for two days."
        yield "Opt out", "`ownerfactor mine opt-out` records nothing until you opt in."
    yield "Erase", "`ownerfactor mine erase` erases the whole history, for good."
    yield "Take a copy", "`ownerfactor mine show --csv record.csv`"
