"""The local schedd's queue: what it holds, and editing what we gave its jobs."""

import re
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from ownerfactor.condor.job_history import Entry
from ownerfactor.errors import ProgramError
from ownerfactor.lengths import job_ads
from ownerfactor.lengths.learner import Profile
from ownerfactor.programs import run_program

IDLE, RUNNING, HELD = 1, 2, 5
# The schedd does nothing else during an edit, so a pass makes few, and leaves the rest to the next.
_JOBS_AN_EDIT = 500
_MOST_EDITS = 30
_PARTS = 2  # condor_q holds 2 kB for each job that it lists, even when it streams them
_GATED = ("-constraint", "OwnerGateUntil =!= undefined")
# As a job's own opt-out does, so that a pass which is still running cannot undo it.
LIFT_GATE = ("condor_qedit", *_GATED, "OwnerGate=false")


class Marks(NamedTuple):
    """The attributes that we give a job. None is one that it lacks."""

    OwnerLength: float | None
    OwnerMinChance: float | None
    OwnerGateUntil: float | None
    OwnerOutlived: float | None
    OwnerEased: float | None


class QueuedJob(NamedTuple):
    cluster: str
    process: str
    status: int
    submitted: int
    status_since: int
    attempt: float  # the seconds of the one under way, or else of the last
    profile: Profile
    marks: Marks

    @property
    def id(self) -> str:
        return f"{self.cluster}.{self.process}"


# Plain attributes, since condor_q would take four times as long to work out the profile itself.
# Texts come last, where a tab in one shifts no number.
_COLUMNS = (
    *("ClusterId", "JobStatus", "QDate", "EnteredCurrentStatus", *Marks._fields),
    *("LastRemoteWallClockTime", "CumulativeSuspensionTime", "NumJobStarts", *job_ads.PROFILED),
)
_ROW = re.compile(rf"^(\d+)\t((?:[^\t\n]*\t){{{len(_COLUMNS)}}})(.*)", re.MULTILINE)
_NO_DIGITS = str.maketrans("", "", "0123456789")


def queued_jobs(which: Sequence[str] = ("-allusers",)) -> Iterator[QueuedJob]:
    """Those that wait, run or are held. `which` are arguments of condor_q."""
    wanted = f"member(JobStatus, {{{IDLE}, {RUNNING}, {HELD}}}) && {job_ads.IS_OURS}"
    for part in range(_PARTS):
        reply = run_program(
            *("condor_q", *which, "-stream-results", "-constraint"),
            f"(ClusterId + ProcId) % {_PARTS} == {part} && {wanted}",
            *("-af:Vt", "ProcId", *_COLUMNS, "Arguments ?: Args"),
            timeout=300,
            most_mib=500,
        )
        now = int(time.time())
        for process, cells, arguments in map(re.Match.groups, _ROW.finditer(reply)):
            yield _job(cells, arguments.translate(_NO_DIGITS), now)._replace(process=process)


@lru_cache(maxsize=1000)  # The jobs of a cluster are mostly alike.
def _job(cells: str, arguments: str, now: int) -> QueuedJob:
    texts = zip(_COLUMNS, cells.split("\t"), strict=False)
    entry = Entry(((name, text) for name, text in texts if text != "undefined"), Args=arguments)

    def whole(name: str) -> int:
        return int(entry.number(name) or 0)

    status, since = whole("JobStatus"), whole("EnteredCurrentStatus")
    attempt = now - since if status == RUNNING else whole("LastRemoteWallClockTime")
    attempt -= whole("CumulativeSuspensionTime") // max(1, whole("NumJobStarts"))
    marks = Marks(*map(entry.number, Marks._fields))
    profile = job_ads.profile_of(entry).after(marks.OwnerOutlived or 0)
    cluster = str(whole("ClusterId"))
    return QueuedJob(cluster, "", status, whole("QDate"), since, attempt, profile, marks)


def edit(wanted: Iterable[tuple[QueuedJob, Marks]]) -> None:
    """Jobs that come first are edited first."""
    alike: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for job, marks in islice(wanted, _JOBS_AN_EDIT * _MOST_EDITS):
        changes = zip(Marks._fields, job.marks, marks, strict=True)
        alike[tuple(f"{name}={new}" for name, old, new in changes if new != old)].append(job.id)
    batches = [
        (*jobs[first : first + _JOBS_AN_EDIT], *changes)
        for changes, jobs in alike.items()
        for first in range(0, len(jobs), _JOBS_AN_EDIT)
    ]
    for batch in batches[:_MOST_EDITS]:
        try:
            run_program("condor_qedit", *batch, timeout=60)
        except ProgramError:
            # One job that has left the queue fails its whole batch, which the next pass makes up.
            jobs = [word for word in batch if "=" not in word]
            if sum(1 for _ in queued_jobs(jobs)) == len(jobs):
                raise


def has_gated_jobs() -> bool:
    return bool(run_program("condor_q", "-allusers", *_GATED, "-limit", "1", "-af", "Cmd").strip())
