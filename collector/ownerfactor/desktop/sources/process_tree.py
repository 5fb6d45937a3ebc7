"""HTCondor's processes, followed down from its master without looking at anyone else's."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ownerfactor.base.errors import Blind
from ownerfactor.base.files import modified_at, read_system_file
from ownerfactor.desktop.sources.logind import uid_of

TICKS = os.sysconf("SC_CLK_TCK")


class Process(NamedTuple):
    pid: int
    born: int
    name: str
    own_seconds: float
    reaped_seconds: float  # of the children that it has waited for
    runs: bool = True  # neither stopped nor ended


def read_process(proc: Path, pid: int) -> Process | None:
    try:
        head, _, tail = read_system_file(f"{proc}/{pid}/stat").rpartition(b")")
    except OSError:
        return None
    fields = tail.split()
    user, system, reaped_user, reaped_system = map(int, fields[11:15])
    name = head.partition(b"(")[2].decode(errors="replace")
    own, reaped = (user + system) / TICKS, (reaped_user + reaped_system) / TICKS
    return Process(pid, int(fields[19]), name, own, reaped, fields[0] not in b"TZX")


def hides_other_users(proc: Path) -> bool:
    return read_process(proc, 1) is None


def real_uid(proc: Path, pid: int) -> int | None:
    with suppress(OSError):
        return int(read_system_file(f"{proc}/{pid}/status").partition(b"\nUid:")[2].split()[0])
    return None


def processes_called(proc: Path, name: str) -> Iterator[Process]:
    """The processes of that name, found by looking at all. The kernel keeps 15 bytes of a name."""
    everyone = (read_process(proc, int(pid)) for pid in os.listdir(proc) if pid.isdecimal())
    return (process for process in everyone if process and process.name == name[:15])


def find_master(proc: Path) -> Process | None:
    """The pool's condor_master. An owner's personal HTCondor is left out, as the owner's load."""
    ours = {0, os.getuid(), uid_of("condor")}
    masters = processes_called(proc, "condor_master")
    # A glidein job brings a master of its own, which is younger.
    return min(
        (master for master in masters if real_uid(proc, master.pid) in ours),
        key=lambda master: master.born,
        default=None,
    )


def family(proc: Path, pid: int) -> Iterator[Process]:
    """A process and its descendants, less the sampler, which counts itself."""
    waiting = [pid]
    while waiting:
        if (pid := waiting.pop()) == os.getpid() or not (process := read_process(proc, pid)):
            continue
        yield process
        with suppress(OSError):
            for thread in os.listdir(f"{proc}/{pid}/task"):
                with open(f"{proc}/{pid}/task/{thread}/children", "rb", buffering=0) as file:
                    waiting += map(int, file.read().split())


class Master:
    """Keeps track of condor_master."""

    def __init__(self, proc: Path, address_files: list[str]) -> None:
        self._proc = proc
        self._address_files = address_files
        self._process: Process | None = None
        self._searched_for: object = None

    def pid(self) -> int | None:
        """Its process id. It searches anew only if it has gone and a daemon has started since."""
        now = self._process and read_process(self._proc, self._process.pid)
        if not (now and self._process and now.born == self._process.born):
            self._process = None
            circumstances = self.address_stamps(), hides_other_users(self._proc)
            if circumstances != self._searched_for:
                self._process, self._searched_for = find_master(self._proc), circumstances
        return self._process.pid if self._process else None

    def family(self) -> list[Process]:
        return list(family(self._proc, pid)) if (pid := self.pid()) else []

    def users(self) -> set[int | None]:
        """Whom HTCondor's processes run as, root and condor included."""
        return {real_uid(self._proc, process.pid) for process in self.family()}

    def address_stamps(self) -> list[int]:
        return list(map(modified_at, self._address_files))


def seconds_between(before: list[Process], after: list[Process]) -> float:
    """The CPU that a family used between two walks. A reaped child's moves up to its parent."""
    earlier = {(process.pid, process.born): process for process in before}
    own = reaped = 0.0
    for process in after:
        was = earlier.pop((process.pid, process.born), None)
        own += process.own_seconds - (was.own_seconds if was else 0)
        reaped += process.reaped_seconds - (was.reaped_seconds if was else 0)
    counted_already = sum(gone.own_seconds + gone.reaped_seconds for gone in earlier.values())
    if counted_already > reaped + 0.1:
        raise Blind("one of HTCondor's processes ended out of sight")
    return own + reaped - counted_already
