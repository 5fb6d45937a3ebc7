"""`ownerfactor learn`: one pass learns from the history, and revises the jobs in the queue."""

import argparse
import json
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

from ownerfactor.base.errors import OwnerFactorError
from ownerfactor.base.files import overwrite, read_json
from ownerfactor.base.levels import MINUTE
from ownerfactor.base.programs import in_a_child
from ownerfactor.condor.job_history import JobStatus, entries
from ownerfactor.condor.knobs import read_knobs
from ownerfactor.model import gate, job_ads
from ownerfactor.model.learner import Learner, running_by_kind
from ownerfactor.submit import schedd, transform
from ownerfactor.submit.memory import SUBMIT_DIR, Memory
from ownerfactor.submit.schedd import UNDER_WAY, OurAttributes, QueuedJob, reread_if_newer
from ownerfactor.submit.transform import MAP

LONGEST_REST = 10 * MINUTE
_REST = 30  # times the cost of the last pass, so that a huge queue is asked less often
_LAST_PASS = "last-pass.json"


class Pass(NamedTuple):
    """The record of one pass of `learn`."""

    time: float  # of its end
    seconds: float  # of CPU, with that of the tools which it ran
    faults: list[str]


def last_pass(folder: Path) -> Pass | None:
    return read_json(folder / _LAST_PASS, lambda saved: Pass(**saved))


def is_our_file(path: Path) -> bool:
    """Whether this is one of the learner's files, or one that a pass was still writing."""
    ours = ("*.rules", MAP, "memory.v*.json", _LAST_PASS)
    return any(path.match(name) or path.match(f".{name}.*") for name in ours)


def is_resting(folder: Path) -> bool:
    """Whether the last pass cost so much, so lately, that this one should be skipped."""
    last = last_pass(folder)
    return bool(last and 0 <= time.time() - last.time < min(_REST * last.seconds, LONGEST_REST))


def learn(folder: Path, knobs: Mapping[str, str]) -> Pass:
    """Make one pass. A step that fails is recorded, and the other steps still run."""
    memory, faults = Memory.load(folder), []
    for step in (
        partial(_read_history, memory, knobs.get("HISTORY", "")),
        partial(_revise_queue, memory.learner, gate.GATE_CHANCE.read(knobs) or 0),
        partial(transform.write_map, folder, memory.learner),
        partial(memory.save, folder),
    ):
        try:
            step()
        except (OwnerFactorError, OSError) as error:
            faults.append(str(error))
    done = Pass(time.time(), sum(os.times()[:4]), faults)
    overwrite(folder / _LAST_PASS, json.dumps(done._asdict()).encode())
    return done


def _read_history(memory: Memory, history: str) -> None:
    if not history:
        raise OwnerFactorError("the schedd keeps no HISTORY, so there is little to learn from")
    new_ads = entries(memory.tail.read(Path(history)), job_ads.FINISHED)
    for job in map(job_ads.finished_job, new_ads):
        if job and job.succeeded:  # A crash says nothing of how long the work takes.
            memory.learner.learn(job.profile.kinds, job.seconds)


def _revise_queue(learner: Learner, gate_chance: float) -> None:
    jobs = sorted(schedd.queued_jobs(), key=lambda job: (job.submitted, int(job.process)))
    schedd.edit(revisions(jobs, learner, gate_chance, int(time.time())))


def revisions(
    jobs: Sequence[QueuedJob], learner: Learner, gate_chance: float, now: int
) -> Iterator[tuple[QueuedJob, OurAttributes]]:
    """Each job whose attributes are not what they should be, with the right ones."""
    running = running_by_kind((j.profile.kinds, j.attempt) for j in jobs if j.status in UNDER_WAY)
    length_of = lru_cache(maxsize=1000)(partial(learner.length, running=running))

    def is_in_backlog(job: QueuedJob) -> bool:
        return job.status == JobStatus.IDLE and gate.is_in_backlog(job.submitted, now)

    backlog = {length_of(job.profile.after(job.attempt)) for job in jobs if is_in_backlog(job)}
    for job in jobs:
        # One that has outrun its length may be evicted, and matched again, before the next pass.
        if job.status in UNDER_WAY and job.attempt <= (job.ours.OwnerLength or 0):
            continue
        profile = job.profile.after(job.attempt)
        length = length_of(profile)
        is_gated = job.takes_gate and is_in_backlog(job) and gate.makes_way(length, backlog)
        ours = OurAttributes(
            OwnerLength=length,
            OwnerMinChance=gate_chance if is_gated else 0,
            OwnerOutlived=profile.outlived or job.ours.OwnerOutlived,
        )
        if ours != job.ours:
            yield job, ours


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--if-due", action="store_true", help="do nothing if the last pass was long and recent"
    )


def run(args: argparse.Namespace) -> int:
    knobs = read_knobs("SCHEDD")
    folder = Path(SUBMIT_DIR.read(knobs))
    if not folder.is_dir():
        raise OwnerFactorError(f"there is no {folder}; run: sudo ownerfactor setup submit")
    if args.if_due and is_resting(folder):
        return 0
    if os.geteuid() != 0:
        raise OwnerFactorError("this needs root; HTCondor runs it every minute by itself")
    try:
        in_a_child(partial(_learn_as_condor, folder, knobs))
    finally:
        # Under HTCondor's recommended security, the user condor may not reconfigure a daemon.
        with suppress(FileNotFoundError):  # The schedd is down, or nothing has been learned.
            reread_if_newer(folder / MAP, knobs["SCHEDD_ADDRESS_FILE"])
    return 0


def _learn_as_condor(folder: Path, knobs: Mapping[str, str]) -> None:
    """Make a pass as the folder's owner. It reads what users wrote, so it gives up root first."""
    owner = folder.stat()
    os.setgroups([])
    os.setgid(owner.st_gid)
    os.setuid(owner.st_uid)
    if faults := learn(folder, knobs).faults:
        raise OwnerFactorError("; ".join(faults))
