"""The whole history as one portable file: a gzip of a title line and records. Also the backup."""

import gzip
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from ownerfactor.base.errors import DamagedHistory, NewerHistory
from ownerfactor.base.files import plain_file
from ownerfactor.base.levels import Levels, Span
from ownerfactor.desktop.history.directory import VERSION, Files, load_schema
from ownerfactor.desktop.history.journal import RecordFormat

_TITLE = b"ownerfactor history, format "
_RECORDS_A_MEMBER = 128
_MEMBER_START = b"\x1f\x8b\x08\x00"
_GZIP_HEADER_SIZE = 10
_LARGEST = 64_000_000


def write_snapshot(file: BinaryIO, spans: Iterable[Span]) -> None:
    """Write spans in many gzip members, since damage spoils the rest of the one that it is in."""
    for block in _blocks(spans):
        file.write(gzip.compress(block, compresslevel=4, mtime=0))


def as_backup(spans: Iterable[Span]) -> bytes:
    """A snapshot in one gzip member, so that a copy cut short anywhere is noticed."""
    return gzip.compress(b"".join(_blocks(spans)), compresslevel=4, mtime=0)


def read_snapshot(
    path: Path, opener: Callable[[str, int], int] | None = plain_file
) -> Iterator[Span]:
    """The spans. It raises DamagedHistory where damage starts; what came before is sound."""
    try:
        with open(path, "rb", opener=opener) as file, gzip.open(file) as packed:
            records = RecordFormat(_columns(path, packed))
            while record := packed.read(records.size):
                if (span := records.unpack(record)) is None:
                    raise DamagedHistory(f"{path} is damaged: a record fails its checksum")
                yield span
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise DamagedHistory(f"{path} is damaged, or is not ownerfactor's: {error}") from None


def salvage_snapshot(path: Path, files: Files) -> Iterator[Span]:
    """Every record that passes its checksum, from before the damage and after."""
    records = RecordFormat(files.schema.columns)
    with open(path, "rb", opener=plain_file) as file:
        data = file.read(_LARGEST)
    for start in sorted({0, *(found.start() for found in re.finditer(_MEMBER_START, data))}):
        unpacked = _unpacked(data, start + _GZIP_HEADER_SIZE)
        first = 0 if start else len(_title(files.version))
        for at in range(first, len(unpacked), records.size):
            if span := records.unpack(unpacked[at : at + records.size]):
                yield span


def _unpacked(data: bytes, start: int) -> bytes:
    """A member, up to any damage. It goes in small pieces, as zlib drops one that fails."""
    stream, unpacked = zlib.decompressobj(-zlib.MAX_WBITS), bytearray()
    with suppress(zlib.error):
        while start < len(data) and not stream.eof and len(unpacked) < _LARGEST:
            unpacked += stream.decompress(data[start : (start := start + 32)])
    return bytes(unpacked)


def _blocks(spans: Iterable[Span]) -> Iterator[bytes]:
    yield _title(VERSION)
    packed = map(RecordFormat(Levels._fields).pack, spans)
    while block := b"".join(islice(packed, _RECORDS_A_MEMBER)):
        yield block


def _title(version: int) -> bytes:
    return b"%s%d\n" % (_TITLE, version)


def _columns(path: Path, packed: gzip.GzipFile) -> tuple[str, ...]:
    title = packed.readline(40)
    version = title.removeprefix(_TITLE).strip()
    if title.startswith(_TITLE) and version.isdigit():
        if int(version) > VERSION:
            packed.seek(_LARGEST)  # Only gzip's checksum tells a later format from a flipped bit.
            raise NewerHistory(f"{path} is in format {int(version)}: upgrade ownerfactor")
        with suppress(FileNotFoundError):
            return load_schema(int(version)).columns
    raise DamagedHistory(f"{path} is damaged, or is not ownerfactor's: it has no title line")
