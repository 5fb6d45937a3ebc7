"""The owner's end of the sampler's socket."""

import os
import socket
from contextlib import suppress
from pathlib import Path

from ownerfactor.errors import OwnerFactorError
from ownerfactor.sampler.askers import IN_A_JOB
from ownerfactor.sampler.requests import SOCKET_NAME, Refusal, Request, read_answer
from ownerfactor.session.protocol import SOCKET_DIR

_PATIENCE_SECONDS = 180


def ask(request: Request, folder: Path = Path(SOCKET_DIR)) -> str:
    """The sampler's answer. Raises Refusal with its reason."""
    if "_CONDOR_JOB_AD" in os.environ:
        raise Refusal(IN_A_JOB)
    with socket.socket(socket.AF_UNIX) as line:
        try:
            line.connect(str(folder / SOCKET_NAME))
        except (FileNotFoundError, ConnectionRefusedError):
            raise OwnerFactorError(
                "ownerfactor's sampler is not running, so nothing was done. Try again in a "
                "minute, or ask an administrator to run `ownerfactor doctor`"
            ) from None
        line.settimeout(_PATIENCE_SECONDS)
        answer = bytearray()
        try:
            # A refusal may come, and the line be closed, before the request is read.
            with suppress(ConnectionError):
                line.sendall(request.line())
            with suppress(ConnectionError):
                while block := line.recv(1 << 16):
                    answer += block
        except TimeoutError:
            raise OwnerFactorError(f"the sampler did not answer in {_PATIENCE_SECONDS} s") from None
    return read_answer(bytes(answer))
