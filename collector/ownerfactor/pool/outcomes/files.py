"""Finding the records of jobs, telling their kinds apart, and reading them all."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import tzinfo
from pathlib import Path
from typing import NamedTuple

from ownerfactor.base.errors import OwnerFactorError
from ownerfactor.condor.job_history import is_history, text_blocks, with_first, with_rotations
from ownerfactor.condor.knobs import read_knobs
from ownerfactor.pool.outcomes.ads import read_ads
from ownerfactor.pool.outcomes.attempt import JobLife
from ownerfactor.pool.outcomes.event_log import EventLog, Kind, is_event_log
from ownerfactor.pool.outcomes.events import EventGroup, groups_of
from ownerfactor.pool.outcomes.merge import merged_jobs

_KINDS = (
    "the schedd's history or epoch_history, a startd_history, a job event log, or what "
    "`condor_history` prints with -long, -json or -xml"
)
_ROTATION = re.compile(r"(\.(old|\d{1,4}))?(\.gz)?")


class FileRead(NamedTuple):
    """What was found in one file."""

    path: str
    kind: str | None  # None if it tells of no job
    attempts: int  # including those that other files tell of too
    unreadable: int  # entries
    guessed_year: int | None = None  # of its first date, if nothing but the file's age gave it


def own_files() -> list[Path]:
    """The records of jobs that this machine's HTCondor keeps."""
    schedd, startd = read_knobs("SCHEDD"), read_knobs("STARTD")
    histories = schedd.get("HISTORY"), schedd.get("JOB_EPOCH_HISTORY"), startd.get("STARTD_HISTORY")
    paths = [path for name in histories if name for path in with_rotations(Path(name))]
    if schedd.get("EVENT_LOG"):
        log = Path(schedd["EVENT_LOG"])
        found = log.parent.glob(f"{log.name}*")
        paths += [path for path in found if _ROTATION.fullmatch(path.name, len(log.name))]
    if not paths:
        raise OwnerFactorError(
            "HTCondor has no record of jobs on this machine; run this on an access point, "
            f"or name a file: {_KINDS}"
        )
    return paths


class JobRecords:
    """All that some files tell, by job number."""

    def __init__(self, paths: Iterable[Path], zone: tzinfo) -> None:
        self.files: list[FileRead] = []
        self._ads: dict[str, dict[str, JobLife]] = defaultdict(dict)
        self._logs: dict[str, list[EventGroup]] = defaultdict(list)
        self._seen: dict[str, int] = {}  # a time in each job's life
        yearless = []
        for path in sorted(set(paths)):
            first, blocks = with_first(text_blocks(path))
            # An event log may hold job ads too, so it is looked for first.
            if is_event_log(first):
                log = EventLog(blocks, first, zone)
                if log.lacks_years:
                    yearless.append((path, log))
                else:
                    self._add_log(path, log)
            elif is_history(first):
                self._add_ads(path, blocks)
            else:
                raise OwnerFactorError(f"{path} is not a record of jobs; give {_KINDS}")
        for path, log in yearless:  # These come last, since the others may give them their year.
            self._add_log(path, log)
        if (damaged := [f for f in self.files if f.unreadable]) and not (self._ads or self._logs):
            raise OwnerFactorError(
                f"no record in {damaged[0].path} can be read: each is cut off, or lacks a job's "
                "name, state or times. Give the file as HTCondor wrote it, with every attribute"
            )

    def jobs(self) -> Iterator[JobLife]:
        return merged_jobs(self._ads, self._logs)

    def _add_ads(self, path: Path, blocks: Iterable[str]) -> None:
        origins, attempts, unreadable = set(), 0, 0
        for ad in read_ads(blocks):
            if ad is None:
                unreadable += 1
                continue
            origins.add(ad.origin)
            attempts += len(ad.job.attempts) + (len(ad.job.earlier.starts) if ad.job.earlier else 0)
            if ad.job.attempts:
                self._seen[ad.number] = ad.job.attempts[0].start
            if (known := self._ads[ad.number].setdefault(ad.name, ad.job)) is not ad.job:
                known.add(ad.job)
        kind = min(origins).name.lower() if origins else None
        self.files.append(FileRead(str(path), kind, attempts, unreadable))

    def _add_log(self, path: Path, log: EventLog) -> None:
        events = log.by_job(path.stat().st_mtime, self._seen)
        attempts = 0
        for number, group in groups_of(events):
            self._logs[number].append(group)
            self._seen[number] = group.events[-1].time
            attempts += sum(e.kind in (Kind.STARTED, Kind.NODES_READY) for e in group.events)
        kind = "event_log" if events else None
        self.files.append(FileRead(str(path), kind, attempts, log.unreadable, log.guessed_year))
