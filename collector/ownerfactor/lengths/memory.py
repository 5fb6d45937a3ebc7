"""What one pass hands on to the next. All of it can be learned again."""

import json
from pathlib import Path
from typing import NamedTuple

from ownerfactor.files import replace_file
from ownerfactor.lengths.history_tail import HistoryTail
from ownerfactor.lengths.learner import Learner
from ownerfactor.settings import Setting

SUBMIT_DIR = Setting(
    "OWNERFACTOR_SUBMIT_DIR",
    "/var/lib/ownerfactor-submit",
    str,
    "On an access point: the directory that holds what has been learned about jobs.",
    metavar="DIR",
)
_FILE = "memory.v1.json"


class Memory(NamedTuple):
    tail: HistoryTail
    learner: Learner

    @classmethod
    def load(cls, folder: Path) -> "Memory":
        try:
            saved = json.loads((folder / _FILE).read_bytes())
            finished = {kind: list(map(int, s)) for kind, s in saved["learner"]["finished"].items()}
            tail = HistoryTail(int(saved["tail"]["inode"]), int(saved["tail"]["offset"]))
            return cls(tail, Learner(finished))
        except (OSError, ValueError, TypeError, KeyError, AttributeError):
            return cls(HistoryTail(), Learner())

    def save(self, folder: Path) -> None:
        data = json.dumps({name: vars(part) for name, part in self._asdict().items()}).encode()
        path = folder / _FILE
        if not path.exists() or path.read_bytes() != data:
            replace_file(path, data, 0o600)
