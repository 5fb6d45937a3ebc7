"""The one way that history is repaired, compacted, migrated, merged or moved in time.

The snapshot and the journal are the truth, and the archive is built from them. They in turn are
patched from the archive if they have holes, so any one file can be lost. Callers hold `writing`.
"""

import gzip
import logging
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from zlib import crc32

from ownerfactor.errors import DamagedHistory
from ownerfactor.files import private, sync
from ownerfactor.history.ageing import survey, thinned
from ownerfactor.history.archive import Archive
from ownerfactor.history.directory import VERSION, Files, formats_present, readers_kept_out
from ownerfactor.history.journal import Journal
from ownerfactor.history.reader import History, open_history
from ownerfactor.history.snapshot import read_snapshot, write_snapshot
from ownerfactor.history.timeline import patched
from ownerfactor.levels import Span

log = logging.getLogger("ownerfactor")

ROOM_TO_REBUILD = 14_000_000
_LARGEST_KEPT_ASIDE = 12_000_000
_FOR_EVER = 2**62


class Remains:
    """All that can be recovered from a state directory. It can be iterated many times."""

    def __init__(self, state_dir: Path) -> None:
        self._formats = formats_present(state_dir)
        self.damaged: dict[Path, DamagedHistory] = {}
        self._archived: History | None = None
        for files in self._formats:
            if files.archive.exists():
                self._adopt_archive(files)

    def __iter__(self) -> Iterator[Span]:
        logged = chain.from_iterable(map(self._logged, self._formats))
        return patched(logged, 0, _FOR_EVER, self._from_archive)

    def _adopt_archive(self, files: Files) -> None:
        try:
            history = open_history(files)
            history.verify()
        except DamagedHistory as damage:
            self.damaged[files.archive] = damage
        else:
            self._archived = history

    def _from_archive(self, start: int, end: int) -> Iterable[Span]:
        return self._archived.spans(start, end) if self._archived else ()

    def _logged(self, files: Files) -> Iterator[Span]:
        if files.snapshot.exists():
            try:
                yield from read_snapshot(files.snapshot)
            except DamagedHistory as damage:
                self.damaged[files.snapshot] = damage
        yield from Journal(files)


def rebuild(state_dir: Path, change: Callable[[Iterable[Span]], Iterable[Span]] = iter) -> None:
    """Replace the snapshot and the archive by what remains, changed, and empty the journal.

    A crash at any point leaves either the old history or the new one to be recovered.
    """
    files = Files(state_dir)
    snapshot, archive = state_dir / "staged-snapshot", state_dir / "staged-archive"
    _remove_staged(state_dir)
    try:
        with open(snapshot, "wb", opener=private) as file:
            # Fail before the work if there is no room: the sampler tries again at every sample.
            os.posix_fallocate(file.fileno(), 0, ROOM_TO_REBUILD)
            file.truncate(0)
            remains = Remains(state_dir)
            write_snapshot(file, thinned(change(remains), survey(change(remains)), files.schema))
        sync(snapshot)
        # Reading the snapshot back is also what verifies it.
        anything_known = Archive.build(archive, files.schema, read_snapshot(snapshot))
        for path, damage in remains.damaged.items():
            log.warning("%s. It is kept as %s", damage, _keep_aside(path))
        with readers_kept_out(state_dir, patience=20):
            snapshot.replace(files.snapshot)
            sync(state_dir)
            files.journal.unlink(missing_ok=True)
            if anything_known:
                archive.replace(files.archive)
            else:
                files.archive.unlink(missing_ok=True)
            _remove_older_formats(state_dir)
            sync(state_dir)
    finally:
        _remove_staged(state_dir)
    seal(files)


def seal(files: Files) -> None:
    """Note that the files agree, which spares the next start a rebuild."""
    with suppress(OSError):  # a missing seal only costs that rebuild
        sync(files.archive)
        with open(files.seal, "w", opener=private) as file:
            file.write(_checksums(files))


def is_sealed(files: Files) -> bool:
    return files.seal.exists() and files.seal.read_bytes() == _checksums(files).encode()


def kept_aside(state_dir: Path) -> list[Path]:
    return sorted(state_dir.glob("damaged-*.gz"))


def _checksums(files: Files) -> str:
    lines = []
    for path in filter(Path.exists, files.contents):
        checksum = 0
        with open(path, "rb") as file:
            while block := file.read(1 << 16):
                checksum = crc32(block, checksum)
            # Read-ahead leaves large pages in the cache, and an update would write them out whole.
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        lines.append(f"{checksum:08x} {path.name}\n")
    return "".join(lines)


def _keep_aside(path: Path) -> Path:
    """Only the latest casualty of each kind is kept, which bounds the room that they take."""
    copy = path.with_name(f"damaged-{path.name.partition('.')[0]}.gz")
    with (
        open(path, "rb") as damaged,
        open(copy, "wb", opener=private) as file,
        gzip.GzipFile(path.name, "wb", compresslevel=4, fileobj=file) as packed,
    ):
        while damaged.tell() < _LARGEST_KEPT_ASIDE and (block := damaged.read(1 << 16)):
            packed.write(block)
    return copy


def _remove_staged(state_dir: Path) -> None:
    for path in state_dir.glob("staged-*"):  # rrdtool adds a temporary of its own
        path.unlink()


def _remove_older_formats(state_dir: Path) -> None:
    for files in formats_present(state_dir):
        if files.version < VERSION:
            for path in (*files.contents, files.seal):
                path.unlink(missing_ok=True)
