"""The samples since the snapshot. A sample counts as recorded once it is synced here."""

import os
from collections.abc import Iterable, Iterator

from ownerfactor.files import private, sync
from ownerfactor.history.directory import Files
from ownerfactor.history.records import Records
from ownerfactor.levels import Span


class Journal:
    def __init__(self, files: Files) -> None:
        self._path = files.journal
        self._records = Records(files.schema.columns)

    def __len__(self) -> int:
        return self._path.stat().st_size // self._records.size if self._path.exists() else 0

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
        """All of them or none. A record torn by an earlier crash is written over."""
        length = len(self) * self._records.size
        data = b"".join(map(self._records.pack, spans))
        with open(self._path, "r+b", buffering=0, opener=private) as file:
            try:
                file.seek(length)
                while data:
                    data = data[file.write(data) :]
                os.fdatasync(file.fileno())
            except OSError:
                file.truncate(length)
                raise
        if length == 0:
            sync(self._path.parent)

    def _read(self, indexes: Iterable[int]) -> Iterator[Span]:
        if not self._path.exists():
            return
        size = self._records.size
        with open(self._path, "rb") as file:
            for index in indexes:
                if span := self._records.unpack(os.pread(file.fileno(), size, index * size)):
                    yield span
