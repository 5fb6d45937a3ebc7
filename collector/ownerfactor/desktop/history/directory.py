"""The state directory: which files it holds, of which format, and who may touch them when."""

import fcntl
import json
import os
import pwd
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple
from zlib import crc32

from ownerfactor.base.errors import NewerHistory, OwnerFactorError
from ownerfactor.base.files import as_user_of, make_plain_file, read_working_file, sync
from ownerfactor.base.levels import DAY

VERSION = 1
STEP = 60  # seconds in the finest row
KEPT = 732 * DAY  # by the coarsest rows

# Every file that we put in a state directory, as patterns.
CONTENTS = ("history.v*", "snapshot.v*", "journal.v*")  # also copies, such as history.v1.rrd.old
DERIVED = ("*.cache", ".*.cache.*", "moved.note", "aged.note")  # no use without that very history
ERASED = (
    *CONTENTS,
    *DERIVED,
    "seal.v*",
    "staged-*",
    "damaged-*",
    "aside-*",
    "live.ad",
    "sampler.json",
)
BOOKKEEPING = ("keep.note", "machine.note", "disclosure.json", "write.lock", "sampler.lock")
STATE_FILES = (*ERASED, *BOOKKEEPING)

_CONTENTS = re.compile(r"(?:history|snapshot|journal)\.v(0|[1-9][0-9]?)\.(?:rrd|gz|bin)")

KEEP = "keep.note"  # for how many seconds history is kept
MACHINE = "machine.note"  # which machine recorded it
MOVED = "moved.note"  # which part of it was last set aside as a false future
AGED = "aged.note"  # up to when it has been aged while nothing is recorded


class Busy(OwnerFactorError):
    """Another process is using the history. Nothing is wrong with it."""


class Schema(NamedTuple):
    """One format version's RRD layout, as its `vN.rrdschema` file gives it."""

    definitions: tuple[str, ...]
    columns: tuple[str, ...]
    rows_by_step: dict[int, int]  # seconds a row -> rows kept, finest first


@cache
def load_schema(version: int) -> Schema:
    # importlib.resources is too slow to import for the cron.
    folder = import_module("ownerfactor.rrd_schemas").__path__[0]
    with open(Path(folder, f"v{version}.rrdschema"), encoding="utf-8") as file:
        definitions = tuple(word for line in file for word in line.partition("#")[0].split())
    fields = [definition.split(":") for definition in definitions]
    return Schema(
        definitions,
        columns=tuple(field[1] for field in fields if field[0] == "DS"),
        rows_by_step={int(field[3]) * STEP: int(field[4]) for field in fields if field[0] == "RRA"},
    )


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


def matching(state_dir: Path, patterns: Iterable[str]) -> list[Path]:
    return [path for pattern in patterns for path in state_dir.glob(pattern)]


def refuse_if_closed(state_dir: Path) -> None:
    _names_in(state_dir)


def _names_in(state_dir: Path) -> list[str]:
    try:
        return os.listdir(state_dir)
    except FileNotFoundError:
        return []
    except PermissionError:
        raise OwnerFactorError(
            f"the history in {state_dir} is closed to this user. The machine's owner can see it "
            "with `ownerfactor mine`, and an administrator with sudo"
        ) from None


def formats_present(state_dir: Path) -> list[Files]:
    """The files of each format present, oldest first. There are two only during a migration."""
    present = []
    for version in _versions_present(state_dir):
        with suppress(FileNotFoundError):  # There never was such a format.
            present.append(Files(state_dir, version))
    return present


def _versions_present(state_dir: Path) -> list[int]:
    names = _names_in(state_dir)
    versions = sorted({int(ours[1]) for ours in map(_CONTENTS.fullmatch, names) if ours})
    if versions and versions[-1] > VERSION:
        raise NewerHistory(
            f"{state_dir} holds history in format {versions[-1]}, and this release knows formats "
            f"up to {VERSION}. It was left untouched: upgrade ownerfactor"
        )
    return versions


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
    """Make the directory and be its only writer. Readers carry on, however long that takes."""
    prepare(state_dir)
    with write_lock(state_dir, patience):
        yield


@contextmanager
def write_lock(state_dir: Path, patience: float) -> Iterator[None]:
    with (
        as_user_of(state_dir),
        locked(make_plain_file(f"{state_dir}/write.lock", os.O_RDONLY), fcntl.LOCK_EX, patience),
    ):
        yield


def prepare(state_dir: Path) -> None:
    """Make the directory if it is missing, and refuse one in a newer format."""
    load_schema(VERSION)  # while we are still ourselves
    if not os.path.isdir(state_dir):
        state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        if os.geteuid() == 0:
            os.chown(state_dir, *_samplers_account(state_dir), follow_symlinks=False)
    _versions_present(state_dir)


def _samplers_account(state_dir: Path) -> tuple[int, int]:
    try:
        condor = pwd.getpwnam("condor")
    except KeyError:
        parent = state_dir.parent.stat()
        return parent.st_uid, parent.st_gid
    return condor.pw_uid, condor.pw_gid


def read_note(path: Path) -> Any:
    """What `write_note` wrote, or None if it is missing or fails its checksum."""
    with suppress(OSError):
        checksum, _, body = read_working_file(path).partition(b" ")
        if checksum == b"%08x" % crc32(body):
            return json.loads(body)
    return None


def write_note(path: Path, value: object) -> None:
    body = f"{json.dumps(value)}\n".encode()
    with open(path, "wb", opener=make_plain_file) as file:
        file.write(b"%08x %s" % (crc32(body), body))
    sync(path)
    sync(path.parent)
