"""Making one timeline of stretches that overlap."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from ownerfactor.levels import UNKNOWN, Levels, Span

Stretch = tuple[int, int]  # start and end


def layer(stretches: Iterable[Stretch], levels: Levels) -> list[Span]:
    """Sorted and disjoint: stretches that overlap are joined."""
    spans: list[Span] = []
    for start, end in sorted(stretches):
        extend(spans, start, end, levels)
    return spans


def stacked(*layers: Sequence[Span]) -> list[Span]:
    """Each layer shows only where those before it have nothing."""
    spans: list[Span] = []
    for lower in layers:
        spans = _over(spans, lower) if spans and lower else spans or list(lower)
    return spans


def with_slots(presence: list[Span], slots: list[Span]) -> list[Span]:
    """Slot states go with any presence but off."""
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
