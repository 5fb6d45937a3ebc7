"""What may be told about a history. The sampler leaves this beside it, for every reader."""

import json
from pathlib import Path
from typing import NamedTuple

from ownerfactor.files import overwrite, read_working_file

_FILE = "disclosure.json"
_TO_RESUME = 600


class Disclosure(NamedTuple):
    stopped: str = ""  # "paused" or "opted out"
    resumes: int = 0  # when a pause ends
    private: bool = False
    for_policies: tuple[str, ...] = ()  # attributes that are advertised even so

    def stopped_at(self, now: int) -> str:
        """A pause that no sampler has ended must not hide that the sampler is dead."""
        return "" if 0 < self.resumes < now - _TO_RESUME else self.stopped


def read_disclosure(state_dir: Path) -> Disclosure:
    try:
        stopped, resumes, private, names = json.loads(read_working_file(f"{state_dir}/{_FILE}"))
        return Disclosure(str(stopped), int(resumes), bool(private), tuple(map(str, names)))
    except (FileNotFoundError, NotADirectoryError):
        return Disclosure()
    except (OSError, ValueError, TypeError, OverflowError):
        return Disclosure(private=True)  # until the sampler's next sample writes it anew


def write_disclosure(state_dir: Path, disclosure: Disclosure) -> None:
    if disclosure != read_disclosure(state_dir):
        overwrite(state_dir / _FILE, json.dumps(disclosure).encode())
