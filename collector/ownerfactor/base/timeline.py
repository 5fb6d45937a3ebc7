"""Arithmetic on streams of spans in time order. Streams keep the sampler's memory flat."""

from collections.abc import Callable, Iterable, Iterator

from ownerfactor.base.levels import UNKNOWN, Span, total

Filler = Callable[[int, int], Iterable[Span]]  # what is known between two times


def clipped(spans: Iterable[Span], start: int, end: int) -> Iterator[Span]:
    for span in spans:
        if start <= span.start and span.end <= end:
            yield span
        elif max(start, span.start) < min(end, span.end):
            yield Span(max(start, span.start), min(end, span.end), span.levels)


def outside(spans: Iterable[Span], periods: Iterable[tuple[int, int]]) -> list[Span]:
    """The parts of `spans` that lie in none of the periods."""
    spans, time = list(spans), 0
    kept: list[Span] = []
    for start, end in sorted(periods):
        kept += clipped(spans, time, start)
        time = max(time, end)
    return kept + list(clipped(spans, time, spans[-1].end if spans else 0))


def unknown(start: int, end: int) -> Iterable[Span]:
    return [Span(start, end, UNKNOWN)]


def patched(spans: Iterable[Span], start: int, end: int | None, filler: Filler) -> Iterator[Span]:
    """`spans`, with every hole from `start` on filled from `filler`, and overlaps dropped."""
    for span in spans:
        if span.end <= start:
            continue
        if span.start > start:
            yield from filler(start, span.start)
        yield span if span.start >= start else Span(start, span.end, span.levels)
        start = span.end
    if end is not None and start < end:
        yield from filler(start, end)


def averaged(spans: Iterable[Span], row_at: Callable[[int], tuple[int, int]]) -> Iterator[Span]:
    """Contiguous spans averaged into rows. A span that covers many rows stays one span."""
    pieces: list[Span] = []
    for start, end, levels in spans:
        while start < end:
            row_start, row_end = row_at(start)
            if start == row_start and end >= row_end:
                stop = row_at(end)[0]
                yield Span(start, stop, levels)
            else:
                stop = min(end, row_end)
                pieces.append(Span(start, stop, levels))
                if stop == row_end:
                    yield _mean(pieces)
                    pieces = []
            start = stop
    if pieces:
        yield _mean(pieces)


def _mean(pieces: list[Span]) -> Span:
    start, end = pieces[0].start, pieces[-1].end
    return Span(start, end, total(pieces, per=end - start))
