"""Adding what one source knows to what another knew.

Presence, load, slot states and memory are each known or unknown on their own, so that sources
which know different things combine.

An old row is a mean: it tells how long each state lasted, but not when. What the row already
holds is therefore taken to be the same time as what is offered, and only the surplus is added.
So offering the same spans twice changes nothing.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from operator import attrgetter

from ownerfactor.base.levels import MEASUREMENTS, NOISE, UNKNOWN, Levels, Span, total
from ownerfactor.base.timeline import clipped, patched, unknown

_STATES = ("free", "owner", "off", "unknown")


def combined(first: Iterable[Span], second: Sequence[Span]) -> list[Span]:
    """All that `first` knows, and from `second` the rest. Each is sorted and disjoint."""
    spans = (after for _, after in changes(first, second))
    return [span for span in spans if span.levels != UNKNOWN]


def changes(
    recorded: Iterable[Span], offered: Sequence[Span], replace: bool = False
) -> Iterator[tuple[Levels, Span]]:
    """Contiguous spans with the offer merged in, each beside the levels that it had before.

    With `replace`, the offered presence wins. A span that is wholly UNKNOWN then erases presence.
    """
    for span in patched(recorded, 0, offered[-1].end if offered else None, unknown):
        first = bisect_right(offered, span.start, key=attrgetter("end"))
        after = bisect_left(offered, span.end, key=attrgetter("start"))
        inside = list(clipped(offered[first:after], span.start, span.end))
        if not inside:
            yield span.levels, span
        elif _is_a_mean(span.levels):
            yield span.levels, _merged(span, inside, replace)
        else:
            for start, end, offer in patched(inside, span.start, span.end, _nothing):
                yield span.levels, Span(start, end, _merged_second(span.levels, offer, replace))


def _nothing(start: int, end: int) -> Iterable[Span]:
    return [Span(start, end, Levels())]


def _is_a_mean(levels: Levels) -> bool:
    return any(0 < getattr(levels, share) < 1 for share in (*_STATES, *MEASUREMENTS))


@lru_cache(maxsize=1024)  # A log has many spans, but few kinds of them.
def _merged_second(had: Levels, offer: Levels, replace: bool) -> Levels:
    return _merged(Span(0, 1, had), [Span(0, 1, offer)], replace).levels


def _merged(span: Span, offers: list[Span], replace: bool) -> Span:
    had, offer = span.levels, total(offers, per=span.seconds)
    if replace:
        telling = (o for o in offers if o.levels.unknown < 1 or o.levels == UNKNOWN)
        new = total(telling, per=span.seconds)
        values = _topped_up(new, had, _STATES)
    else:
        values = _topped_up(had, offer, _STATES[:-1])
    for coverage, columns in MEASUREMENTS.items():
        surplus = getattr(offer, coverage) - getattr(had, coverage)
        if surplus > NOISE:
            share = surplus / getattr(offer, coverage)
            values |= {c: getattr(had, c) + share * getattr(offer, c) for c in (coverage, *columns)}
    merged = had._replace(**values)
    # One source's "off" and another's "unclaimed" do not add up to HTCondor's own sleep.
    if (made_up := merged.dozing - max(had.dozing, offer.dozing)) > NOISE:
        merged = merged._replace(
            slots_seen=merged.slots_seen - made_up, slot_unclaimed=merged.slot_unclaimed - made_up
        )
    return span._replace(levels=merged)


def _topped_up(base: Levels, more: Levels, states: Sequence[str]) -> dict[str, float]:
    """The presence in `base`, and as much of the surplus in `more` as there is room for."""
    shares = {state: getattr(base, state) for state in states}
    surplus = {state: max(0.0, getattr(more, state) - shares[state]) for state in states}
    room, wanted = 1 - sum(shares.values()), sum(surplus.values())
    if min(room, wanted) > NOISE:
        shares = {s: shares[s] + surplus[s] * min(1, room / wanted) for s in states}
    left = 1 - sum(shares.values())
    return {"unknown": left if left > NOISE else 0.0} | shares
