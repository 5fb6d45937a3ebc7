"""Small facts about a history, kept beside it. One that is damaged counts as absent."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any
from zlib import crc32

from ownerfactor.files import private, read_working_file, sync

KEEP = "keep.note"  # for how many seconds history is kept
MACHINE = "machine.note"  # which machine recorded it
MOVED = "moved.note"  # how it was last moved in time
AGED = "aged.note"  # up to when it has been aged while nothing is recorded


def read_note(path: Path) -> Any:
    with suppress(OSError):
        checksum, _, body = read_working_file(path).partition(b" ")
        if checksum == b"%08x" % crc32(body):
            return json.loads(body)
    return None


def write_note(path: Path, value: object) -> None:
    body = f"{json.dumps(value)}\n".encode()
    with open(path, "wb", opener=private) as file:
        file.write(b"%08x %s" % (crc32(body), body))
    sync(path)
    sync(path.parent)
