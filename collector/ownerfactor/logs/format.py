"""What every format is given and gives back, and the layering of spans that they share."""

import io
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import tzinfo
from functools import lru_cache, partial
from pathlib import Path
from typing import BinaryIO, NamedTuple, Protocol

from ownerfactor.base.errors import OwnerFactorError
from ownerfactor.base.levels import EARLIEST, MINUTE, UNKNOWN, Levels, Span
from ownerfactor.base.text import encoding_of, open_bytes, read_bytes
from ownerfactor.base.timeline import clipped
from ownerfactor.logs.times import iso

_HEAD_BYTES = 16 * 1024

Stretch = tuple[int, int]  # start and end


class InputFile:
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
        """The lines of a file of any length. A very long line comes in pieces."""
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


class Evidence(NamedTuple):
    """What the files of one format say about one machine. Spans are sorted and disjoint."""

    format: str
    machine: str  # empty for logs whose paths name none
    paths: Sequence[Path]
    presence: list[Span]  # FREE, OWNER, OFF, and UNKNOWN only where a row says so
    slots: Sequence[Span] = ()  # slot states, with no presence
    warnings: Sequence[str] = ()


class Format(Protocol):
    NAME: str

    def recognises(self, file: InputFile) -> bool:
        """Whether the file is of this format, by its first bytes."""

    def read(self, machine: str, files: list[InputFile], zone: tzinfo | None) -> Iterable[Evidence]:
        """What one machine's files say, in any order. With no `zone`, a log is in local time."""


def datable(spans: list[Span], file: InputFile) -> list[Span]:
    """What a log knew, less the time before a clock was set. It must not reach into the future."""
    now, spans = int(time.time()), known(spans)
    if spans and spans[-1].end > now + MINUTE:
        raise OwnerFactorError(
            f"{file.path} reaches {iso(spans[-1].end)}, which is in the future; "
            "if it is from another zone, add --timezone ZONE"
        )
    return list(clipped(spans, EARLIEST, now))


def layer(stretches: Iterable[Stretch], levels: Levels) -> list[Span]:
    """The stretches as sorted, disjoint spans. Those that overlap are joined."""
    spans: list[Span] = []
    for start, end in sorted(stretches):
        extend(spans, start, end, levels)
    return spans


def stacked(*layers: Sequence[Span]) -> list[Span]:
    """The layers as one. Each shows only where those before it have nothing."""
    spans: list[Span] = []
    for lower in layers:
        spans = _over(spans, lower) if spans and lower else spans or list(lower)
    return spans


def with_slots(presence: list[Span], slots: list[Span]) -> list[Span]:
    """Presence and slot states as one layer. Time off gets no slot state."""
    both: list[Span] = []
    waiting = slots[::-1]
    for start, end, levels in presence:
        while waiting and waiting[-1].start < end:
            slot = waiting[-1]
            shared = max(start, slot.start), min(end, slot.end)
            extend(both, *shared, _present(levels, slot.levels))
            if slot.end > end:
                break
            waiting.pop()
    return stacked(both, presence, slots) if slots else presence


@lru_cache(maxsize=4096)
def _present(presence: Levels, slots: Levels) -> Levels:
    return presence if presence.off else Levels(*presence[:4], *slots[4:])


def known(spans: Iterable[Span]) -> list[Span]:
    return [span for span in spans if span.levels != UNKNOWN]


def grow(stretches: list[Stretch], start: int, end: int) -> None:
    """Append a stretch, or lengthen the last if it ends there."""
    if stretches and stretches[-1][1] == start:
        start = stretches.pop()[0]
    stretches.append((start, end))


def extend(spans: list[Span], start: int, end: int, levels: Levels) -> None:
    """Append what lies after the last span, joining the two if they are alike."""
    if spans and start <= spans[-1].end:
        last = spans[-1]
        if end > last.end and last.levels == levels:
            spans[-1] = Span(last.start, end, levels)
            return
        start = last.end
    if start < end:
        spans.append(Span(start, end, levels))


def _over(upper: list[Span], lower: Sequence[Span]) -> list[Span]:
    spans: list[Span] = []
    waiting = upper[::-1]
    for start, end, levels in lower:
        while waiting and waiting[-1].start < end:
            extend(spans, start, waiting[-1].start, levels)
            extend(spans, *waiting.pop())
        extend(spans, start, end, levels)
    for span in reversed(waiting):
        extend(spans, *span)
    return spans
