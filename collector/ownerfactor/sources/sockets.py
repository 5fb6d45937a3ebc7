"""The sampler's local sockets. Anyone can connect to them, so the kernel says who did."""

import fcntl
import os
import socket
import struct
from collections.abc import Callable, Collection
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

MOST_WAITING = 128
_JOBS_OOM_SCORE = 800


class Peer(NamedTuple):
    pid: int
    uid: int


def listen(path: Path, kind: int, held: ExitStack) -> socket.socket:
    """Closing `held` gives it up. Raises BlockingIOError if another sampler has it."""
    lock = os.open(f"{path}.lock", os.O_RDWR | os.O_CREAT, 0o600)
    held.callback(os.close, lock)
    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    path.unlink(missing_ok=True)
    listener = held.enter_context(socket.socket(socket.AF_UNIX, kind | socket.SOCK_NONBLOCK))
    listener.bind(str(path))
    path.chmod(0o666)
    listener.listen(MOST_WAITING)
    return listener


def peer_of(line: socket.socket) -> Peer:
    pid, uid, _ = struct.unpack("iII", line.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
    return Peer(pid, uid)


def may_be_a_job(pid: int, job_pids: Callable[[], Collection[int]]) -> bool:
    """A job can run as the desktop's user, and can hand its connection to a child and end."""
    if pid in job_pids() or _has_a_jobs_mark(pid):
        return True
    with suppress(ProcessLookupError):
        os.getpgid(pid)  # This works even where /proc hides the process.
        return False
    return True


def _has_a_jobs_mark(pid: int) -> bool:
    """With no cgroup, a job can leave HTCondor's process tree, but not the starter's OOM score."""
    with suppress(OSError):
        ours, its = (int(Path(f"/proc/{p}/oom_score_adj").read_text()) for p in ("self", pid))
        return ours < _JOBS_OOM_SCORE <= its
    return False
