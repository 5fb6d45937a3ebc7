"""The day's fit, kept in a file. Losing or damaging the file costs only a refit."""

import sys
import zlib
from array import array
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ownerfactor.files import overwrite, read_working_file


def cached(path: Path | None, key: object, compute: Callable[[], list[float]]) -> list[float]:
    if path is None:
        return compute()
    with suppress(OSError):
        seal, _, body = read_working_file(path).partition(b"\n")
        if seal == _seal(key, body):
            return array("d", body).tolist()
    numbers = compute()
    body = array("d", numbers).tobytes()
    with suppress(OSError):
        overwrite(path, _seal(key, body) + b"\n" + body)
    return numbers


def _seal(key: object, body: bytes) -> bytes:
    return f"{key!r} {sys.byteorder} {zlib.crc32(body)}".encode()
