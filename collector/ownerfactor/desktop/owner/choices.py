"""What the machine's owner has chosen, and the state directories to which that applies.

It lies apart from the history, so that no setup ends it, in a folder that only root and the
sampler can look into.
"""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ownerfactor.base.files import is_plain_file, overwrite, read_working_file, replace_file, sync
from ownerfactor.base.levels import DAY

CHOICES_DIR = Path("/var/lib/ownerfactor-choices")
CHOICES_FILE = "choices.json"
PAUSED, OPTED_OUT = "paused", "opted out"
FOR_EVER = 2**40

_STATE_DIRS = "state-dirs"
_BLOCK_BYTES = 4096
_MOST_STOPS = 120  # so that the file fits one block

Period = tuple[int, int]


class Choices(NamedTuple):
    opted_out: bool = False
    paused_until: int = 0
    free_for_owner_until: int = 0
    free_for_screen_until: int = 0  # apart, so that nobody can cut an owner's time short
    erased_until: int = 0
    stops: tuple[Period, ...] = ()  # each pause and opt-out since then, in order

    def stopped(self, now: float) -> str:
        """Why nothing is recorded, or an empty text."""
        return OPTED_OUT if self.opted_out else PAUSED if now < self.paused_until else ""

    @property
    def free_until(self) -> int:
        return max(self.free_for_owner_until, self.free_for_screen_until)

    @property
    def withheld(self) -> list[Period]:
        """The times that the history must never hold."""
        return [(0, self.erased_until), *self.stops]

    def stopping(self, now: int, until: int) -> "Choices":
        """With recording stopped up to `until`, whatever was planned. `now` means resume."""
        stops = [(start, min(end, now)) for start, end in self.stops if start < now]
        stops += [(now, until)] if until > now else []
        if len(stops) > _MOST_STOPS:
            stops[:2] = [(stops[0][0], stops[1][1])]
        paused_until = until if now < until < FOR_EVER else 0
        return self._replace(
            opted_out=until == FOR_EVER, paused_until=paused_until, stops=tuple(stops)
        )

    def erasing(self, now: int) -> "Choices":
        """With everything up to `now` withheld. When the owner had paused is forgotten too."""
        stops = tuple((max(start, now), end) for start, end in self.stops if end > now)
        return self._replace(erased_until=max(now, self.erased_until), stops=stops)

    def tidied(self, now: float) -> "Choices":
        """Less the keep-frees that have ended. The day is for a clock that boots hours ahead."""
        if 0 < self.free_until < now - DAY:
            return self._replace(free_for_owner_until=0, free_for_screen_until=0)
        return self


def read_choices(folder: Path | None = None) -> Choices:
    """Other users get none, whatever the owner chose."""
    folder = folder or CHOICES_DIR
    try:
        if not os.access(folder, os.X_OK) and folder.stat().st_uid not in (0, os.geteuid()):
            return Choices()
        saved = dict(json.loads(read_working_file(folder / CHOICES_FILE)))
        # Release 0.2.0 noted only when the last pause or erase ended.
        if "withheld_until" in saved:
            until = saved.pop("withheld_until")
            saved["stops"] = [(0, FOR_EVER if saved["opted_out"] else until)]
        found = Choices(**saved)
        stops = tuple((int(start), int(end)) for start, end in found.stops)
        times = (int(time) for time in found[1:-1])
        return Choices(found.opted_out is not False, *times)._replace(stops=stops)  # type: ignore[arg-type]
    except FileNotFoundError:
        return Choices()
    except (OSError, ValueError, TypeError, LookupError, OverflowError):
        return Choices(opted_out=True, stops=((0, FOR_EVER),))  # It may have held an opt-out.


def write_choices(folder: Path, choices: Choices) -> None:
    """In place, since anyone can see when a folder last changed. That also suits a full disk."""
    path, data = folder / CHOICES_FILE, json.dumps(choices._asdict()).encode().ljust(_BLOCK_BYTES)
    if is_plain_file(path):
        overwrite(path, data)
        sync(path)
    else:
        replace_file(path, data, 0o600)
        sync(folder)


def choices_for(state_dir: Path) -> Choices:
    """None apply to a directory in which an admin merely looks at some other machine's history."""
    return read_choices() if state_dir.resolve() in state_dirs() else Choices()


def state_dirs(folder: Path | None = None) -> list[Path]:
    """Every directory that has held this machine's own history."""
    with suppress(FileNotFoundError, PermissionError):
        lines = read_working_file((folder or CHOICES_DIR) / _STATE_DIRS).splitlines()
        return [Path(os.fsdecode(line)).resolve() for line in lines if line]
    return []


def list_state_dirs(directories: list[Path], folder: Path = CHOICES_DIR) -> None:
    lines = dict.fromkeys(os.fsencode(directory.resolve()) + b"\n" for directory in directories)
    overwrite(folder / _STATE_DIRS, b"".join(lines))
