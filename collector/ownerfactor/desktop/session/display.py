"""What the helper needs from a display server."""

import time
from typing import NamedTuple, Protocol

from ownerfactor.desktop.session.protocol import LONGEST_WITHOUT_INPUT


class Idleness(NamedTuple):
    since_input: float
    since_use: float  # the same, or less where a video or the like has kept the screen awake

    @property
    def seconds(self) -> float:
        return self.since_use if self.since_input < LONGEST_WITHOUT_INPUT else self.since_input


class Display(Protocol):
    def fileno(self) -> int: ...

    def follow(self) -> None:
        """Take in what the server has sent. Ends the program if the server has gone."""

    def idleness(self) -> Idleness | None:
        """None if this server does not tell."""


def now() -> float:
    """Seconds since the boot, sleep included."""
    return time.clock_gettime(time.CLOCK_BOOTTIME)
