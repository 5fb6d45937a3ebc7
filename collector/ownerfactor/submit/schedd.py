"""The local schedd's queue: what it holds, and editing what we gave its jobs.

This runs HTCondor's tools, which can be given a deadline. The bindings would hold the whole queue
in memory as ads, and edit only one attribute in a transaction.
"""

import re
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ownerfactor.base.errors import ProgramError
from ownerfactor.base.programs import run_program
from ownerfactor.condor.collector import number
from ownerfactor.condor.job_history import JobAd, JobStatus
from ownerfactor.model import job_ads
from ownerfactor.model.learner import Profile

UNDER_WAY = (JobStatus.RUNNING, JobStatus.SUSPENDED)
_REVISED = (JobStatus.IDLE, JobStatus.HELD, *UNDER_WAY)
# The schedd does nothing else during an edit, so a pass makes few, and leaves the rest to the next.
_JOBS_AN_EDIT = 500
_MOST_EDITS = 30
# The queue is read in parts, since condor_q holds 2 kB for each job, even when it streams them.
_PARTS = 2


class OurAttributes(NamedTuple):
    """The attributes that we give a job. None is one that it lacks."""

    OwnerLength: float | None
    OwnerMinChance: float | None
    OwnerOutlived: float | None


class QueuedJob(NamedTuple):
    cluster: str
    process: str
    status: int
    submitted: int
    attempt: float  # the seconds of the one under way, or else of the last
    profile: Profile
    ours: OurAttributes
    takes_gate: bool

    @property
    def id(self) -> str:
        return f"{self.cluster}.{self.process}"


# Plain attributes, since condor_q would take four times as long to work out the profile itself.
# Texts come last, where a tab in one shifts no number.
_COLUMNS = (
    *("ClusterId", "JobStatus", "QDate", "EnteredCurrentStatus", *OurAttributes._fields),
    *("LastRemoteWallClockTime", "CumulativeSuspensionTime", "NumJobStarts", "ShadowBday"),
    *("OwnerGate", *job_ads.PROFILED),
)
_ROW = re.compile(rf"^(\d+)\t((?:[^\t\n]*\t){{{len(_COLUMNS)}}})(.*)", re.MULTILINE)
_NO_DIGITS = str.maketrans("", "", "0123456789")


def queued_jobs(which: Sequence[str] = ("-allusers",)) -> Iterator[QueuedJob]:
    """The jobs that wait, run, or are held or suspended. `which` are arguments of condor_q."""
    states = ", ".join(str(status.value) for status in _REVISED)
    wanted = f"member(JobStatus, {{{states}}}) && {job_ads.IS_OURS}"
    for part in range(_PARTS):
        reply = run_program(
            *("condor_q", *which, "-stream-results", "-constraint"),
            f"(ClusterId + ProcId) % {_PARTS} == {part} && {wanted}",
            *("-af:Vt", "ProcId", *_COLUMNS, "Arguments ?: Args"),
            timeout=300,
        )
        now = int(time.time())
        for process, cells, arguments in map(re.Match.groups, _ROW.finditer(reply)):
            yield _job(cells, arguments.translate(_NO_DIGITS), now)._replace(process=process)


@lru_cache(maxsize=1000)  # The jobs of a cluster are mostly alike.
def _job(cells: str, arguments: str, now: int) -> QueuedJob:
    texts = zip(_COLUMNS, cells.split("\t"), strict=False)
    entry = JobAd(((name, text) for name, text in texts if text != "undefined"), Args=arguments)

    whole = entry.whole
    status, attempt = whole("JobStatus"), whole("LastRemoteWallClockTime")
    if status in UNDER_WAY:  # Its status changes at each suspension, its shadow never.
        paused = whole("EnteredCurrentStatus") if status == JobStatus.SUSPENDED else now
        attempt = paused - (whole("ShadowBday") or paused)
    attempt -= whole("CumulativeSuspensionTime") // max(1, whole("NumJobStarts"))
    ours = OurAttributes(*map(entry.number, OurAttributes._fields))
    profile = job_ads.profile_of(entry).after(ours.OwnerOutlived or 0)
    cluster = str(whole("ClusterId"))
    takes_gate = entry.get("OwnerGate", "").strip('"').lower() != "false"
    return QueuedJob(cluster, "", status, whole("QDate"), attempt, profile, ours, takes_gate)


def edit(wanted: Iterable[tuple[QueuedJob, OurAttributes]]) -> None:
    """Give jobs new attributes, as many as one pass may. Those that come first are edited first."""
    alike: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for job, ours in islice(wanted, _JOBS_AN_EDIT * _MOST_EDITS):
        changes = zip(OurAttributes._fields, job.ours, ours, strict=True)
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


def reread_if_newer(path: Path, address_file: str) -> None:
    """Have the schedd take up a changed map, which only a reconfig does. Needs root.

    That would also put in force whatever an admin is half-way through editing, so it waits until
    the schedd has read every file of its configuration.
    """
    where = "-schedd", "-direct", Path(address_file).read_text().partition("\n")[0]
    last = run_program("condor_status", *where, "-af", "DaemonLastReconfigTime", timeout=60)
    listed = run_program("condor_config_val", "-config").splitlines()
    configuration = [file for line in listed if (file := Path(line.strip())).is_file()]

    def is_unread(file: Path) -> bool:
        return int(file.stat().st_mtime) > (number(last) or 0)

    if is_unread(path) and not any(map(is_unread, configuration)):
        run_program("condor_reconfig", "-daemon", "schedd", timeout=30)
