"""Presence from logins and boots: the text of `last -F`, wtmp files and wtmpdb databases."""

import math
import time
from collections.abc import Iterator
from datetime import tzinfo

import psutil

from ownerfactor.base.levels import DAY, FREE, HOUR, MINUTE, OFF, OWNER, UNKNOWN, Span
from ownerfactor.logs import last_text, wtmp
from ownerfactor.logs.boots import Run, clock_steps, cut_into_runs
from ownerfactor.logs.format import File, Reading, datable, layer, stacked
from ownerfactor.logs.last_text import Entry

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


def recognises(file: File) -> bool:
    return _is_binary(file) or last_text.looks_like_it(file.head_text)


def read(machine: str, files: list[File], zone: tzinfo | None) -> Iterator[Reading]:
    spans: list[Span] = []
    warnings: list[str] = []
    any_local = False
    for entries in _records(files, zone):
        any_local |= any(entry.kind in _AT_THE_MACHINE for entry in entries)
        spans += _spans(entries, files[0].live, warnings)
    warnings = list(dict.fromkeys(warnings)) if any_local else [_NO_LOCAL_LOGIN]
    presence = stacked(
        *(
            layer((span[:2] for span in spans if span.levels == state), state)
            for state in (OWNER, UNKNOWN, OFF, FREE)
        )
    )
    paths = [file.path for file in files]
    yield Reading(NAME, machine, paths, datable(presence, files[-1]), warnings=warnings)


def _is_binary(file: File) -> bool:
    return wtmp.is_wtmp(file) or wtmp.is_wtmpdb(file)


def _records(files: list[File], zone: tzinfo | None) -> Iterator[list[Entry]]:
    """Each has all the logins and boots of its time. Nothing is known of the time between two."""
    if rotated := list(filter(wtmp.is_wtmp, files)):
        yield wtmp.read_wtmp(rotated)
    for file in files:
        if wtmp.is_wtmpdb(file):
            yield wtmp.read_wtmpdb(file)
        elif not _is_binary(file):
            yield last_text.parse(file.lines(), file.path, zone)


def _spans(entries: list[Entry], live: bool, warnings: list[str]) -> Iterator[Span]:
    """They overlap, and the caller settles that."""
    runs, misdated = cut_into_runs(entries)
    # Before the first boot, a window's login may be older than the record.
    has_unrecorded_desktop = any(_has_stray_window(run) for run in runs if run.began_with)
    proof = ("desktop",) if has_unrecorded_desktop else _AT_THE_MACHINE
    records_logins = not has_unrecorded_desktop and any(entry.kind in proof for entry in entries)
    warnings += [_MISDATED] * bool(misdated) + [_UNRECORDED_DESKTOP] * has_unrecorded_desktop

    yield from (Span(*step, UNKNOWN) for step in clock_steps(entries))
    for run in runs:
        if (run.began_with, run.ended_with, run.logins) == ("shutdown", "boot", []):
            yield Span(run.start, int(run.end), OFF)
            continue
        last_seen = _last_seen(run, live)
        local = [login.start for login in run.logins if login.kind in proof]
        # With no boot on record, someone may have been logged in from before the first login.
        began = run.start if run.began_with == "boot" else min(local, default=last_seen)
        if (records_logins or local) and not (run.hides_a_crash or _has_stray_window(run)):
            yield Span(began, last_seen, FREE)
        for login in run.logins:
            for span in _login_spans(login, run, last_seen, runs):
                warnings += [_LONG_LOGIN] * (span.seconds > _LONGEST_LOGIN)
                yield span


def _has_stray_window(run: Run) -> bool:
    """Whether a terminal window was opened while the record has nobody at the machine."""
    covered_until = -math.inf
    # The first window may be logged a moment before its login.
    for login in sorted(run.logins, key=lambda e: e.start + MINUTE * (e.kind == "window")):
        if login.kind == "window" and login.start > covered_until + MINUTE:
            return True
        if login.kind not in ("window", "terminal"):
            covered_until = max(covered_until, login.end or math.inf)
    return False


def _last_seen(run: Run, live: bool) -> int:
    """The last time at which the machine is known to have been up."""
    if run.ended_with == "shutdown":
        return int(run.end)
    began = max([run.start, *(login.start for login in run.logins)])
    if live and not run.ended_with and began > psutil.boot_time() - HOUR:
        return int(time.time())
    return max([began, *(login.end for login in run.logins if login.end and login.end <= run.end)])


def _login_spans(login: Entry, run: Run, last_seen: int, runs: list[Run]) -> Iterator[Span]:
    end = login.end
    # wtmpdb says "crash" of all that a shutdown ends, and "down" is only to the minute.
    if run.ended_with == "shutdown" and login.how in ("down", "crash"):
        end = last_seen if not end or end < last_seen + MINUTE else end
    elif login.how == "still" and not run.ended_with:
        end = last_seen
    if end and login.kind != "unplaced" and 0 <= end - login.start <= _LONGEST_LOGIN:
        yield Span(login.start, end, OWNER)
        return
    yield Span(login.start, end if end and login.start <= end <= run.end else last_seen, UNKNOWN)
    if end and end > run.end:  # Its start was misdated, so it belongs to the run in which it ends.
        yield Span(next(later.start for later in runs if end <= later.end), end, UNKNOWN)
