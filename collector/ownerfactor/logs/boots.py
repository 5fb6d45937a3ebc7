"""A record of logins, cut into runs at each shutdown and at each boot whose date can be believed.

A boot is logged before the network sets the clock. So with a flat battery, or a clock that
another system keeps in local time, its date can be hours or years from the truth.
"""

import math
from bisect import bisect, bisect_left
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ownerfactor.base.levels import DAY, EARLIEST, MINUTE
from ownerfactor.logs.last_text import LOGINS, LastEntry

_STARTING = 15 * MINUTE  # By then a machine is up, and has set its clock.
# If a record opens with a boot and then this much silence, nothing vouches for the boot's date.
_LONGEST_SILENCE = 14 * DAY


class BootRun(NamedTuple):
    """The time between two boots or shutdowns."""

    start: int
    began_with: str  # "boot", "shutdown", or "" where the record begins
    end: float
    ended_with: str  # likewise
    logins: list[LastEntry]
    hides_a_crash: bool = False  # The machine was off for some of it, and nothing says when.


def cut_into_runs(entries: list[LastEntry]) -> tuple[list[BootRun], list[LastEntry]]:
    """The runs in order, and the boots that were left out for their dates."""
    boots, shutdowns = _of_kind(entries, "boot"), _shutdowns(entries)
    misdated = _misdated(entries, shutdowns)
    false_dates = sorted(boot.start for boot in misdated)

    def is_misdated(time: int) -> bool:
        return _any_within(false_dates, time - _STARTING, time + 1)

    edges = [(time, "shutdown") for time in shutdowns]
    edges += {(boot.start, "boot") for boot in boots if not is_misdated(boot.start)}
    # A shutdown in the very second of a boot comes before it.
    edges.sort(key=lambda edge: (edge[0], edge[1] == "boot"))
    for time in _times_up(entries):  # They stand in for a boot that was left out.
        place = bisect(edges, (time, "~"))
        if not is_misdated(time) and (not place or edges[place - 1][1] == "shutdown"):
            edges.insert(place, (time, "boot"))

    times = [time for time, _ in edges]
    logins: list[list[LastEntry]] = [[] for _ in range(len(edges) + 1)]
    for login in _of_kind(entries, *LOGINS):
        placed = login._replace(kind="unplaced") if is_misdated(login.start) else login
        logins[bisect(times, login.start)].append(placed)

    runs = [
        BootRun(*began, *ended, held)
        for began, ended, held in zip(
            [(0, ""), *edges], [*edges, (math.inf, "")], logins, strict=True
        )
    ]
    return _with_hidden_crashes(runs, boots, misdated), misdated


def _with_hidden_crashes(
    runs: list[BootRun], boots: list[LastEntry], misdated: list[LastEntry]
) -> list[BootRun]:
    """The runs, with those marked that may be two: a crash shows only by the next, true boot."""
    believed = {boot.start for boot in boots} - {boot.start for boot in misdated}
    ends = Counter(_end(boot) for boot in misdated)
    # `last` gives a boot that crashed either no end, or that of the next run which has one.
    shared = {run.end for run in runs if ends[run.end] + (run.start in believed) > 1}
    is_last_runs = runs[-1].began_with != "boot" and bool(runs[-1].logins)
    one_crashed = ends[math.inf] > is_last_runs

    def hides_a_crash(run: BootRun) -> bool:
        if run.ended_with == "boot" and (shared or one_crashed):
            return True
        return run.end in shared or (one_crashed and run.began_with != "boot")

    return [run._replace(hides_a_crash=hides_a_crash(run)) for run in runs]


def clock_steps(entries: list[LastEntry]) -> list[tuple[int, int]]:
    """The time that a running machine's clock skipped, or went through twice."""
    boots = [boot.start for boot in _of_kind(entries, "boot")]
    return [
        (min(old, new), max(old, new))
        for old, new in _settings(entries)
        if not _any_within(boots, old - _STARTING, old + 1)
    ]


def _misdated(entries: list[LastEntry], shutdowns: list[int]) -> list[LastEntry]:
    """The boots whose dates the other entries contradict."""
    boots = _of_kind(entries, "boot")
    signs_of_life = sorted(shutdowns + [login.start for login in _of_kind(entries, *LOGINS)])
    wrong_clocks = sorted(old for old, new in _settings(entries) if abs(new - old) > _STARTING)
    times_up = _times_up(entries)
    first_sign = min(signs_of_life, default=0)
    others = sorted(signs_of_life + [boot.start for boot in boots])

    def is_false(boot: LastEntry) -> bool:
        start, end = boot.start, _end(boot)
        up = next(iter(times_up[bisect_left(times_up, start) :]), start)
        impossible = not EARLIEST <= start <= end
        spans_a_shutdown = boot.how != "crash" and _any_within(
            shutdowns, start + 1, end - _STARTING
        )
        corrected = _any_within(wrong_clocks, start, start + _STARTING)
        up_much_later = up > start + _STARTING and not _any_within(others, start + 1, up + 1)
        alone = first_sign > start + _LONGEST_SILENCE
        return impossible or spans_a_shutdown or corrected or up_much_later or alone

    # A clock that was not set gives about the same date each time.
    dates = [boot.start for boot in boots if is_false(boot)]
    return [b for b in boots if _any_within(dates, b.start - _STARTING, b.start + _STARTING)]


def _shutdowns(entries: list[LastEntry]) -> list[int]:
    exact = {entry.start for entry in _of_kind(entries, "shutdown")}
    times = sorted(exact | {boot.end for boot in _of_kind(entries, "boot") if boot.end})
    # A login that a shutdown ended gives its time only to the minute.
    for end in sorted(e.end for e in entries if e.how == "down" and e.end):
        if not _any_within(times, end - MINUTE, end + 2 * MINUTE):
            times.insert(bisect(times, end), end)
    return times


def _times_up(entries: list[LastEntry]) -> list[int]:
    """When the machine finished starting, or set its clock while it started."""
    boots = [boot.start for boot in _of_kind(entries, "boot")]
    clocks = [
        new for old, new in _settings(entries) if _any_within(boots, old - _STARTING, old + 1)
    ]
    return sorted(clocks + [entry.start for entry in _of_kind(entries, "up")])


def _settings(entries: list[LastEntry]) -> list[tuple[int, int]]:
    """Each setting of the clock: the old time, and the new."""
    return [(entry.start, entry.end) for entry in _of_kind(entries, "clock") if entry.end]


def _of_kind(entries: list[LastEntry], *kinds: str) -> list[LastEntry]:
    return sorted((entry for entry in entries if entry.kind in kinds), key=lambda e: e.start)


def _end(boot: LastEntry) -> float:
    return boot.end or math.inf


def _any_within(times: Sequence[int], start: float, end: float) -> bool:
    """Whether any of the sorted times lies from `start` up to, but not at, `end`."""
    return bisect_left(times, start) < bisect_left(times, end)
