"""The state directory: which files it holds, of which format, and who may touch them when."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ownerfactor.errors import NewerHistory, OwnerFactorError
from ownerfactor.files import private
from ownerfactor.history.schema import load_schema

VERSION = 1


class Busy(OwnerFactorError):
    """Another process is using the history. Nothing is wrong with it."""


class Files:
    """One format version's files. The version is in each name, so formats never share a file."""

    def __init__(self, state_dir: Path, version: int = VERSION) -> None:
        self.version = version
        self.schema = load_schema(version)
        self.archive = state_dir / f"history.v{version}.rrd"
        self.snapshot = state_dir / f"snapshot.v{version}.gz"
        self.journal = state_dir / f"journal.v{version}.bin"
        self.seal = state_dir / f"seal.v{version}.txt"
        self.contents = (self.snapshot, self.journal, self.archive)


def formats_present(state_dir: Path) -> list[Files]:
    """Oldest first. There are two only while a migration is under way."""
    names = (name.split(".") for name in os.listdir(state_dir))
    versions = sorted(
        {
            int(parts[1][1:])
            for parts in names
            if len(parts) == 3
            and parts[0] in ("history", "snapshot", "journal")
            and parts[1][1:].isdecimal()
        }
    )
    if versions and versions[-1] > VERSION:
        raise NewerHistory(
            f"{state_dir} holds history in format {versions[-1]}, and this release knows formats "
            f"up to {VERSION}. It was left untouched: upgrade ownerfactor"
        )
    return [Files(state_dir, version) for version in versions]


@contextmanager
def locked(descriptor: int, kind: int, patience: float) -> Iterator[None]:
    """Hold a flock, and close the descriptor afterwards."""
    try:
        deadline = time.monotonic() + patience
        while True:
            try:
                fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() >= deadline:
                    raise Busy("another ownerfactor process is using the history") from None
                time.sleep(0.02)
        yield
    finally:
        os.close(descriptor)


@contextmanager
def reading(state_dir: Path) -> Iterator[None]:
    """Keeps the archive still. rrdtool's own lock would not do, as it makes nobody wait."""
    with locked(os.open(state_dir, os.O_RDONLY | os.O_DIRECTORY), fcntl.LOCK_SH, 20):
        yield


@contextmanager
def readers_kept_out(state_dir: Path, patience: float) -> Iterator[None]:
    with locked(os.open(state_dir, os.O_RDONLY | os.O_DIRECTORY), fcntl.LOCK_EX, patience):
        yield


@contextmanager
def writing(state_dir: Path, patience: float) -> Iterator[None]:
    """One writer at a time. Readers carry on, however long a rebuild takes."""
    prepare(state_dir)
    with locked(private(state_dir / "write.lock", os.O_RDONLY), fcntl.LOCK_EX, patience):
        yield


def prepare(state_dir: Path) -> None:
    """Make the directory if it is missing, and refuse one in a newer format."""
    state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    formats_present(state_dir)
