"""Putting history in and taking it out whole: import, backup and restore."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from io import BytesIO
from itertools import islice, pairwise
from pathlib import Path

from ownerfactor.errors import DamagedHistory, NoHistory, OwnerFactorError
from ownerfactor.history.ageing import survey, thinned
from ownerfactor.history.directory import Files, formats_present, writing
from ownerfactor.history.records import is_possible
from ownerfactor.history.recovery import Remains, rebuild
from ownerfactor.history.schema import EARLIEST, KEPT
from ownerfactor.history.snapshot import read_snapshot, write_snapshot
from ownerfactor.history.timeline import clipped, patched
from ownerfactor.levels import UNKNOWN, Span

MOST_BACKUP_RECORDS = 300_000  # a full backup has under 80,000
_PATIENCE = 60


def fill_history(state_dir: Path, spans: Iterable[Span]) -> int:
    """Write sorted, disjoint spans wherever the history is unknown. Returns the seconds added."""
    offered = [span for span in spans if span.levels != UNKNOWN]
    if not offered:
        return 0
    if offered[0].start < EARLIEST:
        raise OwnerFactorError("history from before the year 2000 cannot be stored")
    starts, ends = [span.start for span in offered], [span.end for span in offered]
    with writing(state_dir, _PATIENCE):
        remains = Remains(state_dir)
        oldest = max(survey(remains).end, ends[-1]) - KEPT

        def offered_between(start: int, end: int) -> Iterable[Span]:
            nearby = offered[bisect_right(ends, start) : bisect_left(starts, end)]
            return clipped(nearby, max(start, oldest), end)

        def merged(recorded: Iterable[Span]) -> Iterator[Span]:
            known = (span for span in recorded if span.levels != UNKNOWN)
            return patched(known, 0, ends[-1], offered_between)

        added = _known_seconds(merged(remains)) - _known_seconds(remains)
        if added:
            rebuild(state_dir, merged)
    return added


def back_up(state_dir: Path) -> bytes:
    if not state_dir.exists() or not formats_present(state_dir):
        raise NoHistory(f"no history has been recorded in {state_dir}")
    backup = BytesIO()
    with writing(state_dir, _PATIENCE):
        remains = Remains(state_dir)
        if not _known_seconds(remains):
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


def _known_seconds(spans: Iterable[Span]) -> int:
    return sum(span.seconds for span in spans if span.levels != UNKNOWN)
