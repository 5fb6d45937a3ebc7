"""Real jobs for the queue, from HTCondor's history or a log in the Standard Workload Format."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from statistics import median
from typing import NamedTuple

from ownerfactor.base.errors import OwnerFactorError
from ownerfactor.base.levels import DAY, HOUR, MINUTE
from ownerfactor.condor.job_history import (
    entries,
    is_history,
    lines_of,
    text_blocks,
    with_first,
    with_rotations,
)
from ownerfactor.model.job_ads import FINISHED, finished_job, kinds
from ownerfactor.model.learner import Profile
from ownerfactor.pool.replay.results import JobLog

SHORTEST, LONGEST, MOST_CPUS = 10 * MINUTE, DAY, 4
MOST_JOBS = 2_000_000
_SWF_FIELDS = 12  # up to the user; the standard has 18
_SWF_CANCELLED = 5
_SWF_PARTS = (2, 3, 4)  # the status of one stretch of a job, which has a line for the whole too
_NOT_OF_A_JOB = ("EpochWriteDate", "BadputCausedByPreemption", "EventTypeNumber")
_IN_ADS = ("GlobalJobId", "ProcId", *_NOT_OF_A_JOB, *FINISHED)


class Work(NamedTuple):
    """A job, apart from when it is submitted."""

    seconds: int
    profile: Profile


class _Logged(NamedTuple):
    submitted: float
    key: str  # the same in each file that has this job
    cpus: float = 0
    work: Work | None = None  # None if it did not run to its end


def read_jobs(paths: Sequence[Path]) -> tuple[list[Work], JobLog]:
    """The logs' jobs that suit a desktop, in the order of their submission, and their summary."""
    logged: dict[tuple[float, str], Work | None] = {}
    for path in dict.fromkeys(p.resolve() if p.is_file() else p for p in _with_rotations(paths)):
        for submitted, key, cpus, work in _jobs_in(path):
            suits = work and SHORTEST <= work.seconds <= LONGEST and cpus <= MOST_CPUS
            logged[submitted, key] = work if suits else logged.get((submitted, key))
            if len(logged) > MOST_JOBS:
                raise OwnerFactorError(f"replay takes {MOST_JOBS:,} jobs; give it a shorter log")
    usable = {key: work for key, work in logged.items() if work}
    skipped = len(logged) - len(usable)
    if not usable:
        raise OwnerFactorError(
            f"none of the {skipped:,} jobs can be replayed: that takes jobs which finished after "
            f"10 minutes to 24 hours, on at most {MOST_CPUS} cores"
        )
    jobs = [usable[key] for key in sorted(usable, key=lambda key: key[0])]
    users = {job.profile.kinds[-1] for job in jobs}
    return jobs, JobLog(len(jobs), skipped, len(users), median(j.seconds for j in jobs) / HOUR)


def _with_rotations(paths: Iterable[Path]) -> Iterator[Path]:
    for path in paths:
        yield from with_rotations(path) or [path]


def _jobs_in(path: Path) -> Iterator[_Logged]:
    first, blocks = with_first(text_blocks(path))
    return _history_jobs(path, blocks) if is_history(first) else _swf_jobs(path, blocks)


def _history_jobs(path: Path, blocks: Iterable[str]) -> Iterator[_Logged]:
    for index, ad in enumerate(entries(blocks, _IN_ADS)):
        if ad.keys() & _NOT_OF_A_JOB:
            raise OwnerFactorError(
                f"{path} has a record for each attempt or event, and not for each job; "
                "give the access point's history"
            )
        # Each access point numbers its jobs from 1.
        number = f"{ad['ClusterId']}.{ad.get('ProcId')}" if "ClusterId" in ad else f"{path} {index}"
        key = f"{ad.text('GlobalJobId')} {number}"
        if job := finished_job(ad):
            yield _Logged(job.submitted, key, job.cpus, Work(job.seconds, _shared(job.profile)))
        else:
            yield _Logged(ad.whole("QDate"), key)


def _swf_jobs(path: Path, blocks: Iterable[str]) -> Iterator[_Logged]:
    started = named = False
    for number, line in enumerate(lines_of(blocks), 1):
        if not (cells := line.partition(";")[0].split()) or cells[0].startswith("#"):
            continue
        if fields := _numbers(cells[:_SWF_FIELDS]):
            started = True
            _, submitted, _, seconds, cpus, _, _, cpus_asked, asked, _, status, _ = fields
            if status in _SWF_PARTS:
                continue
            user, program = cells[11], (cells[13:14] or ["-1"])[0]
            profile = Profile(kinds(user, program, "")[1:], limit=asked if asked > 0 else math.inf)
            work = None if status == _SWF_CANCELLED else Work(round(seconds), _shared(profile))
            yield _Logged(submitted, f"{cells[0]} {user}", cpus if cpus > 0 else cpus_asked, work)
        elif started:
            raise OwnerFactorError(
                f"{path}, line {number}: a job in the Standard Workload Format starts with "
                f"{_SWF_FIELDS} or more numbers"
            )
        elif named:
            break
        else:
            named = True  # The first line may name the columns.
    if named and not started:
        raise OwnerFactorError(
            f"{path} is neither HTCondor's job history nor a log in the Standard Workload Format"
        )


def _numbers(cells: Sequence[str]) -> list[float] | None:
    try:
        found = list(map(float, cells))
    except ValueError:
        return None
    return found if len(found) == _SWF_FIELDS and math.isfinite(sum(found)) else None


@lru_cache(maxsize=10_000)
def _shared(profile: Profile) -> Profile:
    """One copy for all the jobs that are alike."""
    return profile
