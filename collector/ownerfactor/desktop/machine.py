"""The clocks and the system's directories, which tests replace."""

import time
from pathlib import Path
from typing import NamedTuple


class Moment(NamedTuple):
    """One instant, by three clocks."""

    wall: float  # Unix time. It can step, and it can be years out.
    uptime: float  # seconds since boot, sleep included. It never steps.
    awake: float  # the same without sleep


class Machine:
    def __init__(self, root: Path = Path("/")) -> None:
        self.root = root
        self.proc = root / "proc"
        self.cgroups = root / "sys/fs/cgroup"
        self.dev = root / "dev"
        self.logind = root / "run/systemd"

    def now(self) -> Moment:
        return Moment(time.time(), time.clock_gettime(time.CLOCK_BOOTTIME), time.monotonic())
