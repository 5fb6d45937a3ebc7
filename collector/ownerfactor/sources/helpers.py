"""The sampler's end of the socket on which the desktops' helpers answer.

Anyone can connect, so nothing here runs between samples, and each sample's work is bounded.
"""

import select
import socket
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from ownerfactor.errors import Blind
from ownerfactor.session.protocol import LONGEST_ANSWER, QUESTION, SOCKET_NAME
from ownerfactor.sources.sockets import MOST_WAITING, listen, may_be_a_job, peer_of

PATIENCE_SECONDS = 2
_MOST_FOR_A_USER = 8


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
