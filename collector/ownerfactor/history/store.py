"""Putting history in and taking it out whole: import, backup, restore, trim and erase."""

from collections.abc import Iterable, Iterator
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

from ownerfactor.errors import DamagedHistory, NoHistory, OwnerFactorError
from ownerfactor.files import sync
from ownerfactor.history import aside, notes
from ownerfactor.history.ageing import Survey, kept_for, thinned
from ownerfactor.history.directory import (
    Files,
    formats_present,
    readers_kept_out,
    write_lock,
    writing,
)
from ownerfactor.history.merge import changes
from ownerfactor.history.records import denoised, has_possible_means
from ownerfactor.history.recovery import Recoverable, rebuild, remove_history, rewrite
from ownerfactor.history.sampler_state import LIVE_AD, SAMPLER_STATE
from ownerfactor.history.schema import EARLIEST
from ownerfactor.history.seal import is_sealed
from ownerfactor.history.snapshot import as_backup, read_snapshot
from ownerfactor.history.timeline import clipped
from ownerfactor.levels import UNKNOWN, Levels, Span

MOST_BACKUP_RECORDS = 300_000  # a full backup has under 80,000
_PATIENCE = 60

# Made from the history, or of no meaning without it.
_DERIVED = ("forecast.cache", ".forecast.cache.*", notes.MOVED, notes.AGED)
# These also match the copies that someone made here, such as history.v1.rrd.old.
_ERASED = ("history.*", "snapshot.*", "journal.*", "seal.*", "staged-*", "damaged-*", "aside-*")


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
        recorded = Recoverable(state_dir)
        oldest = max(Survey(recorded).trusted_time, offered[-1].end) - kept_for(state_dir)
        offered = list(clipped(offered, oldest, offered[-1].end))
        differences = [(b, a) for b, a in changes(recorded, offered, replace) if b != a.levels]
        if differences or not is_sealed(Files(state_dir)):
            rebuild(state_dir, lambda spans: (a for _, a in changes(spans, offered, replace)))
    return _counted(differences)


def fill_history(state_dir: Path, spans: Iterable[Span]) -> int:
    """Overwrites nothing. Returns the seconds of presence that were added."""
    return merge_history(state_dir, spans).added


def restore_history(state_dir: Path, spans: Iterable[Span]) -> int:
    """The same, and whichever machine samples here next adopts the history."""
    added = fill_history(state_dir, spans)
    with writing(state_dir, _PATIENCE):
        (state_dir / notes.MACHINE).unlink(missing_ok=True)
    return added


def back_up(state_dir: Path) -> bytes:
    _require_history(state_dir)
    with writing(state_dir, _PATIENCE):
        recovered = Recoverable(state_dir)
        if all(span.levels == UNKNOWN for span in recovered):
            raise DamagedHistory(f"nothing can be read from the history in {state_dir}")
        found, keep, schema = Survey(recovered), kept_for(state_dir), Files(state_dir).schema
        return as_backup(thinned(recovered, found.end, found.trusted_time, keep, schema))


def read_backup(path: Path) -> list[Span]:
    spans = list(islice(read_snapshot(path, opener=None), MOST_BACKUP_RECORDS + 1))
    if len(spans) > MOST_BACKUP_RECORDS:
        raise OwnerFactorError(f"{path} has over {MOST_BACKUP_RECORDS:,} records: it is no backup")
    in_order = all(before.end <= after.start for before, after in pairwise(spans))
    if not in_order or not all(s.seconds > 0 and has_possible_means(s.levels) for s in spans):
        raise DamagedHistory(f"{path} is damaged: it holds impossible records")
    return [span._replace(levels=denoised(span.levels)) for span in spans]


def trim_history(state_dir: Path, now: int) -> int:
    """Set aside all that lies after `now`. Returns by how many seconds the history was ahead."""
    _require_history(state_dir)
    with writing(state_dir, _PATIENCE):
        recovered = Recoverable(state_dir)
        if (end := Survey(recovered).end) <= now:
            return 0
        aside.set_aside(state_dir / aside.FUTURE, clipped(recovered, now, end))
        _remove(state_dir, _DERIVED)
        rewrite(state_dir, lambda spans: clipped(spans, 0, now))
    return end - now


def start_anew(state_dir: Path) -> None:
    """Set another machine's history aside. The caller holds `writing`."""
    aside.set_aside(state_dir / aside.OTHER_MACHINE, Recoverable(state_dir))
    with readers_kept_out(state_dir, _PATIENCE):
        _remove(state_dir, _DERIVED)
        remove_history(state_dir, formats_present(state_dir))
    (state_dir / notes.MACHINE).unlink()


def erase_history(state_dir: Path) -> None:
    """Every record in every file, of any format. A running sampler begins a new history."""
    if state_dir.exists():
        with write_lock(state_dir, _PATIENCE), readers_kept_out(state_dir, _PATIENCE):
            _remove(state_dir, (*_ERASED, *_DERIVED, LIVE_AD, SAMPLER_STATE))


def our_files(state_dir: Path) -> Iterator[Path]:
    """Those that the sampler or the cron may have to write. Not all of them exist."""
    files = Files(state_dir)
    yield from (*files.contents, files.seal)
    working = ("forecast.cache", "write.lock", "sampler.lock", LIVE_AD, SAMPLER_STATE)
    yield from (state_dir / name for name in (*working, *notes.ALL, *aside.ALL))


def _require_history(state_dir: Path) -> None:
    if not formats_present(state_dir):
        raise NoHistory(f"no history has been recorded in {state_dir}")


def _remove(state_dir: Path, patterns: Iterable[str]) -> None:
    for path in (path for pattern in patterns for path in state_dir.glob(pattern)):
        if path.is_symlink() or not path.is_dir():
            path.unlink(missing_ok=True)
    sync(state_dir)


def _counted(differences: list[tuple[Levels, Span]]) -> Merged:
    added = changed = slots_added = 0.0
    for before, span in differences:
        after = span.levels
        added += span.seconds * max(0, before.unknown - after.unknown)
        changed += span.seconds * sum(max(0, before[i] - after[i]) for i in range(3))
        slots_added += span.seconds * (after.slots_seen - before.slots_seen)
    return Merged(round(added), round(changed), round(slots_added))
