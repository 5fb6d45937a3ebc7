"""The day's fit, kept in a file. Losing or damaging the file costs only a refit."""

import json
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from ownerfactor.files import write_atomically


def cached(path: Path | None, key: object, compute: Callable[[], Any]) -> Any:
    """What `compute` returns, which JSON must be able to hold."""
    if path is None:
        return compute()
    with suppress(OSError):
        seal, _, body = path.read_bytes().partition(b"\n")
        if seal == _seal(key, body):
            return json.loads(body)
    value = compute()
    body = json.dumps(value, separators=(",", ":")).encode()
    with suppress(OSError):
        write_atomically(path, _seal(key, body) + b"\n" + body)
    return value


def _seal(key: object, body: bytes) -> bytes:
    return f"{key!r} {zlib.crc32(body)}".encode()
