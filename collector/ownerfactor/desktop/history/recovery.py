"""The one way that history is repaired, aged, migrated, merged or cut short.

The snapshot and the journal are the truth, and the archive is built from them. They in turn are
patched from the archive if they have holes, so any one file can be lost. Callers hold `writing`.
A crash at any point leaves either the old history or the new one to be recovered.
"""

import logging
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import BinaryIO
from zlib import crc32

from ownerfactor.base.errors import DamagedHistory, LibraryMissing
from ownerfactor.base.files import (
    is_plain_file,
    make_plain_file,
    plain_file,
    read_working_file,
    sync,
)
from ownerfactor.base.levels import FOR_EVER, Span
from ownerfactor.base.timeline import patched
from ownerfactor.desktop.history import aside, librrd
from ownerfactor.desktop.history.ageing import Extent, kept_for, thinned
from ownerfactor.desktop.history.archive import Archive, SalvagedArchive
from ownerfactor.desktop.history.directory import VERSION, Files, formats_present, readers_kept_out
from ownerfactor.desktop.history.journal import Journal
from ownerfactor.desktop.history.reader import open_history
from ownerfactor.desktop.history.snapshot import read_snapshot, salvage_snapshot, write_snapshot

log = logging.getLogger("ownerfactor")

ROOM_TO_REBUILD = 14_000_000
_SNAPSHOT, _ARCHIVE = "staged-snapshot", "staged-archive"

Rewrite = Callable[[Iterable[Span]], Iterable[Span]]  # from all spans to the new ones


class Recoverable:
    """All that can be read from a state directory, in order. It can be iterated many times."""

    def __init__(self, state_dir: Path) -> None:
        self._formats = formats_present(state_dir)
        self.damaged: dict[Path, DamagedHistory] = {}

    def __iter__(self) -> Iterator[Span]:
        logged = chain.from_iterable(map(self._logged, self._formats))
        return patched(logged, 0, FOR_EVER, self._archived)

    def check_archives(self) -> None:
        for files in self._formats:
            try:
                if is_plain_file(files.archive):
                    open_history(files).verify()
            except DamagedHistory as damage:
                self.damaged[files.archive] = damage

    def _archived(self, start: int, end: int) -> Iterator[Span]:
        for files in self._formats:
            with suppress(DamagedHistory, LibraryMissing):
                for span in open_history(files, SalvagedArchive).spans(start, end):
                    yield span
                    start = span.end

    def _logged(self, files: Files) -> Iterator[Span]:
        if is_plain_file(files.snapshot):
            try:
                yield from read_snapshot(files.snapshot)
            except DamagedHistory as damage:
                self.damaged[files.snapshot] = damage
                yield from salvage_snapshot(files.snapshot, files)
        yield from Journal(files)


def rebuild(state_dir: Path, change: Rewrite = iter, idle_until: int = 0) -> None:
    """Replace the snapshot and the archive by all that can be recovered, changed and aged."""
    with _staging(state_dir) as file:
        recovered = Recoverable(state_dir)
        recovered.check_archives()
        _write_aged(state_dir, file, recovered, change, idle_until)
        _install(state_dir)
    seal(Files(state_dir))


def compact(state_dir: Path) -> None:
    """Fold the journal into the snapshot. The archive must be sound, and have all of it."""
    with _staging(state_dir) as file:
        _write_aged(state_dir, file, Recoverable(state_dir))
        _install_snapshot(state_dir)
    seal(Files(state_dir))


def rewrite(state_dir: Path, change: Rewrite) -> None:
    """Rebuild with a change that drops time, which no other file may bring back after a crash."""
    with _staging(state_dir) as file:
        write_snapshot(file, Recoverable(state_dir))
        _save(file)
        _install_snapshot(state_dir)
    with _staging(state_dir) as file:
        write_snapshot(file, change(read_snapshot(Files(state_dir).snapshot)))
        _save(file)
        _install(state_dir, archive_goes_first=True)
    seal(Files(state_dir))


