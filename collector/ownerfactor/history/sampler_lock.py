"""One sampler to a state directory."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ownerfactor.errors import OwnerFactorError
from ownerfactor.files import private
from ownerfactor.history.directory import Busy, locked, prepare

_LOCK = "sampler.lock"


@contextmanager
def only_sampler(state_dir: Path) -> Iterator[None]:
    prepare(state_dir)
    with ExitStack() as stack:
        try:
            lock = private(state_dir / _LOCK, os.O_RDONLY)
            stack.enter_context(locked(lock, fcntl.LOCK_EX, patience=0.3))
        except Busy:
            raise OwnerFactorError(f"a sampler is already running on {state_dir}") from None
        yield


def sampler_running(state_dir: Path) -> bool:
    try:
        with locked(os.open(state_dir / _LOCK, os.O_RDONLY), fcntl.LOCK_SH, patience=0):
            return False
    except Busy:
        return True
    except FileNotFoundError:
        return False
