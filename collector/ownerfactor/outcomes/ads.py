"""Attempts from job ads: the schedd's epochs and history, and a desktop's startd_history.

Each kind uses the same attribute names in its own way, and many values linger from an earlier
attempt of the job.
"""

import math
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from ownerfactor.condor.job_history import Entry, entries, unquoted
from ownerfactor.outcomes.attempt import (
    ENDING_BY_REASON,
    FINISHED,
    UNSEEN,
    Attempt,
    Ending,
    Source,
    ending_of,
    machine_of,
)

_EVERY_KIND = """
    GlobalJobId JobUniverse JobCurrentStartDate JobLastCheckpointTime VacateReasonCode
    EpochWriteDate RemoteHost"""
_SCHEDD = """
    JobStartDate JobCurrentStartExecutingDate JobDisconnectedDate LastVacateTime
    CumulativeSuspensionTime"""
_HISTORY = """
    JobStatus LastRemoteHost CompletionDate EnteredCurrentStatus RemoteWallClockTime CommittedTime
    JobLastStartDate NumJobStarts NumJobCompletions NumHolds LastHoldReasonCode
    NumVacatesByReason"""
_STARTD = "BadputCausedByPreemption BadputCausedByDraining ExitBySignal ExitCode ToE"
_LENGTHS = ("OwnerLength", "ExpectedRuntime")
_IN_EPOCHS = [*f"{_EVERY_KIND} {_SCHEDD}".split(), *_LENGTHS, "OwnerMatchChance"]
_NAMES = [*_IN_EPOCHS, *f"{_HISTORY} {_STARTD}".split()]

_EPOCHS, _STARTD_HISTORY = Source.EPOCHS, Source.STARTD_HISTORY
_NOT_ON_A_SLOT = {"7", "9", "12"}  # the scheduler, grid and local universes
_REMOVED, _COMPLETED = 3, 4
_HELD_AT_SUBMISSION = (15, 16)
_MOST_STARTS = 100_000
_OWN_ACCORD = re.compile(r'(?=.*"OF_ITS_OWN_ACCORD").*\bWhen = (\d+)')
_REASON_COUNT = re.compile(r"(\w+) = (\d{1,5})\b")


def read_ads(blocks: Iterable[str]) -> Iterator[Attempt | None]:
    """None stands for an entry that lacks what is needed, or holds nonsense."""
    for entry in entries(blocks, _NAMES, in_epochs=_IN_EPOCHS):
        if "JobCurrentStartDate" not in entry or entry.get("JobUniverse") in _NOT_ON_A_SLOT:
            continue
        try:
            if "EpochWriteDate" in entry:
                if attempt := _from_epoch(entry):
                    yield attempt
            elif "BadputCausedByPreemption" in entry:
                yield from _from_startd(entry)
            else:
                yield from _from_history(entry)
        except (KeyError, IndexError, ValueError, OverflowError):
            yield None


def _from_epoch(entry: Entry) -> Attempt | None:
    start, end = int(entry["JobCurrentStartDate"]), int(entry["EpochWriteDate"])
    ending: Ending | None = FINISHED
    if "VacateReasonCode" in entry or _whole(entry, "LastVacateTime") > start:
        ending, end = _cut_short(entry, start, end, Ending.UNKNOWN)
    return None if ending is None else _attempt(entry, _EPOCHS, ending, start, end)


def _from_startd(entry: Entry) -> Iterator[Attempt]:
    # The start is by the schedd's clock and CompletionDate by the desktop's, so the two never meet.
    start, seconds = int(entry["JobCurrentStartDate"]), int(float(entry["RemoteWallClockTime"]))
    began = _whole(entry, "CompletionDate") - seconds
    checkpoint = _whole(entry, "JobLastCheckpointTime")
    exited = _OWN_ACCORD.match(entry.get("ToE", ""))
    # A job that is allowed to retire keeps its badput flag, even if it then finishes.
    if exited and int(exited[1]) >= max(began, checkpoint + 1):
        ending = FINISHED
    elif _true(entry, "BadputCausedByDraining"):
        ending = Ending.COMMAND
    elif _true(entry, "BadputCausedByPreemption"):
        ending = Ending.UNKNOWN
    elif _true(entry, "ExitBySignal"):
        ending = Ending.STOPPED
    elif "ExitBySignal" in entry and "ExitCode" not in entry:
        return  # Its program never began, as when an input file is missing.
    else:
        ending = FINISHED
    yield _attempt(entry, _STARTD_HISTORY, ending, start, start + seconds)


