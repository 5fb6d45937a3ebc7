"""Reading the files that users name, plain or gzip, in the encodings that they are saved in."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import cast

from charset_normalizer import from_bytes

from ownerfactor.base.errors import OwnerFactorError

MAX_MIB = 512
_GZIP_MAGIC = b"\x1f\x8b"
_BLOCK = 2**20
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]


def encoding_of(data: bytes) -> str:
    """The first of our encodings that fits. The library's own ranking suits only prose."""
    fits = from_bytes(data, cp_isolation=_ENCODINGS, threshold=99, preemptive_behaviour=False)
    return min((fit.encoding for fit in fits), key=_ENCODINGS.index)


@contextmanager
def open_bytes(path: Path) -> Iterator[io.BufferedReader]:
    """A file, unpacked as it is read. A failure, then or later, is an OwnerFactorError."""
    try:
        with path.open("rb") as file:
            packed = file.peek(2).startswith(_GZIP_MAGIC)
            yield cast(io.BufferedReader, gzip.GzipFile(fileobj=file)) if packed else file
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise OwnerFactorError(f"{path} is a damaged gzip file ({error})") from None
    except OSError as error:
        raise OwnerFactorError(f"cannot read {path}: {error.strerror}") from None


def read_bytes(path: Path) -> bytes:
    data = io.BytesIO()
    with open_bytes(path) as file:
        # In blocks, because `read(limit)` reserves the whole limit at once.
        while block := file.read(_BLOCK):
            data.write(block)
            if data.tell() > MAX_MIB * 2**20:
                raise OwnerFactorError(f"{path} holds more than {MAX_MIB} MiB; split it up")
    return data.getvalue()
