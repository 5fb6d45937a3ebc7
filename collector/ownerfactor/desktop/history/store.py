"""Putting history in and taking it out whole: import, backup, restore, trim and erase."""

import time
from collections.abc import Iterable
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

from ownerfactor.base.errors import DamagedHistory, NoHistory, OwnerFactorError
from ownerfactor.base.files import sync
from ownerfactor.base.levels import EARLIEST, FOR_EVER, UNKNOWN, Levels, Span
from ownerfactor.base.timeline import clipped, outside, patched, unknown
from ownerfactor.desktop.history import aside, directory
from ownerfactor.desktop.history.ageing import Extent, kept_for, thinned
from ownerfactor.desktop.history.directory import (
    DERIVED,
    ERASED,
    Files,
    formats_present,
    matching,
    readers_kept_out,
    write_lock,
    writing,
)
from ownerfactor.desktop.history.future import set_aside_from
from ownerfactor.desktop.history.journal import denoised, has_possible_means
from ownerfactor.desktop.history.merge import changes
from ownerfactor.desktop.history.recovery import (
    Recoverable,
    is_sealed,
    rebuild,
    remove_history,
    rewrite,
)
from ownerfactor.desktop.history.snapshot import as_backup, read_snapshot
from ownerfactor.desktop.owner.choices import Choices, choices_for

MOST_BACKUP_RECORDS = 300_000  # a full backup has under 80,000
_PATIENCE = 60


class Merged(NamedTuple):
    """What a merge did, in seconds."""

    added: int = 0  # presence that had been unknown
    changed: int = 0  # presence that had been known, and is now different or unknown
    slots_added: int = 0  # slot states that had been unknown
    withheld: int = 0  # what was left out, because the owner had erased or paused it


def merge_history(
    state_dir: Path, spans: Iterable[Span], replace: bool = False, choices: Choices | None = None
) -> Merged:
    """Write sorted, disjoint spans into all that is unknown. `merge.changes` explains `replace`.

    All history but the sampler's own comes in here, and what the owner withheld goes no further.
    Give `choices` for spans that are this machine's, whichever directory they go to.
    """
    refuse_if_stopped(choices or choices_for(state_dir))
    offered = [span for span in spans if replace or span.levels != UNKNOWN]
    if not offered:
        return Merged()
    if offered[0].start < EARLIEST:
        raise OwnerFactorError("history from before the year 2000 cannot be stored")
    with writing(state_dir, _PATIENCE):
        # Read again, since an erase may have come while we waited for our turn.
        allowed = outside(offered, (choices or choices_for(state_dir)).withheld)
        merged = _merge(state_dir, allowed, replace) if allowed else Merged()
    return merged._replace(withheld=known_seconds(offered) - known_seconds(allowed))


def refuse_if_stopped(choices: Choices) -> None:
    if stopped := choices.stopped(time.time()):
        raise OwnerFactorError(f"this machine's owner has {stopped}, so nothing is stored")


def known_seconds(spans: Iterable[Span]) -> int:
    """For how long presence, or at least the slots' state, is known."""
    return round(sum(s.seconds * max(1 - s.levels.unknown, s.levels.slots_seen) for s in spans))


def restore_history(state_dir: Path, spans: Iterable[Span]) -> Merged:
    """Fill what is unknown from a backup. Whichever machine samples here next adopts it."""
    merged = merge_history(state_dir, spans)
    with writing(state_dir, _PATIENCE):
        (state_dir / directory.MACHINE).unlink(missing_ok=True)
    return merged


def move_history(old_dir: Path, state_dir: Path) -> None:
    """Join this machine's history from an earlier state directory to that in the present one."""
    with writing(old_dir, _PATIENCE):
        spans = [span for span in Recoverable(old_dir) if span.levels != UNKNOWN]
        set_aside = {name: aside.read_aside(old_dir / name) for name in aside.BACKUPS}
    with writing(state_dir, _PATIENCE):
        if spans := outside(spans, [(0, choices_for(state_dir).erased_until)]):
            _merge(state_dir, spans, replace=False)
        for name, unused in set_aside.items():
            aside.set_aside(state_dir / name, unused)
    erase_history(old_dir)


def erase_again(state_dir: Path, until: int) -> None:
    """Erase what a copy from before an erase has brought back. The caller holds `writing`."""
    first = next((span for span in Recoverable(state_dir) if span.levels != UNKNOWN), None)
    if first and first.start < until:
        _remove(state_dir, (*DERIVED, "damaged-*", "aside-*"))
        rewrite(state_dir, lambda spans: patched(clipped(spans, until, FOR_EVER), 0, None, unknown))


def back_up(state_dir: Path) -> bytes:
    _require_history(state_dir)
    with writing(state_dir, _PATIENCE):
        recovered = Recoverable(state_dir)
        if all(span.levels == UNKNOWN for span in recovered):
            raise DamagedHistory(f"nothing can be read from the history in {state_dir}")
        found, keep, schema = Extent(recovered), kept_for(state_dir), Files(state_dir).schema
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
        end = Extent(Recoverable(state_dir)).end
        if end <= now:
            return 0
        _remove(state_dir, DERIVED)
        set_aside_from(state_dir, now, now)
    return end - now


def start_anew(state_dir: Path) -> None:
    """Set another machine's history aside. The caller holds `writing`."""
    aside.set_aside(state_dir / aside.OTHER_MACHINE, Recoverable(state_dir))
    with readers_kept_out(state_dir, _PATIENCE):
        _remove(state_dir, DERIVED)
        remove_history(state_dir, formats_present(state_dir))
    (state_dir / directory.MACHINE).unlink()


def erase_history(state_dir: Path) -> None:
    """Remove every record, of any format. A running sampler begins a new history."""
    if state_dir.exists():
        with write_lock(state_dir, _PATIENCE), readers_kept_out(state_dir, _PATIENCE):
            _remove(state_dir, ERASED)


def _merge(state_dir: Path, offered: list[Span], replace: bool) -> Merged:
    recorded = Recoverable(state_dir)
    oldest = max(Extent(recorded).trusted_time, offered[-1].end) - kept_for(state_dir)
    offered = list(clipped(offered, oldest, offered[-1].end))
    differences = [(b, a) for b, a in changes(recorded, offered, replace) if b != a.levels]
    if differences or not is_sealed(Files(state_dir)):
        rebuild(state_dir, lambda spans: (a for _, a in changes(spans, offered, replace)))
    return _counted(differences)


def _require_history(state_dir: Path) -> None:
    if not formats_present(state_dir):
        raise NoHistory(f"no history has been recorded in {state_dir}")


def _remove(state_dir: Path, patterns: Iterable[str]) -> None:
    for path in matching(state_dir, patterns):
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