def remove_history(state_dir: Path, formats: Iterable[Files]) -> None:
    for files in formats:
        for path in (files.archive, files.journal, files.snapshot, files.seal):
            path.unlink(missing_ok=True)
    sync(state_dir)


@contextmanager
def _staging(state_dir: Path) -> Iterator[BinaryIO]:
    """A new snapshot's file. It fails early if it must, as the sampler retries each sample."""
    librrd.require()
    _remove_staged(state_dir)
    try:
        with open(state_dir / _SNAPSHOT, "wb", opener=make_plain_file) as file:
            os.posix_fallocate(file.fileno(), 0, ROOM_TO_REBUILD)
            file.truncate(0)
            yield file
    finally:
        _remove_staged(state_dir)


def _write_aged(
    state_dir: Path,
    file: BinaryIO,
    recovered: Recoverable,
    change: Rewrite = iter,
    idle_until: int = 0,
) -> None:
    found, keep = Extent(change(recovered)), kept_for(state_dir)
    now = max(found.trusted_time, idle_until)
    write_snapshot(file, thinned(change(recovered), found.end, now, keep, Files(state_dir).schema))
    _save(file)
    if now:
        aside.age(state_dir, now, keep, elapsed=keep if idle_until else found.elapsed)
    for path, damage in recovered.damaged.items():
        log.warning("%s. It is kept for a day as %s", damage, aside.keep_damaged(path, now))


def _save(file: BinaryIO) -> None:
    file.flush()
    os.fsync(file.fileno())


def _install(state_dir: Path, archive_goes_first: bool = False) -> None:
    """Build the staged snapshot's archive, and put both in place."""
    files, snapshot, archive = Files(state_dir), state_dir / _SNAPSHOT, state_dir / _ARCHIVE
    # Reading the snapshot back is also what verifies it.
    anything_known = Archive.build(archive, files.schema, read_snapshot(snapshot))
    with readers_kept_out(state_dir, patience=20):
        if archive_goes_first:
            files.archive.unlink(missing_ok=True)
            sync(state_dir)
        snapshot.replace(files.snapshot)
        sync(state_dir)
        if anything_known:
            archive.replace(files.archive)
            # Only now, since readers of the old archive take the latest samples from it.
            files.journal.unlink(missing_ok=True)
        present = formats_present(state_dir)
        remove_history(state_dir, (f for f in present if f.version < VERSION or not anything_known))


def _install_snapshot(state_dir: Path) -> None:
    files = Files(state_dir)
    with readers_kept_out(state_dir, patience=20):
        (state_dir / _SNAPSHOT).replace(files.snapshot)
        sync(state_dir)
        files.journal.unlink(missing_ok=True)
        sync(state_dir)


def _remove_staged(state_dir: Path) -> None:
    # rrdtool adds a temporary of its own, with six more letters.
    for pattern in (_SNAPSHOT, _ARCHIVE, f"{_ARCHIVE}??????", "staged-aside"):
        for path in state_dir.glob(pattern):
            path.unlink()


def seal(files: Files) -> None:
    """Note that the snapshot, the journal and the archive agree. It spares a start the rebuild."""
    with suppress(OSError):  # a missing seal only costs that rebuild
        sync(files.archive)
        with open(files.seal, "w", opener=make_plain_file) as file:
            file.write(_checksums(files))


def is_sealed(files: Files) -> bool:
    return is_plain_file(files.seal) and read_working_file(files.seal) == _checksums(files).encode()


def _checksums(files: Files) -> str:
    lines = []
    for path in filter(is_plain_file, files.contents):
        checksum = 0
        with open(path, "rb", opener=plain_file) as file:
            while block := file.read(1 << 16):
                checksum = crc32(block, checksum)
            # Read-ahead leaves large pages in the cache, and an update would write them out whole.
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        lines.append(f"{checksum:08x} {path.name}\n")
    return "".join(lines)
