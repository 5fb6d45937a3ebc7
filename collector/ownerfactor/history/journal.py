"""The samples since the snapshot. A sample counts as recorded once it is synced here.

The file grows by many blank records at a time. Syncing a record that changes no length spares the
file system a commit of its own, which would write three times as much as the record.
"""

import os
from collections.abc import Iterable, Iterator

from ownerfactor.files import is_plain_file, plain_file, private, sync
from ownerfactor.history.directory import Files
from ownerfactor.history.records import Records
from ownerfactor.levels import Span

_BLANK_RECORDS = 128


class Journal:
    def __init__(self, files: Files) -> None:
        self._path = files.journal
        self._records = Records(files.schema.columns)
        self._blank = bytes(_BLANK_RECORDS * self._records.size)

    def __len__(self) -> int:
        """Torn and damaged records count too."""
        if not is_plain_file(self._path):
            return 0
        with open(self._path, "rb", opener=plain_file) as file:
            start = file.seek(max(0, file.seek(0, os.SEEK_END) - len(self._blank)))
            return -(-(start + len(file.read().rstrip(b"\0"))) // self._records.size)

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
        """All of them or none."""
        length = len(self) * self._records.size
        data = b"".join(map(self._records.pack, spans))
        with open(self._path, "r+b", buffering=0, opener=private) as file:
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

    def _read(self, indexes: Iterable[int]) -> Iterator[Span]:
        if not is_plain_file(self._path):
            return
        size = self._records.size
        with open(self._path, "rb", opener=plain_file) as file:
            for index in indexes:
                if span := self._records.unpack(os.pread(file.fileno(), size, index * size)):
                    yield span
