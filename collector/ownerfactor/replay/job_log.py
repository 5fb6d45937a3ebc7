"""Real jobs for the queue, from HTCondor's history or a log in the Standard Workload Format."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain
from pathlib import Path
from statistics import median
from typing import NamedTuple

from ownerfactor.condor.job_history import is_history, text_blocks, with_rotations
from ownerfactor.errors import OwnerFactorError
from ownerfactor.lengths.job_ads import finished_jobs, kinds
from ownerfactor.lengths.learner import Profile
from ownerfactor.levels import DAY, HOUR, MINUTE
from ownerfactor.replay.results import JobLog

SHORTEST, LONGEST, MOST_CPUS = 10 * MINUTE, DAY, 4
MOST_JOBS = 2_000_000
_SWF_FIELDS = 12  # up to the user; the standard has 18
_LONGEST_LINE = 10_000


class Work(NamedTuple):
    """A job, apart from when it is submitted."""

    seconds: int
    profile: Profile


class _Logged(NamedTuple):
    submitted: float
    key: str  # the same in each file that has this job
    cpus: float
    work: Work


def read_jobs(paths: Sequence[Path]) -> tuple[list[Work], JobLog]:
    """Those that suit a desktop, in the order of their submission."""
    usable: dict[tuple[float, str], Work] = {}
    skipped = 0
    for path in dict.fromkeys(p.resolve() if p.is_file() else p for p in _with_rotations(paths)):
        for job in _jobs_in(path):
            if job and SHORTEST <= job.work.seconds <= LONGEST and job.cpus <= MOST_CPUS:
                usable[job.submitted, job.key] = job.work
            else:
                skipped += 1
            if len(usable) > MOST_JOBS:
                raise OwnerFactorError(f"replay takes {MOST_JOBS:,} jobs; give it a shorter log")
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


def _jobs_in(path: Path) -> Iterator[_Logged | None]:
    rest = text_blocks(path)
    first = next(rest, "")
    blocks = chain([first], rest)
    if not is_history(first):
        return _swf_jobs(path, blocks)
    return (
        job and _Logged(job.submitted, job.id, job.cpus, Work(job.seconds, _shared(job.profile)))
        for job in finished_jobs(blocks)
    )


def _swf_jobs(path: Path, blocks: Iterable[str]) -> Iterator[_Logged | None]:
    started = named = False
    for number, line in enumerate(_lines(blocks), 1):
        if not (cells := line.partition(";")[0].split()) or cells[0].startswith("#"):
            continue
        if fields := _numbers(cells[:_SWF_FIELDS]):
            started = True
            _, submitted, _, seconds, cpus, _, _, cpus_asked, asked, *_ = fields
            user, program = cells[11], (cells[13:14] or ["-1"])[0]
            profile = Profile(kinds(user, program, "")[1:], limit=asked if asked > 0 else math.inf)
            work = Work(round(seconds), _shared(profile))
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


def _lines(blocks: Iterable[str]) -> Iterator[str]:
    rest = ""
    for block in blocks:
        *lines, rest = (rest[:_LONGEST_LINE] + block).split("\n")
        yield from lines
    yield rest


@lru_cache(maxsize=10_000)
def _shared(profile: Profile) -> Profile:
    """One copy for all the jobs that are alike."""
    return profile
