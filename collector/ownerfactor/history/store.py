"""Putting history in and taking it out whole: import, backup and restore."""

from collections.abc import Iterable
from io import BytesIO
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

from ownerfactor.errors import DamagedHistory, NoHistory, OwnerFactorError
from ownerfactor.history.ageing import survey, thinned
from ownerfactor.history.directory import Files, formats_present, writing
from ownerfactor.history.merge import changes
from ownerfactor.history.records import is_possible
from ownerfactor.history.recovery import Remains, is_sealed, rebuild
from ownerfactor.history.schema import EARLIEST, KEPT
from ownerfactor.history.snapshot import read_snapshot, write_snapshot
from ownerfactor.history.timeline import clipped
from ownerfactor.levels import UNKNOWN, Levels, Span

MOST_BACKUP_RECORDS = 300_000  # a full backup has under 80,000
_PATIENCE = 60


class Merged(NamedTuple):
    """In seconds."""

    added: int = 0  # presence that had been unknown
    changed: int = 0  # presence that had been known, and is now different or unknown
    slots_added: int = 0  # slot states that had been unknown


def merge_history(state_dir: Path, spans: Iterable[Span], replace: bool = False) -> Merged:
    """Write sorted, disjoint spans into all that is unknown. `merge.changes` explains `replace`."""
    offered = [span for span in spans if replace or span.levels != UNKNOWN]
    if not offered:
        return Merged()
    if offered[0].start < EARLIEST:
        raise OwnerFactorError("history from before the year 2000 cannot be stored")
    with writing(state_dir, _PATIENCE):
        recorded = Remains(state_dir)
        oldest = max(survey(recorded).end, offered[-1].end) - KEPT
        offered = list(clipped(offered, oldest, offered[-1].end))
        differences = [(b, a) for b, a in changes(recorded, offered, replace) if b != a.levels]
        if differences or not is_sealed(Files(state_dir)):
            rebuild(state_dir, lambda spans: (a for _, a in changes(spans, offered, replace)))
    return _counted(differences)


def fill_history(state_dir: Path, spans: Iterable[Span]) -> int:
    """Overwrites nothing. Returns the seconds of presence that were added."""
    return merge_history(state_dir, spans).added


def back_up(state_dir: Path) -> bytes:
    if not state_dir.exists() or not formats_present(state_dir):
        raise NoHistory(f"no history has been recorded in {state_dir}")
    backup = BytesIO()
    with writing(state_dir, _PATIENCE):
        remains = Remains(state_dir)
        if all(span.levels == UNKNOWN for span in remains):
            raise DamagedHistory(f"nothing can be read from the history in {state_dir}")
        write_snapshot(backup, thinned(remains, survey(remains), Files(state_dir).schema))
    return backup.getvalue()


def read_backup(path: Path) -> list[Span]:
    spans = list(islice(read_snapshot(path), MOST_BACKUP_RECORDS + 1))
    if len(spans) > MOST_BACKUP_RECORDS:
        raise OwnerFactorError(f"{path} has over {MOST_BACKUP_RECORDS:,} records: it is no backup")
    in_order = all(before.end <= after.start for before, after in pairwise(spans))
    if not in_order or not all(span.seconds > 0 and is_possible(span.levels) for span in spans):
        raise DamagedHistory(f"{path} is damaged: it holds impossible records")
    return spans


def _counted(differences: list[tuple[Levels, Span]]) -> Merged:
    added = changed = slots_added = 0.0
    for before, span in differences:
        after = span.levels
        added += span.seconds * max(0, before.unknown - after.unknown)
        changed += span.seconds * sum(max(0, before[i] - after[i]) for i in range(3))
        slots_added += span.seconds * (after.slots_seen - before.slots_seen)
    return Merged(round(added), round(changed), round(slots_added))
