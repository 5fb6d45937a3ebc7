"""The socket at which the sampler takes the owner's requests, one at a time, between samples."""

import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress

from ownerfactor.base.errors import OwnerFactorError
from ownerfactor.desktop.owner import requests
from ownerfactor.desktop.owner.controls import carry_out
from ownerfactor.desktop.owner.owners import admit
from ownerfactor.desktop.owner.requests import NOT_AN_OWNER, Refusal, Request
from ownerfactor.desktop.sampler.sampler import Sampler
from ownerfactor.desktop.session.protocol import SOCKET_DIR
from ownerfactor.desktop.sources.helpers import listen, peer_of

_PATIENCE_SECONDS = 1  # for a request to come
_REST_SECONDS = 0.02  # after each request, which bounds what a flood of them costs
_MOST_WORKERS = 2


class RequestListener:
    def __init__(self, sampler: Sampler) -> None:
        self._sampler = sampler
        self._path = sampler.machine.root / SOCKET_DIR.lstrip("/") / requests.SOCKET_NAME
        self._held = ExitStack()
        self._socket: socket.socket | None = None
        self._workers: list[subprocess.Popen[bytes]] = []

    def descriptors(self) -> list[int]:
        """What to wait on: nothing for a sampler started by hand, or before setup has run."""
        self._workers = [worker for worker in self._workers if worker.poll() is None]
        if not (self._socket and os.path.exists(self._path)):
            self.close()
            with suppress(OSError):
                if self._path.parent.stat().st_uid == os.geteuid():
                    self._socket = listen(self._path, socket.SOCK_STREAM, self._held)
        return [self._socket.fileno()] if self._socket else []

    def answer(self) -> None:
        assert self._socket
        with suppress(OSError), self._socket.accept()[0] as line:  # The asker may have left.
            line.settimeout(_PATIENCE_SECONDS)
            try:
                self._serve(line)
            except TimeoutError:
                line.sendall(requests.answer("no request came", done=False))
            except Exception as error:  # No request, however it fails, stops the sampling.
                why = str(error) if isinstance(error, OwnerFactorError | OSError) else repr(error)
                line.sendall(requests.answer(why, done=False))
        time.sleep(_REST_SECONDS)

    def close(self) -> None:
        self._held.close()
        self._socket = None

    def _serve(self, line: socket.socket) -> None:
        # Before any reading, so that a stranger cannot keep the sampler waiting.
        is_owner = admit(peer_of(line), self._sampler.machine, self._sampler.config.knobs)
        request = Request.parse(line.recv(requests.LONGEST_REQUEST + 1))
        if not is_owner and request.verb not in requests.FOR_THE_SCREEN:
            raise Refusal(NOT_AN_OWNER)
        if request.verb in requests.SHOWS:
            self._start_worker(request.verb, is_owner, line)
        else:
            line.sendall(requests.answer(carry_out(request, self._sampler, is_owner)))

    def _start_worker(self, verb: str, is_owner: bool, line: socket.socket) -> None:
        """Start a process that answers a `show`, so that the sampling goes on meanwhile."""
        if len(self._workers) >= _MOST_WORKERS:
            raise Refusal("the sampler is still answering earlier requests; try again in a minute")
        line.setblocking(True)
        arguments = verb, "owner" if is_owner else "screen", self._sampler.state_dir
        command = sys.executable, "-m", "ownerfactor.desktop.owner.worker", *arguments
        self._workers.append(
            subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=line.fileno(), cwd="/")
        )
