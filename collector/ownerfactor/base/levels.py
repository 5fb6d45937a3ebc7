"""What is recorded about a stretch of time."""

from collections.abc import Iterable
from operator import mul
from typing import NamedTuple

MINUTE = 60
QUARTER = 15 * MINUTE
HOUR = 60 * MINUTE
DAY = 24 * HOUR
WEEK = 7 * DAY

NOISE = 1e-9  # a share this small is a rounding error
EARLIEST = 946_684_800  # the year 2000. rrdtool reads small numbers as dates, not as times.
FOR_EVER = 2**40  # a time that never comes


class Levels(NamedTuple):
    """The columns of rrd_schemas/v1.rrdschema, which explains each.

    A measurement is zero where it was not seen, so its mean is `measurement / *_seen`.
    """

    free: float = 0.0
    owner: float = 0.0
    off: float = 0.0
    unknown: float = 0.0
    load_seen: float = 0.0
    owner_load: float = 0.0
    condor_load: float = 0.0
    cores: float = 0.0
    slots_seen: float = 0.0
    slot_owner: float = 0.0
    slot_unclaimed: float = 0.0
    slot_matched: float = 0.0
    slot_claimed: float = 0.0
    slot_busy: float = 0.0
    slot_suspended: float = 0.0
    slot_preempting: float = 0.0
    slot_backfill: float = 0.0
    slot_drained: float = 0.0
    any_owner: float = 0.0
    any_suspended: float = 0.0
    memory_seen: float = 0.0
    memory_mib: float = 0.0

    @property
    def observed(self) -> float:
        return self.free + self.owner

    @property
    def sampled(self) -> bool:
        """The sampler was there, even if every signal was blind. Imported time is not sampled."""
        return self.memory_seen + self.load_seen > 0

    @property
    def dozing(self) -> float:
        """The part of `off` in which HTCondor had put the unclaimed machine to sleep.

        It is stored as off time that has a slot state. A mean that also holds time with no slot
        state can hide some of it, but never shows too much.
        """
        awake = max(self.observed + self.unknown, self.memory_seen, self.load_seen)
        asleep = min(self.off, self.slot_unclaimed, self.slots_seen - awake)
        return asleep if asleep > NOISE else 0.0

    @property
    def running(self) -> bool:
        return self.observed > 0 or self.sampled or self.slots_seen - self.dozing > NOISE


# Each column that tells for how long something was seen, and the columns that it speaks for.
MEASUREMENTS = {
    "load_seen": ("owner_load", "condor_load", "cores"),
    "slots_seen": tuple(name for name in Levels._fields if name.startswith(("slot_", "any_"))),
    "memory_seen": ("memory_mib",),
}

FREE = Levels(free=1.0)
OWNER = Levels(owner=1.0)
OFF = Levels(off=1.0)
DOZING = Levels(off=1.0, slots_seen=1.0, slot_unclaimed=1.0)
UNKNOWN = Levels(unknown=1.0)


class Span(NamedTuple):
    """Mean levels from `start` up to `end`, in Unix seconds."""

    start: int
    end: int
    levels: Levels

    @property
    def seconds(self) -> int:
        return self.end - self.start


def total(spans: Iterable[Span], per: int = 1) -> Levels:
    """Each level times its seconds, summed, and divided by `per` seconds."""
    spans = list(spans)
    seconds = [end - start for start, end, _ in spans]
    columns = zip(*(span.levels for span in spans), strict=True)
    return Levels(*(sum(map(mul, column, seconds)) / per for column in columns))
