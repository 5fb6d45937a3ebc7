"""The sampler's local sockets, and the session helpers that connect to one of them."""

import fcntl
import os
import select
import socket
import struct
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from ownerfactor.base.errors import Blind
from ownerfactor.desktop.session.protocol import (
    LONGEST_ANSWER,
    PATIENCE_SECONDS,
    QUESTION,
    SOCKET_NAME,
)

MOST_WAITING = 128
_JOBS_OOM_SCORE = 800
_MOST_FOR_A_USER = 8


class Peer(NamedTuple):
    pid: int
    uid: int


def listen(path: Path, kind: int, held: ExitStack) -> socket.socket:
    """A listening socket, until `held` closes. Raises BlockingIOError if another sampler has it."""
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
    """Whether a connection from that process could be a job's.

    A job can run as the desktop's user. It can also hand its connection to a child and end, so a
    process that has gone counts as a job.
    """
    if pid in job_pids() or _has_a_jobs_mark(pid):
        return True
    with suppress(ProcessLookupError):
        os.getpgid(pid)  # This works even where /proc hides the process.
        return False
    return True


def _has_a_jobs_mark(pid: int) -> bool:
    """Whether it has the OOM score of a job, which stays even if it leaves HTCondor's tree."""
    with suppress(OSError):
        ours, its = (int(Path(f"/proc/{p}/oom_score_adj").read_text()) for p in ("self", pid))
        return ours < _JOBS_OOM_SCORE <= its
    return False


class Helpers:
    def __init__(
        self, folder: Path, away_after: int, job_pids: Callable[[], Collection[int]]
    ) -> None:
        self._folder = folder
        self._question = b"%s%d" % (QUESTION, away_after)
        self._job_pids = job_pids
        self._listener: socket.socket | None = None
        self._held = ExitStack()
        self._users: dict[socket.socket, int] = {}

    def idle_times(self, users: Collection[int]) -> dict[int, list[int]]:
        """What each helper of those users answers. The kernel says whose it is."""
        if not self._listener:
            self._listener = self._listen()
        self._admit(self._listener, users)
        answers: dict[int, list[int]] = {uid: [] for uid in users}
        for uid, seconds in self._collect([line for line in list(self._users) if self._ask(line)]):
            answers[uid].append(seconds)
        return answers

    def close(self) -> None:
        for line in list(self._users):
            self._hang_up(line)
        self._held.close()
        self._listener = None

    def _listen(self) -> socket.socket:
        path = self._folder / SOCKET_NAME
        try:
            return listen(path, socket.SOCK_SEQPACKET, self._held)
        except OSError as error:
            self._held.close()
            why = "another sampler has it" if isinstance(error, BlockingIOError) else error.strerror
            raise Blind(f"the sampler cannot listen for helpers at {path}: {why}") from None

    def _admit(self, listener: socket.socket, users: Collection[int]) -> None:
        for line in [line for line, uid in self._users.items() if uid not in users]:
            self._hang_up(line)
        with suppress(BlockingIOError):
            for _ in range(MOST_WAITING + 1):
                line, _ = listener.accept()
                line.setblocking(False)
                pid, uid = peer_of(line)
                has_room = list(self._users.values()).count(uid) < _MOST_FOR_A_USER
                if uid in users and has_room and not may_be_a_job(pid, self._job_pids):
                    self._users[line] = uid
                else:
                    line.close()

    def _ask(self, line: socket.socket) -> bool:
        try:
            # An answer that came too late for the last sample must not pass for this one's.
            with suppress(BlockingIOError):
                line.recv(LONGEST_ANSWER)
            line.send(self._question)
        except OSError:
            self._hang_up(line)
        return line in self._users

    def _collect(self, asked: list[socket.socket]) -> Iterator[tuple[int, int]]:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while asked and (left := deadline - time.monotonic()) > 0:
            for line in select.select(asked, [], [], left)[0]:
                asked.remove(line)
                answer = b""
                with suppress(OSError):
                    answer = line.recv(LONGEST_ANSWER + 1)
                if answer.isdigit() and len(answer) <= LONGEST_ANSWER:
                    yield self._users[line], int(answer)
                else:
                    self._hang_up(line)

    def _hang_up(self, line: socket.socket) -> None:
        del self._users[line]
        line.close()