def _from_history(entry: Entry) -> Iterator[Attempt]:
    start, status = int(entry["JobCurrentStartDate"]), int(entry["JobStatus"])
    ending: Ending | None
    if status == _COMPLETED:
        ending, end = FINISHED, int(entry["CompletionDate"])
    elif status == _REMOVED:
        vacated = _whole(entry, "LastVacateTime")
        end = vacated if vacated >= start else int(entry["EnteredCurrentStatus"])
        ending, end = _cut_short(entry, start, end, Ending.STOPPED)
    else:
        return
    # Its forecast is left alone: of each job, the history keeps the one attempt that got through.
    last = _attempt(entry, Source.HISTORY, ending or FINISHED, start, end)
    if ending is not None:
        yield last
    if (earlier := _whole(entry, "NumJobStarts") - (ending is not None)) > 0:
        yield from _earlier_attempts(entry, earlier, last)


def _cut_short(entry: Entry, start: int, end: int, usual: Ending) -> tuple[Ending | None, int]:
    """How and when it ended. `usual` is for a release that gives no code."""
    ending = ending_of(_whole(entry, "VacateReasonCode")) if "VacateReasonCode" in entry else usual
    if ending is Ending.STOPPED and _whole(entry, "JobCurrentStartExecutingDate") < start:
        return None, start
    # The schedd waits out the job's lease before it gives a machine up.
    if ending is Ending.LOST_CONTACT and (lost := _whole(entry, "JobDisconnectedDate")) >= start:
        return ending, lost
    return ending, end


def _attempt(entry: Entry, source: Source, ending: Ending, start: int, end: int) -> Attempt:
    job = entry["GlobalJobId"].strip()
    seconds = end - start if end > start else 0
    # The startd is not told of this attempt's suspensions.
    suspended = UNSEEN if source is _STARTD_HISTORY else _whole(entry, "CumulativeSuspensionTime")
    saved = 0
    if ending is not FINISHED and (checkpoint := _whole(entry, "JobLastCheckpointTime")) > start:
        saved = min(seconds, checkpoint - start)
    own_record = source is not Source.HISTORY
    chance = entry.number("OwnerMatchChance") if own_record else None
    return Attempt(
        _machine(entry.get("RemoteHost" if own_record else "LastRemoteHost", "")),
        hash(job.rsplit("#", 2)[-2]),
        hash(job),
        start,
        source,
        ending,
        seconds,
        saved,
        suspended,
        suspended > 0 and _whole(entry, "JobStartDate") != start,
        _stated_length(entry),
        chance if chance is not None and 0 <= chance <= 1 else math.nan,
    )


def _stated_length(entry: Entry) -> int:
    for name in _LENGTHS:
        if (length := _whole(entry, name)) > 0:
            return min(length, 10**9)
    return 0


@lru_cache(maxsize=2**16)
def _machine(quoted_slot: str) -> str:
    return machine_of(unquoted(quoted_slot))


def _earlier_attempts(entry: Entry, count: int, last: Attempt) -> Iterator[Attempt]:
    """They share the job's totals equally, and are spread between its first two known starts."""
    if count > _MOST_STARTS:
        raise ValueError
    first = _whole(entry, "JobStartDate") or last.start - count
    step = max(1, (_whole(entry, "JobLastStartDate") - first) // max(1, count - 1))
    seconds = max(0, _whole(entry, "RemoteWallClockTime") - last.seconds)
    committed = last.seconds if last.ending == FINISHED else last.saved
    saved = min(seconds, max(0, _whole(entry, "CommittedTime") - committed))
    for index, ending in enumerate(_earlier_endings(entry, count, last)):
        ran, kept = ((total + index) // count for total in (seconds, saved))
        start = first + index * step
        yield Attempt("", last.number, last.job, start, Source.JOB_TOTALS, ending, ran, kept)


def _earlier_endings(entry: Entry, count: int, last: Attempt) -> list[Ending]:
    known = [
        ENDING_BY_REASON[reason]
        for reason, times in _REASON_COUNT.findall(entry.get("NumVacatesByReason", ""))
        if reason in ENDING_BY_REASON
        for _ in range(int(times))
    ]
    if last.ending in known:
        known.remove(Ending(last.ending))
    reruns = _whole(entry, "NumJobCompletions") - (last.ending == FINISHED)
    holds = _whole(entry, "NumHolds") - (_whole(entry, "LastHoldReasonCode") in _HELD_AT_SUBMISSION)
    holds -= last.ending == Ending.STOPPED and _whole(entry, "VacateReasonCode") > 0
    for ending, times in (
        (FINISHED, reruns),
        (Ending.STOPPED, holds),
        (Ending.UNKNOWN, count),
    ):
        known += [ending] * min(times, count)
    return known[:count]


def _whole(entry: Entry, name: str) -> int:
    if (text := entry.get(name, "0")) == "0":
        return 0
    return int(text if text.isdecimal() else entry.number(name) or 0)


def _true(entry: Entry, name: str) -> bool:
    return entry.get(name, "").strip().lower() == "true"
