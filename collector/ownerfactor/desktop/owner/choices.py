"""What the machine's owner has chosen, and the state directories to which that applies.

It lies apart from the history, so that no setup ends it, in a folder that only root and the
sampler can look into.
"""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from ownerfactor.base.files import (
    is_plain_file,
    overwrite,
    read_json,
    read_working_file,
    replace_file,
    sync,
)
from ownerfactor.base.levels import DAY, FOR_EVER

CHOICES_DIR = Path("/var/lib/ownerfactor-choices")
CHOICES_FILE = "choices.json"
PAUSED, OPTED_OUT = "paused", "opted out"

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
        """These choices with recording stopped up to `until`. An `until` of `now` resumes it."""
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
        """These choices less keep-frees that ended a day ago. A clock may boot hours ahead."""
        if 0 < self.free_until < now - DAY:
            return self._replace(free_for_owner_until=0, free_for_screen_until=0)
        return self


_IF_DAMAGED = Choices(opted_out=True, stops=((0, FOR_EVER),))  # The file may have held an opt-out.


def read_choices(folder: Path | None = None) -> Choices:
    """The owner's choices. A user from whom the folder is meant to be closed finds none."""
    folder = folder or CHOICES_DIR
    if os.access(f"{folder}/.", os.X_OK):  # The dot makes this fail for a file in its place.
        return read_json(f"{folder}/{CHOICES_FILE}", _choices_from, _IF_DAMAGED) or Choices()
    try:
        should_be_open = folder.stat().st_uid in (0, os.geteuid())
    except OSError as error:
        should_be_open = not isinstance(error, FileNotFoundError)
    return _IF_DAMAGED if should_be_open else Choices()


def _choices_from(saved: Any) -> Choices:
    if "withheld_until" in saved:  # Release 0.2.0 noted only when the last pause or erase ended.
        until = saved.pop("withheld_until")
        saved["stops"] = [(0, FOR_EVER if saved["opted_out"] else until)]
    found = Choices(**saved)
    return Choices(
        opted_out=found.opted_out is not False,
        paused_until=int(found.paused_until),
        free_for_owner_until=int(found.free_for_owner_until),
        free_for_screen_until=int(found.free_for_screen_until),
        erased_until=int(found.erased_until),
        stops=tuple((int(start), int(end)) for start, end in found.stops),
    )


def write_choices(folder: Path, choices: Choices) -> None:
    """Save them in place: anyone can see when a folder last changed, and a disk may be full."""
    path, data = folder / CHOICES_FILE, json.dumps(choices._asdict()).encode().ljust(_BLOCK_BYTES)
    if is_plain_file(path):
        overwrite(path, data)
        sync(path)
    else:
        replace_file(path, data, 0o600)
        sync(folder)


def choices_for(state_dir: Path) -> Choices:
    """The choices that bind a directory: none, if it holds some other machine's history."""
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
