"""The whole history as one portable file: a gzip of a title line and records. Also the backup."""

import gzip
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from ownerfactor.errors import DamagedHistory, NewerHistory
from ownerfactor.history.directory import VERSION
from ownerfactor.history.records import Records
from ownerfactor.history.schema import load_schema
from ownerfactor.levels import Levels, Span

_TITLE = b"ownerfactor history, format "


def write_snapshot(file: BinaryIO, spans: Iterable[Span]) -> None:
    records = Records(Levels._fields)
    with gzip.GzipFile("", "wb", compresslevel=4, fileobj=file, mtime=0) as packed:
        packed.write(b"%s%d\n" % (_TITLE, VERSION))
        packed.writelines(map(records.pack, spans))


def read_snapshot(path: Path) -> Iterator[Span]:
    """Raises DamagedHistory where the damage starts. What came before it is sound."""
    try:
        with gzip.open(path) as packed:
            records = Records(load_schema(_version(path, packed.readline(40))).columns)
            while record := packed.read(records.size):
                if (span := records.unpack(record)) is None:
                    raise DamagedHistory(f"{path} is damaged: a record fails its checksum")
                yield span
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise DamagedHistory(f"{path} is damaged, or is not ownerfactor's: {error}") from None


def _version(path: Path, title: bytes) -> int:
    version = title.removeprefix(_TITLE).strip()
    if not title.startswith(_TITLE) or not version.isdigit():
        raise DamagedHistory(f"{path} is damaged, or is not ownerfactor's: it has no title line")
    if int(version) > VERSION:
        raise NewerHistory(f"{path} is in format {int(version)}: upgrade ownerfactor to read it")
    return int(version)
