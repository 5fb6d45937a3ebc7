"""Reading the files that users name, plain or gzip."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO, cast

from charset_normalizer import from_bytes

from ownerfactor.errors import OwnerFactorError

MAX_MIB = 512
_GZIP_MAGIC = b"\x1f\x8b"
_BLOCK = 2**20


@contextmanager
def open_bytes(path: Path) -> Iterator[BinaryIO]:
    """Unpacked as it is read. A failure to read, then or later, is an OwnerFactorError."""
    try:
        with path.open("rb") as file:
            packed = file.peek(2).startswith(_GZIP_MAGIC)
            yield cast(BinaryIO, gzip.GzipFile(fileobj=file)) if packed else file
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise OwnerFactorError(f"{path} is a damaged gzip file ({error})") from None
    except OSError as error:
        raise OwnerFactorError(f"cannot read {path}: {error.strerror}") from None


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """A log that a program wrote, as a stream of any length."""
    with open_bytes(path) as file:
        yield io.TextIOWrapper(file, encoding="utf-8-sig", errors="replace")


def read_text(path: Path) -> str:
    """A whole file that a person may have saved, in whatever encoding."""
    with open_bytes(path) as file:
        return decode(read_whole(file, path), path)


def read_whole(file: BinaryIO, path: Path) -> bytes:
    # In blocks, because `read(limit)` reserves the whole limit at once.
    data = io.BytesIO()
    while block := file.read(_BLOCK):
        data.write(block)
        if data.tell() > MAX_MIB * 2**20:
            raise OwnerFactorError(f"{path} holds more than {MAX_MIB} MiB; split it up")
    return data.getvalue()


def decode(data: bytes, path: Path) -> str:
    match = from_bytes(data).best()
    if match is None:
        raise OwnerFactorError(f"{path} is not text")
    return str(match)
