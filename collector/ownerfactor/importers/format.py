"""What every format is given, and what it gives back."""

import io
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import tzinfo
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple, Protocol

from ownerfactor.errors import OwnerFactorError
from ownerfactor.history.schema import EARLIEST
from ownerfactor.history.timeline import clipped
from ownerfactor.importers.spans import known
from ownerfactor.intervals.times import iso
from ownerfactor.levels import MINUTE, Span
from ownerfactor.text import encoding_of, open_bytes, read_bytes

_HEAD_BYTES = 16 * 1024


class File:
    """A file that can be read more than once, even if it is a pipe."""

    def __init__(self, path: Path, live: bool = False) -> None:
        self.path = path
        self.live = live  # It is this machine's own, so what it last says may still hold.
        self._held = None if path.is_file() else read_bytes(path)
        with self._open() as stream:
            self.head = stream.read(_HEAD_BYTES)
        self._encoding = encoding_of(self.head)

    @property
    def head_text(self) -> str:
        return self.head.decode(self._encoding, "replace").removeprefix("\ufeff")

    def whole(self) -> bytes:
        return read_bytes(self.path) if self._held is None else self._held

    def lines(self) -> Iterator[str]:
        """Streamed, so the file may be of any length. A very long line comes in pieces."""
        with self._open() as stream:
            text = io.TextIOWrapper(stream, self._encoding, "replace")
            yield text.readline(_HEAD_BYTES).removeprefix("\ufeff")
            yield from iter(partial(text.readline, _HEAD_BYTES), "")

    @contextmanager
    def _open(self) -> Iterator[BinaryIO]:
        if self._held is None:
            with open_bytes(self.path) as stream:
                yield stream
        else:
            yield io.BytesIO(self._held)


class Reading(NamedTuple):
    """What the files of one format say about one machine. Spans are sorted and disjoint."""

    format: str
    machine: str  # empty for logs whose paths name none
    paths: Sequence[Path]
    presence: list[Span]  # FREE, OWNER, OFF, and UNKNOWN only where a row says so
    slots: Sequence[Span] = ()  # slot states, with no presence
    warnings: Sequence[str] = ()


class Format(Protocol):
    NAME: str

    def recognises(self, file: File) -> bool:
        """From its first bytes."""

    def read(self, machine: str, files: list[File], zone: tzinfo | None) -> Iterable[Reading]:
        """`files` are one machine's, in any order. With no `zone`, a log is in local time."""


def datable(spans: list[Span], file: File) -> list[Span]:
    """What a log knew, less the time before a clock was set. It must not reach into the future."""
    now, spans = int(time.time()), known(spans)
    if spans and spans[-1].end > now + MINUTE:
        raise OwnerFactorError(
            f"{file.path} reaches {iso(spans[-1].end)}, which is in the future; "
            "if it is from another zone, add --timezone ZONE"
        )
    return list(clipped(spans, EARLIEST, now))
