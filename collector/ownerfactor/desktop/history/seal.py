"""A note that the snapshot, the journal and the archive agree. It spares a start the rebuild."""

import os
from contextlib import suppress
from zlib import crc32

from ownerfactor.base.files import (
    is_plain_file,
    make_plain_file,
    plain_file,
    read_working_file,
    sync,
)
from ownerfactor.desktop.history.directory import Files


def seal(files: Files) -> None:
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
