"""What one pass of `learn` hands on to the next. All of it can be learned again."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from ownerfactor.base.files import read_json, replace_file
from ownerfactor.base.settings import Setting
from ownerfactor.condor.job_history import with_rotations
from ownerfactor.model.learner import Learner

_MOST_A_PASS = 100 * 2**20  # bytes a pass; about 25,000 jobs, and older ones would teach little
_BLOCK = 2**20
_BANNER = b"\n*** "  # begins the line that ends each ad
_FILE = "memory.v1.json"
_LARGEST_FILE = 100 * 2**20  # bytes; a learner that is full takes about 12 MB

SUBMIT_DIR = Setting(
    "OWNERFACTOR_SUBMIT_DIR",
    "/var/lib/ownerfactor-submit",
    str,
    "On an access point: the directory that holds what has been learned about jobs.",
    metavar="DIR",
)


class HistoryTail:
    """Our place in the schedd's history: after the last whole ad, even once the file is rotated.

    The bindings' `Schedd.history` would do this, but a 23.9 schedd with stock security refuses it.
    """

    def __init__(self, inode: int = 0, offset: int = 0) -> None:
        self.inode, self.offset = inode, offset

    def read(self, history: Path) -> Iterator[str]:
        """The text of the ads that were added since the last call."""
        unread, allowed = [], _MOST_A_PASS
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


class Memory(NamedTuple):
    """Our place in the history, and what was learned up to there."""

    tail: HistoryTail
    learner: Learner

    @classmethod
    def load(cls, folder: Path) -> "Memory":
        """The saved memory, or an empty one if that is missing or damaged."""
        saved = read_json(folder / _FILE, cls._from_json, most_bytes=_LARGEST_FILE)
        return saved or cls(HistoryTail(), Learner())

    @classmethod
    def _from_json(cls, saved: Any) -> "Memory":
        finished = {kind: list(map(int, s)) for kind, s in saved["learner"]["finished"].items()}
        tail = HistoryTail(int(saved["tail"]["inode"]), int(saved["tail"]["offset"]))
        return cls(tail, Learner(finished))

    def save(self, folder: Path) -> None:
        data = json.dumps({name: vars(part) for name, part in self._asdict().items()}).encode()
        path = folder / _FILE
        if not path.exists() or path.read_bytes() != data:
            replace_file(path, data, 0o600)
