"""Following one of HTCondor's logs through its rotations."""

import os
from contextlib import suppress

_MOST_BYTES = 1 << 20


class LogTail:
    """A reader of the lines that are added to a log from now on."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._inode = self._read_to = 0
        with suppress(OSError):
            status = os.stat(path)
            self._inode, self._read_to = status.st_ino, status.st_size

    def new_text(self) -> bytes | None:
        """The whole lines since the last call. None if some may have been missed."""
        try:
            status = os.stat(self._path)
            if status.st_ino == self._inode:
                return b"" if status.st_size == self._read_to else self._rest_of(self._path)
            rest = None
            with suppress(OSError):
                rest = self._rest_of(f"{self._path}.old")
            self._inode, self._read_to = status.st_ino, 0
            start = self._rest_of(self._path)
        except OSError:
            return None
        return None if rest is None or start is None else rest + start

    def _rest_of(self, path: str) -> bytes | None:
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as log:
            status, start = os.fstat(log.fileno()), self._read_to
            if status.st_ino != self._inode or not 0 <= status.st_size - start <= _MOST_BYTES:
                self._read_to = status.st_size
                return None
            log.seek(start)
            text = log.read(status.st_size - start)
        text = text[: text.rfind(b"\n") + 1]
        self._read_to += len(text)
        return text
