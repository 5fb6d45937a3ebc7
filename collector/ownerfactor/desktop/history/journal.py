"""The samples since the snapshot, as checksummed records. One counts once it is here."""

import os
import struct
from collections.abc import Callable, Iterable, Iterator
from io import FileIO
from zlib import crc32

from ownerfactor.base.files import is_plain_file, make_plain_file, plain_file, sync
from ownerfactor.base.levels import MEASUREMENTS, NOISE, Levels, Span
from ownerfactor.desktop.history.directory import Files

_CHECKSUM_SIZE = 4
_BLANK_RECORDS = 128  # written ahead, so that most appends need not grow the file


def levels_from(columns: tuple[str, ...]) -> Callable[[Iterable[float]], Levels]:
    """Reads any format's row. This is the migration: a column that it lacks was not seen."""
    if columns == Levels._fields:
        return Levels._make
    return lambda row: Levels(**dict(zip(columns, row, strict=True)))


def is_possible(row: Levels) -> bool:
    slack = 1e-6
    return (
        abs(row.free + row.owner + row.off + row.unknown - 1) < slack
        and min(row) > -slack
        and max(row.load_seen, row.slots_seen, row.memory_seen) < 1 + slack
        and max(row.any_owner, row.any_suspended) < row.slots_seen + slack
        and max(row.owner_load, row.condor_load, row.cores) < 1e5 * row.load_seen + slack
        and sum(row) < 1e12
    )


def denoised(row: Levels) -> Levels:
    """The row without rounding errors, whose ratio could pass for a mean of any size."""
    unseen = (c for seen, cs in MEASUREMENTS.items() if getattr(row, seen) < NOISE for c in cs)
    row = row._replace(**dict.fromkeys(unseen, 0.0))
    return Levels._make(0.0 if level < NOISE else level for level in row)


def has_possible_means(row: Levels) -> bool:
    """A stricter `is_possible`, for rows from outside: a tiny coverage could hide any mean."""
    most = {"load_seen": 1e5, "slots_seen": 1.001, "memory_seen": 1e10}
    return is_possible(row) and all(
        getattr(row, column) <= most[seen] * getattr(row, seen) + NOISE
        for seen, columns in MEASUREMENTS.items()
        for column in columns
    )


class RecordFormat:
    """How a span is stored in the journal and the snapshot: times, levels and a checksum."""

    def __init__(self, columns: tuple[str, ...]) -> None:
        self._body = struct.Struct(f"<qq{len(columns)}d")
        self._levels = levels_from(columns)
        self.size = self._body.size + _CHECKSUM_SIZE

    def pack(self, span: Span) -> bytes:
        body = self._body.pack(span.start, span.end, *span.levels)
        return body + crc32(body).to_bytes(_CHECKSUM_SIZE, "little")

    def unpack(self, record: bytes) -> Span | None:
        """The span, or None if the record is torn or damaged."""
        body, checksum = record[:-_CHECKSUM_SIZE], record[-_CHECKSUM_SIZE:]
        if len(record) != self.size or crc32(body) != int.from_bytes(checksum, "little"):
            return None
        fields = self._body.unpack(body)
        return Span(fields[0], fields[1], self._levels(fields[2:]))


class Journal:
    def __init__(self, files: Files) -> None:
        self._path = files.journal
        self._records = RecordFormat(files.schema.columns)
        self._blank = bytes(_BLANK_RECORDS * self._records.size)

    def __len__(self) -> int:
        """The number of records, torn and damaged ones too."""
        if not is_plain_file(self._path):
            return 0
        with open(self._path, "rb", buffering=0, opener=plain_file) as file:
            return self._count(file)

    def __iter__(self) -> Iterator[Span]:
        return self._read(range(len(self)))

    def reaching_past(self, time: int) -> list[Span]:
        """The records that end after `time`, without reading the others."""
        spans = []
        for span in self._read(reversed(range(len(self)))):
            if span.end <= time:
                break
            spans.append(span)
        return spans[::-1]

    def append(self, spans: Iterable[Span]) -> None:
        """Write all of the spans to the disk, or none."""
        data = b"".join(map(self._records.pack, spans))
        with open(self._path, "r+b", buffering=0, opener=make_plain_file) as file:
            length = self._count(file) * self._records.size
            try:
                if length + len(data) > file.seek(0, os.SEEK_END):
                    data += self._blank
                file.seek(length)
                while data:
                    # A page at a time, or the kernel caches it as one, and writes it out as one.
                    data = data[file.write(data[:4096]) :]
                os.fdatasync(file.fileno())
            except OSError:
                file.truncate(length)
                raise
        if length == 0:
            sync(self._path.parent)

    def _count(self, file: FileIO) -> int:
        start = file.seek(max(0, file.seek(0, os.SEEK_END) - len(self._blank)))
        return -(-(start + len(file.read().rstrip(b"\0"))) // self._records.size)

    def _read(self, indexes: Iterable[int]) -> Iterator[Span]:
        if not is_plain_file(self._path):
            return
        size = self._records.size
        with open(self._path, "rb", opener=plain_file) as file:
            for index in indexes:
                if span := self._records.unpack(os.pread(file.fileno(), size, index * size)):
                    yield span
