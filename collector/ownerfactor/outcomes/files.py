"""Finding the records of jobs, and telling their kinds apart."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import tzinfo
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from ownerfactor.condor.job_history import is_history, text_blocks, with_rotations
from ownerfactor.condor.knobs import read_knobs
from ownerfactor.errors import OwnerFactorError
from ownerfactor.outcomes.ads import read_ads
from ownerfactor.outcomes.attempt import Attempt, Source
from ownerfactor.outcomes.events import EventLog, is_event_log
from ownerfactor.outcomes.ledger import Ledger

_KINDS = (
    "the schedd's history or epoch_history, a startd_history, the text of `condor_history -long`, "
    "or a job event log that is not in XML or JSON"
)
_ROTATED_LOG = re.compile(r"(?s)(.*?)(?:\.(old|\d{1,4}))?(?:\.gz)?")


class File(NamedTuple):
    path: str
    kind: str | None  # None if it holds no attempt
    attempts: int  # including those that other files tell of too
    unreadable: int  # entries


def own_files() -> list[Path]:
    """Wherever this machine's HTCondor keeps them."""
    schedd, startd = read_knobs("SCHEDD"), read_knobs("STARTD")
    histories = schedd.get("HISTORY"), schedd.get("JOB_EPOCH_HISTORY"), startd.get("STARTD_HISTORY")
    paths = [path for name in histories if name for path in with_rotations(Path(name))]
    if schedd.get("EVENT_LOG") and schedd.get("EVENT_LOG_USE_XML", "").lower() != "true":
        log = Path(schedd["EVENT_LOG"])
        paths += [path for path in log.parent.glob(f"{log.name}*") if _rotation(path)[0] == log]
    if not paths:
        raise OwnerFactorError(
            "HTCondor has no record of jobs on this machine; run this on an access point, "
            f"or name a file: {_KINDS}"
        )
    return paths


def read_files(paths: Iterable[Path], zone: tzinfo, ledger: Ledger) -> list[File]:
    logs: dict[Path, EventLog] = defaultdict(lambda: EventLog(zone))
    files = []
    for path in sorted(set(paths), key=_rotation):
        sources: dict[int, int] = defaultdict(int)
        unreadable = 0
        for attempt in _attempts(path, logs[_rotation(path)[0]]):
            if attempt and ledger.add(attempt):
                sources[attempt.source] += 1
            else:
                unreadable += 1
        kind = Source(min(sources)).name.lower() if sources else None
        files.append(File(str(path), kind, sum(sources.values()), unreadable))
    return files


def _attempts(path: Path, log: EventLog) -> Iterator[Attempt | None]:
    blocks = text_blocks(path)
    first = next(blocks, "")
    # An event log may hold job ads too, so it is looked for first.
    if is_event_log(first):
        return log.read(chain([first], blocks), path.stat().st_mtime)
    if is_history(first) or not first.strip():
        return read_ads(chain([first], blocks))
    raise OwnerFactorError(f"{path} is not a record of jobs; give {_KINDS}")


def _rotation(path: Path) -> tuple[Path, int, str]:
    """Sorts EventLog.2 before EventLog.1 or EventLog.old, and those before EventLog."""
    match = _ROTATED_LOG.fullmatch(str(path))
    assert match
    age = 1 if match[2] == "old" else int(match[2] or 0)
    return Path(match[1]), -age, path.name
