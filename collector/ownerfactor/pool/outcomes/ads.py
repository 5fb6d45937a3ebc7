"""Jobs from job ads: the schedd's epochs and history, and a desktop's startd_history.

Each kind uses the same attribute names in its own way, and many values linger from an earlier
attempt of the job.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from signal import SIGKILL, SIGTERM
from sys import intern
from typing import NamedTuple

from ownerfactor.condor.job_history import JobAd, JobStatus, entries
from ownerfactor.pool.outcomes.attempt import (
    AT_ONCE,
    END_OF_TIME,
    ENDING_BY_REASON,
    EVICTIONS,
    HELD_AT_SUBMISSION,
    KEPT,
    Attempt,
    Earlier,
    Ending,
    JobLife,
    Origin,
    Suspensions,
    ending_of,
    machine_of,
)

_NAMES = """
    GlobalJobId ClusterId ProcId JobUniverse QDate JobStatus LastJobStatus EnteredCurrentStatus
    Node RemoteHost LastRemoteHost JobStartDate JobLastStartDate JobCurrentStartDate
    JobCurrentStartExecutingDate JobDisconnectedDate LastVacateTime EpochWriteDate CompletionDate
    RemoteWallClockTime LastRemoteWallClockTime CommittedTime JobLastCheckpointTime
    TotalSuspensions CumulativeSuspensionTime CommittedSuspensionTime
    NumJobStarts NumShadowStarts NumJobCompletions NumHolds HoldReasonCode LastHoldReasonCode
    VacateReasonCode NumVacatesByReason NumVacatesByReasonPreExecution
    WhenToTransferOutput SpooledOutputFiles TransferOutFinished JobCurrentFinishTransferOutputDate
    BadputCausedByPreemption BadputCausedByDraining ExitBySignal ExitSignal ExitCode ToE
    CondorVersion SuccessCheckpointExitCode OwnerLength ExpectedRuntime OwnerMatchChance""".split()  # noqa: SIM905

_NOT_ON_A_SLOT = (7, 9, 12)  # the scheduler, grid and local universes
_PARALLEL = 11
_MOST_STARTS = 100_000
_GIVES_CAUSES = (24, 3)  # the first HTCondor whose startd says why it ended a job
_OWN_ACCORD = re.compile(r'(?=.*"OF_ITS_OWN_ACCORD").*\bWhen = (\d+)', re.DOTALL)
_REASON_COUNT = re.compile(r"(\w+) = (\d{1,5})\b")
_VERSION = re.compile(r"(\d{1,3})\.(\d{1,3})\.")


class Ad(NamedTuple):
    """What one ad tells of its job."""

    number: str  # cluster.process
    name: str  # the same in all of the job's ads, and in no other job's
    origin: Origin
    job: JobLife


def read_ads(blocks: Iterable[str]) -> Iterator[Ad | None]:
    """What each ad tells. None stands for one that lacks what is needed, or holds nonsense."""
    for entry in entries(blocks, _NAMES):
        if entry.whole("JobUniverse") not in _NOT_ON_A_SLOT:
            try:
                yield _read(entry)
            except (KeyError, ValueError):
                yield None


def _read(entry: JobAd) -> Ad:
    name = entry.text("GlobalJobId") or f"#{entry['ClusterId']}.{entry['ProcId']}#{entry['QDate']}"
    access_point, number, _ = name.rsplit("#", 2)
    job = JobLife(
        intern(access_point),
        submitted=_time(entry, "QDate") if "QDate" in entry else None,
        saves_at_eviction=_saves_at_eviction(entry),
    )
    if "EpochWriteDate" in entry:
        origin = Origin.EPOCHS
        _add_epoch(entry, job)
    elif "BadputCausedByPreemption" in entry:
        origin = Origin.STARTD_HISTORY
        job.attempts.append(_from_startd(entry))
    else:
        origin = Origin.HISTORY
        _add_history(entry, job)
    return Ad(number, name, origin, job)


def _add_epoch(entry: JobAd, job: JobLife) -> None:
    start, end = _time(entry, "JobCurrentStartDate"), _time(entry, "EpochWriteDate")
    ending = Ending.FINISHED
    if "VacateReasonCode" in entry:
        ending = ending_of(entry.whole("VacateReasonCode"))
    elif entry.whole("LastVacateTime") > start:
        ending = Ending.UNKNOWN
    if entry.whole("HoldReasonCode") or ending is Ending.HELD:
        job.holds.append(end)
        ending = Ending.FINISHED if ending is Ending.FINISHED else Ending.HELD
    if ending is Ending.REMOVED:
        job.removed = end
    job.attempts.append(_from_schedd(entry, Origin.EPOCHS, ending, start, end))


def _from_startd(entry: JobAd) -> Attempt:
    # The start is by the schedd's clock and CompletionDate by the desktop's, so the two never meet.
    start, seconds = _time(entry, "JobCurrentStartDate"), entry.number("RemoteWallClockTime")
    if seconds is None or not 0 <= seconds < END_OF_TIME:
        raise ValueError
    ending = _startd_ending(entry, began=entry.whole("CompletionDate") - int(seconds))
    return _attempt(entry, Origin.STARTD_HISTORY, ending, start, start + int(seconds))


def _startd_ending(entry: JobAd, began: int) -> Ending:
    if "VacateReasonCode" in entry:
        return ending_of(entry.whole("VacateReasonCode"))
    killed = entry.is_true("ExitBySignal")
    # A job that is allowed to retire keeps its badput flag, even if it then finishes. An older
    # startd shows such an exit by ToE, and a newer one by giving no VacateReasonCode.
    exited = _OWN_ACCORD.match(entry.get("ToE", ""))
    if exited and int(exited[1]) >= max(began, entry.whole("JobLastCheckpointTime") + 1):
        return Ending.FINISHED
    version = _VERSION.search(entry.text("CondorVersion"))
    is_older = version is not None and (int(version[1]), int(version[2])) < _GIVES_CAUSES
    if killed and not is_older and entry.whole("ExitSignal") not in (0, SIGTERM, SIGKILL):
        return Ending.FINISHED  # It crashed.
    if killed or is_older:
        if entry.is_true("BadputCausedByDraining"):
            return Ending.COMMAND
        if entry.is_true("BadputCausedByPreemption"):
            return Ending.UNKNOWN
    if killed:
        return Ending.STOPPED
    if "ExitBySignal" in entry and "ExitCode" not in entry:
        return Ending.NEVER_RAN  # as when an input file is missing
    at_checkpoint = entry.get("SuccessCheckpointExitCode", "none") == entry.get("ExitCode")
    return Ending.CHECKPOINTED if at_checkpoint else Ending.FINISHED


def _add_history(entry: JobAd, job: JobLife) -> None:
    if not (status := entry.whole("JobStatus")):
        raise ValueError
    if status not in (JobStatus.REMOVED, JobStatus.COMPLETED):
        return  # It is from condor_q, and has not ended.
    # A job that stays in the queue once it is done leaves by a removal.
    completed = status == JobStatus.COMPLETED or entry.whole("CompletionDate") > 0
    left = _time(
        entry, "CompletionDate" if entry.whole("CompletionDate") else "EnteredCurrentStatus"
    )
    job.removed, job.shows_removal = None if completed else left, True
    job.counted_holds = [left] * _holds(entry)
    if "JobCurrentStartDate" not in entry:
        if completed:
            raise ValueError
        return
    start = _time(entry, "JobCurrentStartDate")
    ending, end = (Ending.FINISHED, left) if completed else _end_of_removed(entry, start, left)
    last = _from_schedd(entry, Origin.HISTORY, ending, start, end)
    job.attempts.append(last)
    job.earlier = _earlier(entry, last, run_time=end - start)


def _end_of_removed(entry: JobAd, start: int, removed: int) -> tuple[Ending, int]:
    """How and when its last attempt ended, which may be long before the removal."""
    vacated, ran = entry.whole("LastVacateTime"), entry.whole("LastRemoteWallClockTime")
    end = vacated if vacated >= start else start + ran if ran > 0 else removed
    before = entry.whole("LastJobStatus")
    was_running = before not in (JobStatus.IDLE, JobStatus.HELD) and removed - end <= AT_ONCE
    if "VacateReasonCode" in entry:
        ending = ending_of(entry.whole("VacateReasonCode"))
    elif vacated < start and entry.whole("NumJobCompletions") and not was_running:
        ending = Ending.FINISHED  # and then held or requeued for its exit code
    else:
        ending = Ending.STOPPED if was_running or before == JobStatus.HELD else Ending.UNKNOWN
    if ending is Ending.STOPPED:
        ending = Ending.HELD if before == JobStatus.HELD else Ending.REMOVED
    return ending, end


def _from_schedd(entry: JobAd, origin: Origin, ending: Ending, start: int, end: int) -> Attempt:
    if "JobCurrentStartExecutingDate" in entry:
        began = entry.whole("JobCurrentStartExecutingDate") >= start
    else:
        began = entry.number("NumJobStarts") != 0
    if not began and ending not in KEPT:
        ending = Ending.NEVER_RAN
    # The schedd waits out the job's lease before it gives a machine up.
    if ending is Ending.LOST_CONTACT and start <= entry.whole("JobDisconnectedDate") <= end:
        end = entry.whole("JobDisconnectedDate")
    return _attempt(entry, origin, ending, start, end)


def _attempt(entry: JobAd, origin: Origin, ending: Ending, start: int, end: int) -> Attempt:
    if end < start - AT_ONCE:
        raise ValueError
    seconds = max(0, end - start)
    saved = min(seconds, max(0, entry.whole("JobLastCheckpointTime") - start))
    # To the startd, a condor_vacate_job looks like a stop.
    if (ending in EVICTIONS or ending is Ending.STOPPED) and _sent_files_back(entry, start):
        saved = seconds
    # Of each job the history keeps the attempt that got through, which would flatter the forecast.
    chance = None if origin is Origin.HISTORY else entry.number("OwnerMatchChance")
    suspended = entry.whole("CumulativeSuspensionTime")
    so_far = Suspensions()
    if suspended > 0:
        so_far = Suspensions(max(1, entry.whole("TotalSuspensions")), suspended)
    slot = entry.text("RemoteHost") or entry.text("LastRemoteHost")
    return Attempt(
        origin,
        start,
        seconds,
        ending,
        "" if entry.whole("Node") else intern(machine_of(slot)),  # The first node stands for all.
        saved,
        # The startd is not told of this attempt's suspensions.
        suspensions_so_far=None if origin is Origin.STARTD_HISTORY else so_far,
        is_first=entry.whole("JobStartDate") in (0, start),
        length=max(0, entry.whole("OwnerLength") or entry.whole("ExpectedRuntime")),
        chance=chance if chance is not None and 0 <= chance <= 1 else None,
    )


def _saves_at_eviction(entry: JobAd) -> bool:
    return entry.text("WhenToTransferOutput").upper() == "ON_EXIT_OR_EVICT"


def _sent_files_back(entry: JobAd, start: int) -> bool:
    """Whether an eviction saved the job's files. One that was killed, or wrote none, lost all."""
    if not _saves_at_eviction(entry):
        return False
    if "SpooledOutputFiles" in entry:
        return bool(entry.text("SpooledOutputFiles"))
    sent = max(map(entry.whole, ("TransferOutFinished", "JobCurrentFinishTransferOutputDate")))
    return sent > max(start, entry.whole("JobLastCheckpointTime") + AT_ONCE)


