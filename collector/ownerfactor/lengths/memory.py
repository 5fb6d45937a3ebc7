"""What one pass hands on to the next. All of it can be learned again."""

import json
from pathlib import Path
from typing import NamedTuple, TypeVar

from ownerfactor.files import replace_file
from ownerfactor.lengths.gate import Bars, Day, Patience
from ownerfactor.lengths.history_tail import HistoryTail
from ownerfactor.lengths.learner import Learner
from ownerfactor.settings import Setting

T = TypeVar("T")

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
    bars: Bars
    patience: Patience

    @classmethod
    def load(cls, folder: Path) -> "Memory":
        try:
            saved = json.loads((folder / _FILE).read_bytes())
            bars, patience = saved["bars"], saved["patience"]
            days = {
                day: Day(_by_number(chances), idle) for day, (chances, idle) in bars["days"].items()
            }
            return cls(
                HistoryTail(**saved["tail"]),
                Learner(**saved["learner"]),
                Bars(_by_number(days), bars["looked"], bars["too_early"]),
                Patience(_by_number(patience["oldest_ended"]), patience["clusters"]),
            )
        except (FileNotFoundError, ValueError, TypeError, KeyError):
            return cls(HistoryTail(), Learner(), Bars(), Patience())

    def save(self, folder: Path) -> None:
        data = json.dumps({name: vars(part) for name, part in self._asdict().items()}).encode()
        path = folder / _FILE
        if not path.exists() or path.read_bytes() != data:
            replace_file(path, data, 0o600)


def _by_number(found: dict[str, T]) -> dict[int, T]:
    """JSON's keys are text."""
    return {int(key): value for key, value in found.items()}
