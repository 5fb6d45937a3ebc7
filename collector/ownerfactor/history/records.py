"""A span as bytes: little-endian with a checksum, so it reads the same on every architecture."""

import struct
from collections.abc import Callable, Iterable
from zlib import crc32

from ownerfactor.levels import MEASUREMENTS, NOISE, Levels, Span

_CHECKSUM_SIZE = 4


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
    """Without rounding errors. A mean is a ratio, and two of them could make it anything."""
    unseen = (c for seen, cs in MEASUREMENTS.items() if getattr(row, seen) < NOISE for c in cs)
    row = row._replace(**dict.fromkeys(unseen, 0.0))
    return Levels._make(0.0 if level < NOISE else level for level in row)


def has_possible_means(row: Levels) -> bool:
    """For rows from outside, in which a tiny coverage could hide any mean from `is_possible`."""
    most = {"load_seen": 1e5, "slots_seen": 1.001, "memory_seen": 1e10}
    return is_possible(row) and all(
        getattr(row, column) <= most[seen] * getattr(row, seen) + NOISE
        for seen, columns in MEASUREMENTS.items()
        for column in columns
    )


class Records:
    def __init__(self, columns: tuple[str, ...]) -> None:
        self._body = struct.Struct(f"<qq{len(columns)}d")
        self._levels = levels_from(columns)
        self.size = self._body.size + _CHECKSUM_SIZE

    def pack(self, span: Span) -> bytes:
        body = self._body.pack(span.start, span.end, *span.levels)
        return body + crc32(body).to_bytes(_CHECKSUM_SIZE, "little")

    def unpack(self, record: bytes) -> Span | None:
        """None if the record is torn or damaged."""
        body, checksum = record[:-_CHECKSUM_SIZE], record[-_CHECKSUM_SIZE:]
        if len(record) != self.size or crc32(body) != int.from_bytes(checksum, "little"):
            return None
        fields = self._body.unpack(body)
        return Span(fields[0], fields[1], self._levels(fields[2:]))
