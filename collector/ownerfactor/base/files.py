"""Opening and writing files: those that a user names, and our own in the state directory."""

import errno
import json
import os
import pwd
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")

_LARGEST_WORKING_FILE = 1_000_000
_PAGE_BYTES = 4096
# What reading, parsing and unpacking can raise on a file of any content.
_DAMAGE = (
    OSError,
    ValueError,
    TypeError,
    LookupError,
    AttributeError,
    OverflowError,
    RecursionError,
)


def write_atomically(path: Path, data: bytes, mode: int | None = None) -> None:
    """Write a file that the user named. A link, a pipe, and by default the mode, are kept."""
    if (descriptor := _descriptor_named(path)) is not None:
        with open(descriptor, "wb", closefd=False) as file:
            file.write(data)
    elif path.exists() and not path.is_file():
        path.write_bytes(data)
    else:
        if mode is None and path.exists():
            mode = stat.S_IMODE(path.stat().st_mode)
        replace_file(path.resolve(), data, mode)


def _descriptor_named(path: Path) -> int | None:
    """The descriptor that a path such as /dev/stdout names. To reopen it would lose a `>>`."""
    while os.path.islink(path) and path.exists():
        if path.parent.resolve() == Path("/proc/self/fd").resolve():
            return int(path.name)
        path = path.parent / path.readlink()
    return None


def replace_file(path: Path, data: bytes, mode: int | None = None) -> None:
    """Write a file so that a crash leaves the old content or the new. A link is not followed."""
    staged = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    try:
        with open(staged, "xb", opener=partial(os.open, mode=mode or 0o666)) as file:
            if mode is not None:
                os.fchmod(file.fileno(), mode)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        staged.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        if os.path.exists(staged):
            staged.unlink()


def plain_status(path: str | Path) -> os.stat_result | None:
    """The status of a plain file. None if it is missing, or is a link, a pipe or the like."""
    try:
        status = os.lstat(path)
    except FileNotFoundError:
        return None
    return status if stat.S_ISREG(status.st_mode) else None


def is_plain_file(path: str | Path) -> bool:
    return plain_status(path) is not None


def modified_at(path: str | Path) -> int:
    """When a file last changed, in nanoseconds. 0 if that cannot be told."""
    try:
        return os.lstat(path).st_mtime_ns
    except OSError:
        return 0


@contextmanager
def as_user_of(directory: str | Path) -> Iterator[None]:
    """Give root only the rights of the directory's user, so that no link in it can mislead root.

    Import nothing inside: that user may be unable to read the installation.
    """
    if os.geteuid() != 0 or not (owner := os.stat(directory)).st_uid:
        yield
        return
    group, groups = os.getegid(), os.getgroups()

    def become_root() -> None:
        os.seteuid(0)
        os.setegid(group)
        os.setgroups(groups)

    try:
        try:
            account = pwd.getpwuid(owner.st_uid)
            own_groups = os.getgrouplist(account.pw_name, account.pw_gid)
        except KeyError:
            own_groups = [owner.st_gid]
        os.setgroups(own_groups)
        os.setegid(own_groups[0])
        os.seteuid(owner.st_uid)
        # Such as a copy under /root. A user who cannot get in cannot lay a trap there either.
        if not os.path.isdir(directory):
            become_root()
        yield
    finally:
        become_root()


def plain_file(path: str | Path, flags: int) -> int:
    """An opener for the state directory. A link or a pipe in a file's place counts as no file."""
    with as_user_of(os.path.dirname(path) or "."):
        if not is_plain_file(path):
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(path))
        return os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK)


def make_plain_file(path: str | Path, flags: int) -> int:
    """An opener that also makes the file: closed to others, and the directory owner's."""
    folder = os.path.dirname(path) or "."
    with as_user_of(folder):
        if not is_plain_file(path) and os.path.lexists(path):
            os.unlink(path)
        descriptor = os.open(path, flags | os.O_CREAT | os.O_NOFOLLOW | os.O_NONBLOCK, 0o640)
        if os.geteuid() == 0:
            directory, file = os.stat(folder), os.fstat(descriptor)
            if file.st_uid != directory.st_uid and file.st_nlink == 1:
                os.fchown(descriptor, directory.st_uid, directory.st_gid)
    return descriptor


def read_system_file(path: str) -> bytes:
    """One of the kernel's or logind's small files, with a third of the calls that `open` makes."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        return os.read(descriptor, _PAGE_BYTES)
    finally:
        os.close(descriptor)


def read_working_file(path: str | Path, most_bytes: int = _LARGEST_WORKING_FILE) -> bytes:
    """The start of a small file of ours. Whatever lies in its place, this does not hang."""
    with open(path, "rb", buffering=0, opener=plain_file) as file:
        return file.read(min(os.fstat(file.fileno()).st_size, most_bytes))


def read_json(
    path: str | Path,
    build: Callable[[Any], T],
    if_damaged: T | None = None,
    most_bytes: int = _LARGEST_WORKING_FILE,
) -> T | None:
    """What `build` makes of a small JSON file of ours, or None if there is no such file.

    A file that cannot be read, is not JSON, or has a shape on which `build` fails is damaged.
    """
    try:
        return build(json.loads(read_working_file(path, most_bytes)))
    except (FileNotFoundError, NotADirectoryError):
        return None
    except _DAMAGE:
        return if_damaged


def overwrite(path: Path, data: bytes) -> None:
    """Rewrite a small file where it lies. That works on a full disk, and costs it one block."""
    status = plain_status(path)
    if status and status.st_uid != os.stat(os.path.dirname(path) or ".").st_uid:
        path.unlink()  # left by root, perhaps
    with open(path, "r+b", buffering=0, opener=make_plain_file) as file:
        file.write(data.ljust(os.fstat(file.fileno()).st_size, b"\n"))


def sync(path: Path) -> None:
    """Make a file's content, or a directory's names, survive a power cut."""
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
