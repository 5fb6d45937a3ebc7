"""Writing files so that a crash leaves either the old content or the new."""

import os
import stat
from pathlib import Path


def write_atomically(path: Path, data: bytes) -> None:
    """For a file that the user named: a link, a pipe or a file's mode stays as it is."""
    if path.exists() and not path.is_file():
        path.write_bytes(data)
    else:
        mode = stat.S_IMODE(path.stat().st_mode) if path.exists() else None
        replace_file(path.resolve(), data, mode)


def replace_file(path: Path, data: bytes, mode: int | None = None) -> None:
    """Never follows a link, so root may use it in the state directory."""
    staged = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    try:
        with open(staged, "xb") as file:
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


def private(path: str | Path, flags: int) -> int:
    """An opener for the state directory: closed to others, and the directory owner's file.

    Root imports and restores, but the sampler must be able to carry on afterwards.
    """
    descriptor = os.open(path, flags | os.O_CREAT | os.O_NOFOLLOW, 0o640)
    if os.geteuid() == 0:
        directory, file = Path(path).parent.stat(), os.fstat(descriptor)
        if file.st_uid != directory.st_uid:
            os.fchown(descriptor, directory.st_uid, directory.st_gid)
    return descriptor


def overwrite(path: Path, data: bytes) -> None:
    """Rewrite a small file where it lies. That works on a full disk, and costs it one block."""
    with open(path, "r+b", buffering=0, opener=private) as file:
        file.write(data.ljust(os.fstat(file.fileno()).st_size, b"\n"))


def sync(path: Path) -> None:
    """Make a file's content, or a directory's names, survive a power cut."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
