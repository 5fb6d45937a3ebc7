"""One pass of the learner: learn from the history, and revise the jobs in the queue."""

import json
import time
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache, partial
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from ownerfactor.condor.collector import evaluate, number
from ownerfactor.errors import OwnerFactorError
from ownerfactor.files import overwrite, read_working_file
from ownerfactor.lengths import gate, job_ads, rules, schedd
from ownerfactor.lengths.ladder import LADDER
from ownerfactor.lengths.learner import Running, running_by_kind
from ownerfactor.lengths.memory import Memory
from ownerfactor.lengths.schedd import Marks, QueuedJob
from ownerfactor.levels import HOUR, MINUTE

LONGEST_REST = 10 * MINUTE
_REST = 20  # times as long as the last pass took, so that a huge queue is asked less often
_LAST_PASS = "last-pass.json"


class Pass(NamedTuple):
    time: float
    seconds: float
    faults: list[str]


def last_pass(folder: Path) -> Pass | None:
    try:
        return Pass(**json.loads(read_working_file(folder / _LAST_PASS)))
    except (FileNotFoundError, ValueError, TypeError):
        return None


def is_our_file(path: Path) -> bool:
    """Or one that a pass was writing."""
    ours = ("*.rules", "memory.v*.json", _LAST_PASS)
    return any(path.match(name) or path.match(f".{name}.*") for name in ours)


def is_resting(folder: Path) -> bool:
    last = last_pass(folder)
    return bool(last and 0 <= time.time() - last.time < min(_REST * last.seconds, LONGEST_REST))


def learn(folder: Path, history: Path | None, highest_bar: float) -> Pass:
    """A step that fails costs no other."""
    started, faults = time.time(), []
    now, memory = int(started), Memory.load(folder)
    for step in (
        partial(_read_history, memory, history, now),
        partial(_look_at_pool, memory.bars, now),
        partial(_revise_queue, memory, folder, now, highest_bar),
        partial(memory.save, folder),
    ):
        try:
            step()
        except (OwnerFactorError, OSError) as error:
            faults.append(str(error))
    done = Pass(started, time.time() - started, faults)
    overwrite(folder / _LAST_PASS, json.dumps(done._asdict()).encode())
    return done


def _read_history(memory: Memory, history: Path | None, now: int) -> None:
    if history is None:
        raise OwnerFactorError("the schedd keeps no HISTORY, so there is little to learn from")
    for job in filter(None, job_ads.finished_jobs(memory.tail.read(history))):
        memory.patience.see_end(min(job.ended, now), job.submitted, job.profile.cluster, job.eased)
        if job.succeeded:  # A crash says nothing of how long the work takes.
            memory.learner.learn(job.profile.kinds, job.seconds)


def _look_at_pool(bars: gate.Bars, now: int) -> None:
    if not bars.is_due(now):
        return
    columns = [
        'int(OwnerFactorStatus =?= "learning")',
        'ifThenElse(State == "Claimed", 0, Cpus) / real(TotalSlotCpus ?: Cpus)',
        *(_chance_column(length) for length in LADDER),
    ]
    ours = "DynamicSlot =!= true && (OwnerFactorStatus ?: OwnerFreeChance) =!= undefined"
    rows = [
        [number(cell) or 0 for cell in row] for row in evaluate(columns, ["-constraint", ours], 30)
    ]
    bars.too_early = 2 * sum(learning for learning, *_ in rows) > len(rows)
    if not bars.too_early and (free := [row[1:] for row in rows if row[2] > 0]):
        idle, *chances = zip(*free, strict=True)
        bars.see(now, dict(zip(LADDER, chances, strict=True)), fmean(idle))


def _chance_column(length: float) -> str:
    """condor_status has no job in view, so it is given the length."""
    return f"evalInEachContext(OwnerFreeChance, {{[OwnerJobHours = {length / HOUR:f}]}})[0]"


def _revise_queue(memory: Memory, folder: Path, now: int, highest_bar: float) -> None:
    bars = memory.bars.bars(now, highest_bar)
    running: Running = {}
    try:
        jobs = sorted(schedd.queued_jobs(), key=lambda job: (job.submitted, int(job.process)))
        running = running_by_kind(
            (job.profile.kinds, job.attempt) for job in jobs if job.status == schedd.RUNNING
        )
    finally:
        rules.write_rules(folder, memory.learner, running, bars)
    for cluster in memory.patience.clusters.keys() - {job.cluster for job in jobs}:
        del memory.patience.clusters[cluster]
    schedd.edit(revisions(jobs, memory, running, bars, now))


def revisions(
    jobs: Sequence[QueuedJob], memory: Memory, running: Running, bars: Mapping[int, float], now: int
) -> Iterator[tuple[QueuedJob, Marks]]:
    length_of = lru_cache(maxsize=1000)(partial(memory.learner.length, running=running))
    for job in jobs:
        profile = job.profile.after(job.attempt)
        if job.status == schedd.IDLE:
            easing = memory.patience.easing(now, job.submitted, job.status_since, job.cluster)
        elif job.status == schedd.HELD or job.attempt > (job.marks.OwnerLength or 0):
            # Once it is released or evicted, it may be matched again before the next pass.
            easing = int(job.marks.OwnerEased or 0)
        else:
            continue
        length = length_of(profile)
        marks = Marks(
            OwnerLength=length,
            OwnerMinChance=gate.eased(bars[length], easing),
            OwnerGateUntil=rules.gate_until(now),
            OwnerOutlived=profile.outlived or job.marks.OwnerOutlived,
            OwnerEased=easing if easing or job.marks.OwnerEased else job.marks.OwnerEased,
        )
        if marks != job.marks:
            yield job, marks
