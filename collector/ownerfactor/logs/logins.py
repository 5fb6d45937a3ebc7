"""Presence from logins and boots: the text of `last -F`, wtmp files and wtmpdb databases."""

import math
import time
from collections.abc import Iterator
from datetime import tzinfo

import psutil

from ownerfactor.base.levels import DAY, FREE, HOUR, MINUTE, OFF, OWNER, UNKNOWN, Span
from ownerfactor.logs import last_text, wtmp
from ownerfactor.logs.boots import BootRun, clock_steps, cut_into_runs
from ownerfactor.logs.format import Evidence, InputFile, datable, layer, stacked
from ownerfactor.logs.last_text import LastEntry

NAME = "logins"

_LONGEST_LOGIN = DAY
_AT_THE_MACHINE = ("desktop", "console")
_NO_LOCAL_LOGIN = (
    "there is no login at the machine itself, as happens when its desktop records none, "
    "so the logins give no free time"
)
_UNRECORDED_DESKTOP = (
    "a terminal window lies outside every login, so a desktop there records no logins; "
    "only boots under which a desktop login is on record give free time"
)
_MISDATED = (
    "a boot seems to have been logged before the clock was set; "
    "the time until the machine is next seen is unknown"
)
_LONG_LOGIN = "the time of a login of over 24 hours is unknown"


def recognises(file: InputFile) -> bool:
    return _is_binary(file) or last_text.looks_like_it(file.head_text)


def read(machine: str, files: list[InputFile], zone: tzinfo | None) -> Iterator[Evidence]:
    spans: list[Span] = []
    warnings: list[str] = []
    any_local = False
    for entries in _records(files, zone):
        any_local |= any(entry.kind in _AT_THE_MACHINE for entry in entries)
        spans += _spans(entries, files[0].live, warnings)
    warnings = list(dict.fromkeys(warnings)) if any_local else [_NO_LOCAL_LOGIN]
    # Where spans overlap, the earlier of these states holds.
    layers = [
        layer(((span.start, span.end) for span in spans if span.levels == state), state)
        for state in (OWNER, UNKNOWN, OFF, FREE)
    ]
    presence = stacked(*layers)
    paths = [file.path for file in files]
    yield Evidence(NAME, machine, paths, datable(presence, files[-1]), warnings=warnings)


def _is_binary(file: InputFile) -> bool:
    return wtmp.is_wtmp(file) or wtmp.is_wtmpdb(file)


def _records(files: list[InputFile], zone: tzinfo | None) -> Iterator[list[LastEntry]]:
    """The separate records in the files. Each is complete, but the time between two is unknown."""
    if rotated := list(filter(wtmp.is_wtmp, files)):
        yield wtmp.read_wtmp(rotated)
    for file in files:
        if wtmp.is_wtmpdb(file):
            yield wtmp.read_wtmpdb(file)
        elif not _is_binary(file):
            yield last_text.parse(file.lines(), file.path, zone)


def _spans(entries: list[LastEntry], live: bool, warnings: list[str]) -> Iterator[Span]:
    """What one record says, as spans that may overlap. It adds its doubts to `warnings`."""
    runs, misdated = cut_into_runs(entries)
    if misdated:
        warnings.append(_MISDATED)

    # Time with no login is free only if the record would show a login at the desk.
    # The first run is no test of that: a window's login may be older than the record.
    if any(_has_stray_window(run) for run in runs if run.began_with):
        warnings.append(_UNRECORDED_DESKTOP)
        telling_kinds: tuple[str, ...] = ("desktop",)
        always_recorded = False
    else:
        telling_kinds = _AT_THE_MACHINE
        always_recorded = any(entry.kind in telling_kinds for entry in entries)

    for start, end in clock_steps(entries):
        yield Span(start, end, UNKNOWN)
    for run in runs:
        if run.began_with == "shutdown" and run.ended_with == "boot" and not run.logins:
            yield Span(run.start, int(run.end), OFF)
            continue
        last_seen = _last_seen(run, live)
        arrivals = [login.start for login in run.logins if login.kind in telling_kinds]
        if (always_recorded or arrivals) and not (run.hides_a_crash or _has_stray_window(run)):
            # With no boot on record, someone may have been logged in before the first login.
            began = run.start if run.began_with == "boot" else min(arrivals, default=last_seen)
            yield Span(began, last_seen, FREE)
        for login in run.logins:
            for span in _login_spans(login, run, last_seen, runs):
                if span.seconds > _LONGEST_LOGIN:
                    warnings.append(_LONG_LOGIN)
                yield span


def _has_stray_window(run: BootRun) -> bool:
    """Whether a terminal window was opened while the record has nobody at the machine."""

    def order(login: LastEntry) -> int:
        # The first window may be logged a moment before its login.
        return login.start + MINUTE if login.kind == "window" else login.start

    covered_until = -math.inf
    for login in sorted(run.logins, key=order):
        if login.kind == "window" and login.start > covered_until + MINUTE:
            return True
        if login.kind not in ("window", "terminal"):
            covered_until = max(covered_until, login.end or math.inf)
    return False


def _last_seen(run: BootRun, live: bool) -> int:
    """The last time at which the machine is known to have been up."""
    if run.ended_with == "shutdown":
        return int(run.end)
    began = max([run.start, *(login.start for login in run.logins)])
    if live and not run.ended_with and began > psutil.boot_time() - HOUR:
        return int(time.time())
    return max([began, *(login.end for login in run.logins if login.end and login.end <= run.end)])


def _login_spans(
    login: LastEntry, run: BootRun, last_seen: int, runs: list[BootRun]
) -> Iterator[Span]:
    """The time of a login: the owner's if it is a believable visit, and else unknown."""
    end = _logout(login, run, last_seen)
    if not end or end < login.start:
        yield Span(login.start, last_seen, UNKNOWN)
    elif login.kind != "unplaced" and end - login.start <= _LONGEST_LOGIN:
        yield Span(login.start, end, OWNER)
    elif end <= run.end:
        yield Span(login.start, end, UNKNOWN)
    else:
        # Its start was misdated, so it also belongs to the run in which it ends.
        ending_run = next(later for later in runs if end <= later.end)
        yield Span(login.start, last_seen, UNKNOWN)
        yield Span(ending_run.start, end, UNKNOWN)


def _logout(login: LastEntry, run: BootRun, last_seen: int) -> int | None:
    """When a login ended, if that is known."""
    # wtmpdb says "crash" of all that a shutdown ends, and "down" is only to the minute.
    shut_down = run.ended_with == "shutdown" and login.how in ("down", "crash")
    if shut_down and (not login.end or login.end < last_seen + MINUTE):
        return last_seen
    if login.how == "still" and not run.ended_with:
        return last_seen
    return login.end
