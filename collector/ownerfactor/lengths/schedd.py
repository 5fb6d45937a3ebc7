"""The local schedd's queue: what it holds, and editing what we gave its jobs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from ownerfactor.condor.collector import number
from ownerfactor.errors import ProgramError
from ownerfactor.lengths import job_ads
from ownerfactor.lengths.learner import Profile
from ownerfactor.programs import run_program

IDLE, RUNNING, HELD = 1, 2, 5
# The schedd does nothing else during an edit, so a pass makes few, and leaves the rest to the next.
_JOBS_AN_EDIT = 500
_MOST_EDITS = 30
_SUSPENDED = "(CumulativeSuspensionTime ?: 0) / max({1, NumJobStarts ?: 1})"  # in one attempt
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


def queued_jobs(which: Sequence[str] = ("-allusers",)) -> Iterator[QueuedJob]:
    """Those that wait, run or are held. `which` are arguments of condor_q."""
    numbers = (
        *("JobStatus", "QDate", "EnteredCurrentStatus"),
        f"ifThenElse(JobStatus == {RUNNING}, time() - EnteredCurrentStatus, "
        f"LastRemoteWallClockTime ?: 0) - {_SUSPENDED}",
        *(job_ads.STATED, job_ads.LIMIT, job_ads.CHECKPOINT, *Marks._fields),
    )
    reply = run_program(
        *("condor_q", *which, "-stream-results", "-constraint"),
        f"member(JobStatus, {{{IDLE}, {RUNNING}, {HELD}}}) && {job_ads.IS_OURS}",
        *("-af:t", "ClusterId", "ProcId"),
        f'strcat({job_ads.USER}, "_", {job_ads.PROGRAM}, "_", {job_ads.ARGUMENTS})',
        *(f"real({column})" for column in numbers),
        timeout=300,
        most_mib=500,
    )
    for line in filter(None, reply.splitlines()):
        cluster, process, rest = line.split("\t", 2)
        yield QueuedJob(cluster, process, *_parse(cluster, rest))


@lru_cache(maxsize=1000)  # The jobs of a cluster are mostly alike.
def _parse(cluster: str, cells: str) -> tuple[int, int, int, float, Profile, Marks]:
    names, *texts = cells.split("\t")
    user, program, arguments = names.strip().split("_")
    values = list(map(number, texts))
    status, submitted, since, attempt, stated, limit, checkpoint = (v or 0 for v in values[:7])
    marks = Marks(*values[7:])
    kinds = job_ads.kinds(user, program, arguments, cluster)
    profile = Profile(kinds, stated, limit, checkpoint).after(marks.OwnerOutlived or 0)
    return int(status), int(submitted), int(since), attempt, profile, marks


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
