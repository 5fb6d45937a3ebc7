"""What the schedd has added to its history since the last pass."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from ownerfactor.condor.job_history import with_rotations

_MOST = 100 * 2**20  # bytes a pass; about 25,000 jobs, and older ones would teach little
_BLOCK = 2**20
_BANNER = b"\n*** "


class HistoryTail:
    """It stops after the last whole entry, and follows the file when that is rotated."""

    def __init__(self, inode: int = 0, offset: int = 0) -> None:
        self.inode, self.offset = inode, offset

    def read(self, history: Path) -> Iterator[str]:
        unread, allowed = [], _MOST
        for path in reversed(with_rotations(history)):
            found = path.stat()
            known = found.st_ino == self.inode and found.st_size >= self.offset
            start = max(self.offset if known else 0, found.st_size - allowed)
            unread.append((path, start))
            allowed -= found.st_size - start
            if known or not allowed:
                break
        for path, start in reversed(unread):
            with path.open("rb") as file:
                yield from self._whole_entries(file, start)

    def _whole_entries(self, file: BinaryIO, start: int) -> Iterator[str]:
        self.inode, self.offset = os.fstat(file.fileno()).st_ino, file.seek(start)
        data = b""
        while block := file.read(_BLOCK):
            data += block
            banner = data.rfind(_BANNER, 0, data.rfind(b"\n"))
            if banner >= 0:
                end = data.index(b"\n", banner + 1) + 1
                self.offset += end
                yield data[:end].decode(errors="replace")
                data = data[end:]
