"""Presence from logins and boots: the text of `last -F`, wtmp files and wtmpdb databases."""

import time
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from datetime import tzinfo
from operator import attrgetter

import psutil

from ownerfactor.importers import last_text, wtmp
from ownerfactor.importers.format import File, Reading, datable
from ownerfactor.importers.last_text import Entry
from ownerfactor.importers.spans import layer, stacked
from ownerfactor.levels import DAY, FREE, HOUR, MINUTE, OFF, OWNER, UNKNOWN, Span

NAME = "logins"

_LONGEST_LOGIN = DAY
_NO_LOCAL_LOGIN = (
    "there is no login at the machine itself, as happens when its desktop records none, "
    "so the logins give no free time"
)


def recognises(file: File) -> bool:
    return _is_binary(file) or last_text.looks_like_it(file.head_text)


def read(machine: str, files: list[File], zone: tzinfo | None) -> Iterator[Reading]:
    spans: list[Span] = []
    any_local = False
    for entries in _records(files, zone):
        local = _has_local_login(entries)
        any_local |= local
        found = _spans(entries, live=files[0].live)
        spans += (span for span in found if local or span.levels != FREE)
    warnings = [] if any_local else [_NO_LOCAL_LOGIN]
    if any(span.levels == UNKNOWN and span.seconds > _LONGEST_LOGIN for span in spans):
        warnings.append("the time of a login of over 24 hours is unknown")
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


def _has_local_login(entries: list[Entry]) -> bool:
    """A terminal that was opened during a remote login, as by `su`, is remote too."""
    remote = [(e.start, e.end or e.start + DAY) for e in entries if e.kind == "remote"]
    return any(entry.kind == "screen" for entry in entries) or any(
        entry.kind == "terminal" and not any(start <= entry.start < end for start, end in remote)
        for entry in entries
    )


def _spans(entries: list[Entry], live: bool) -> Iterator[Span]:
    """They overlap. Entries from before the first boot in the record are a run of their own."""
    boots = sorted({entry.start for entry in entries if entry.kind == "boot"})
    runs: dict[int, list[Entry]] = defaultdict(list)
    for entry in sorted(entries, key=attrgetter("start")):
        # A shutdown in the very second of a boot belongs to the run before.
        runs[bisect(boots, entry.start - (entry.kind == "shutdown"))].append(entry)
    for number, run in runs.items():
        next_boot = boots[number] if number < len(boots) else None
        goes_on = live and not next_boot and run[-1].start > psutil.boot_time() - HOUR
        yield from _run(run, next_boot, int(time.time()) if goes_on else 0)


def _run(entries: list[Entry], next_boot: int | None, now: int) -> Iterator[Span]:
    """From one boot to the next. `now` is 0 unless the machine is known to be still up."""
    logins = [entry for entry in entries if entry.kind not in ("boot", "shutdown")]

    def in_time(end: int | None) -> int | None:
        # Some versions of `last` give what a crash cut short the end of a later run.
        return end if end and (not next_boot or end <= next_boot) else None

    shutdowns = (
        [entry.start for entry in entries if entry.kind == "shutdown"]
        + [end for entry in entries if entry.kind == "boot" and (end := in_time(entry.end))]
        + [end for login in logins if login.how == "down" and (end := in_time(login.end))]
    )
    last_seen = max([now, entries[0].start, *(in_time(e.end) or e.start for e in logins)])
    if shutdowns and shutdowns[0] >= last_seen - MINUTE:
        last_seen = shutdown = shutdowns[0]
        yield Span(shutdown, next_boot or shutdown, OFF)
    else:
        shutdown = 0
    # With no boot on record, someone may have been logged in from before the record began.
    if first := next((e for e in entries if e.kind in ("boot", "screen", "terminal")), None):
        yield Span(first.start, last_seen, FREE)
    for login in logins:
        end = shutdown or login.end if login.how == "down" else in_time(login.end)
        if login.how == "still" and not next_boot:
            end = last_seen
        elif login.how == "crash" and shutdown:  # wtmpdb says so of all that a shutdown ends.
            end = shutdown
        is_a_visit = login.kind != "unplaced" and end and end - login.start <= _LONGEST_LOGIN
        yield Span(login.start, end or last_seen, OWNER if is_a_visit else UNKNOWN)
