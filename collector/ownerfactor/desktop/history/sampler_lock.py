"""One sampler to a state directory."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ownerfactor.base.errors import OwnerFactorError
from ownerfactor.base.files import plain_file, plain_status, private
from ownerfactor.desktop.history.directory import Busy, locked, prepare

_LOCK = "sampler.lock"


class SamplerLock:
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
            descriptor = private(self._path, os.O_RDONLY)
            lock = ExitStack()
            lock.enter_context(locked(descriptor, fcntl.LOCK_EX, patience=0.3))
        except Busy:
            raise _taken(self._path.parent) from None
        self._held.close()
        self._held.enter_context(lock)
        self._file = os.fstat(descriptor)


@contextmanager
def only_sampler(state_dir: Path) -> Iterator[SamplerLock]:
    if _removed_lock_is_held(state_dir):
        raise _taken(state_dir)
    with ExitStack() as held:
        yield SamplerLock(state_dir, held)


def sampler_running(state_dir: Path) -> bool:
    try:
        with locked(plain_file(state_dir / _LOCK, os.O_RDONLY), fcntl.LOCK_SH, patience=0):
            return False
    except Busy:
        return True
    except FileNotFoundError:
        return _removed_lock_is_held(state_dir)


def _removed_lock_is_held(state_dir: Path) -> bool:
    """By a sampler whose directory was emptied, and which has yet to notice."""
    wanted = f"{state_dir.resolve() / _LOCK} (deleted)"
    locks = (line.split() for line in Path("/proc/locks").read_text().splitlines())
    for pid in {fields[4] for fields in locks if fields[1:4] == ["FLOCK", "ADVISORY", "WRITE"]}:
        with suppress(OSError):  # Another user's, or gone.
            same_root = os.path.samefile(f"/proc/{pid}/root", "/")
            if same_root and wanted in map(os.readlink, Path(f"/proc/{pid}/fd").iterdir()):
                return True
    return False


def _taken(state_dir: Path) -> OwnerFactorError:
    return OwnerFactorError(f"a sampler is already running on {state_dir}")
