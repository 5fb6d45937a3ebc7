"""What is kept beside the history, out of use. It ages as the history does."""

import gzip
import os
from collections.abc import Iterable
from pathlib import Path

from ownerfactor.base.files import is_plain_file, make_plain_file, plain_file, sync
from ownerfactor.base.levels import DAY, UNKNOWN, Span
from ownerfactor.base.timeline import patched, unknown
from ownerfactor.desktop.history.ageing import Extent, probation, thinned
from ownerfactor.desktop.history.directory import Files
from ownerfactor.desktop.history.merge import combined
from ownerfactor.desktop.history.snapshot import salvage_snapshot, write_snapshot

OTHER_MACHINE = "aside-other-machine.gz"
FUTURE = "aside-future.gz"
BACKUPS = (OTHER_MACHINE, FUTURE)  # `restore` takes these

_DAMAGED = ("damaged-history.gz", "damaged-snapshot.gz")
_LARGEST_DAMAGED = 12_000_000


def kept_damaged(state_dir: Path) -> list[Path]:
    return [state_dir / name for name in _DAMAGED if is_plain_file(state_dir / name)]


def keep_damaged(path: Path, now: int) -> Path:
    """Keep a packed copy of a damaged file. It replaces the last of its kind, to save room."""
    copy = path.with_name(f"damaged-{path.name.partition('.')[0]}.gz")
    with (
        open(path, "rb", opener=plain_file) as damaged,
        open(copy, "wb", opener=make_plain_file) as file,
        gzip.GzipFile(path.name, "wb", compresslevel=4, fileobj=file) as packed,
    ):
        while damaged.tell() < _LARGEST_DAMAGED and (block := damaged.read(1 << 16)):
            packed.write(block)
    if now:
        os.utime(copy, (now, now), follow_symlinks=False)
    return copy


def set_aside(path: Path, spans: Iterable[Span]) -> None:
    """Add spans to one of the BACKUPS. What it already holds for other times stays."""
    _write(path, combined(spans, read_aside(path)))


def age(state_dir: Path, now: int, keep: int, elapsed: int) -> None:
    """Thin or remove what was set aside. The clock that says `now` has held for `elapsed`."""
    for path in kept_damaged(state_dir):
        if abs(now - path.stat().st_mtime) >= DAY:  # A damaged file cannot be thinned.
            path.unlink()
    for path in (state_dir / name for name in BACKUPS):
        if spans := read_aside(path):
            found = Extent(spans)
            believed = elapsed >= min(keep, probation(now - found.end))
            time = now if believed else found.trusted_time
            _write(path, thinned(spans, found.end, time, keep, Files(state_dir).schema))


def read_aside(path: Path) -> list[Span]:
    if not is_plain_file(path):
        return []
    return list(patched(salvage_snapshot(path, Files(path.parent)), 0, None, unknown))


def _write(path: Path, spans: Iterable[Span]) -> None:
    if not (known := [span for span in spans if span.levels != UNKNOWN]):
        path.unlink(missing_ok=True)
        return
    staged = path.with_name("staged-aside")
    with open(staged, "wb", opener=make_plain_file) as file:
        write_snapshot(file, known)
    sync(staged)
    staged.replace(path)
    sync(path.parent)