def _earlier(entry: JobAd, last: Attempt, run_time: int) -> Earlier | None:
    starts = entry.whole("NumJobStarts")
    if entry.whole("JobUniverse") == _PARALLEL:  # NumJobStarts misses some of its starts.
        starts = max(starts, entry.whole("NumShadowStarts"))
    count = starts - (last.ending is not Ending.NEVER_RAN)
    if count > _MOST_STARTS:
        raise ValueError
    if count <= 0:
        return None
    first = _time(entry, "JobStartDate") if "JobStartDate" in entry else last.start - count
    latest = min(entry.whole("JobLastStartDate"), last.start)
    step = max(1, (latest - first) // max(1, count - 1))
    seconds = min(max(0, entry.whole("RemoteWallClockTime") - run_time), END_OF_TIME)
    # Only the suspensions of work that was kept are committed.
    total, own = last.suspensions_so_far or Suspensions(), entry.whole("CommittedSuspensionTime")
    held = max(0, total.seconds - min(own, last.seconds))
    times = total.times if not own else min(count, max(0, total.times - 1))
    return Earlier(
        starts=[first + index * step for index in range(count)],
        endings=_earlier_endings(entry, count, last),
        seconds=seconds,
        saved=min(seconds, max(0, entry.whole("CommittedTime") - last.kept)),
        suspensions=Suspensions(times if held else 0, held),
    )


def _earlier_endings(entry: JobAd, count: int, last: Attempt) -> list[Ending]:
    endings = _endings(entry, "NumVacatesByReason")
    endings -= _endings(entry, "NumVacatesByReasonPreExecution")
    endings[Ending.FINISHED] = min(entry.whole("NumJobCompletions"), count + 1)
    endings[Ending.HELD] = _holds(entry)
    endings[last.ending] -= 1
    # The counts can add up to too many, and a hold or a failed start may have ended no attempt.
    doubtful = (Ending.HELD, Ending.NEVER_RAN)
    known = sorted(endings.elements(), key=lambda ending: ending in doubtful)
    return (known + [Ending.UNKNOWN] * count)[:count]


def _endings(entry: JobAd, name: str) -> Counter[Ending]:
    endings: Counter[Ending] = Counter()
    for reason, times in _REASON_COUNT.findall(entry.get(name, "")):
        if reason in ENDING_BY_REASON:
            endings[ENDING_BY_REASON[reason]] += int(times)
    return endings


def _holds(entry: JobAd) -> int:
    holds = entry.whole("NumHolds") - (entry.whole("LastHoldReasonCode") in HELD_AT_SUBMISSION)
    # HTCondor 25 counts a hold by a job's own policy several times.
    starts = max(1, entry.whole("NumShadowStarts"), entry.whole("NumJobStarts"))
    return max(0, min(holds, starts, _MOST_STARTS))


def _time(entry: JobAd, name: str) -> int:
    if not 0 < (time := entry.whole(name)) < END_OF_TIME:
        raise ValueError
    return time
