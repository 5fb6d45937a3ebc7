"""One sampler to a state directory."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ownerfactor.base.errors import OwnerFactorError
from ownerfactor.base.files import make_plain_file, plain_file, plain_status
from ownerfactor.desktop.history.directory import Busy, locked, prepare

_LOCK = "sampler.lock"


class SamplerLock:
    """A lock on a file in the state directory, which lasts until `held` is closed."""

    def __init__(self, state_dir: Path, held: ExitStack) -> None:
        self._path, self._held = state_dir.absolute() / _LOCK, held
        self._take()

    def renew(self) -> None:
        """Take it again if its file was removed. Raises if another sampler got there first."""
        with suppress(OSError):  # Then no other can take it either.
            found = plain_status(self._path)
            if not (found and os.path.samestat(found, self._file)):
                self._take()

    def _take(self) -> None:
        prepare(self._path.parent)
        try:
            descriptor = make_plain_file(self._path, os.O_RDONLY)
            lock = ExitStack()
            lock.enter_context(locked(descriptor, fcntl.LOCK_EX, patience=0.3))
        except Busy:
            raise OwnerFactorError(f"a sampler is already running on {self._path.parent}") from None
        self._held.close()
        self._held.enter_context(lock)
        self._file = os.fstat(descriptor)


@contextmanager
def only_sampler(state_dir: Path) -> Iterator[SamplerLock]:
    with ExitStack() as held:
        yield SamplerLock(state_dir, held)


def sampler_running(state_dir: Path) -> bool:
    try:
        with locked(plain_file(state_dir / _LOCK, os.O_RDONLY), fcntl.LOCK_SH, patience=0):
            return False
    except Busy:
        return True
    except FileNotFoundError:
        return False
