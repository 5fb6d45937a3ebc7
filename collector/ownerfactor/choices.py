"""What the machine's owner has chosen. It lies apart from the history, so that no setup ends it."""

import json
from pathlib import Path
from typing import NamedTuple

from ownerfactor.files import read_working_file, replace_file, sync
from ownerfactor.levels import DAY

CHOICES_DIR = Path("/var/lib/ownerfactor-choices")
PAUSED, OPTED_OUT = "paused", "opted out"
_FILE = "choices.json"


class Choices(NamedTuple):
    opted_out: bool = False
    paused_until: int = 0
    free_for_owner_until: int = 0
    free_for_screen_until: int = 0  # apart, so that nobody can cut an owner's time short
    withheld_until: int = 0  # no log may put back what was erased, or not recorded, before this

    def stopped(self, now: float) -> str:
        """Why nothing is recorded, or an empty text."""
        return OPTED_OUT if self.opted_out else PAUSED if now < self.paused_until else ""

    @property
    def free_until(self) -> int:
        return max(self.free_for_owner_until, self.free_for_screen_until)

    def tidied(self, now: float, margin: int = DAY) -> "Choices":
        """Less what has ended. The margin is for a clock that boots some hours ahead."""
        ends = (end if now < end + margin else 0 for end in self[1:-1])
        return Choices(self.opted_out, *ends)._replace(withheld_until=self.withheld_until)


def read_choices(folder: Path = CHOICES_DIR) -> Choices:
    try:
        saved = Choices(**json.loads(read_working_file(f"{folder}/{_FILE}")))
        return Choices(saved.opted_out is not False, *(int(end) for end in saved[1:]))
    except FileNotFoundError:
        return Choices()
    except (OSError, ValueError, TypeError, OverflowError):
        return Choices(opted_out=True)  # It may have held an opt-out.


def write_choices(folder: Path, choices: Choices) -> None:
    if choices == Choices():
        (folder / _FILE).unlink(missing_ok=True)
    else:
        replace_file(folder / _FILE, json.dumps(choices._asdict()).encode(), 0o644)
    sync(folder)
