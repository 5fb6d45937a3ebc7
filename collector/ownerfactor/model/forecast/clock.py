"""Local time, counted in quarter hours."""

import time
from collections.abc import Callable
from datetime import datetime, tzinfo

from ownerfactor.base.levels import DAY, HOUR, QUARTER

UtcOffset = Callable[[int], int]

PER_HOUR = HOUR // QUARTER
PER_DAY = DAY // QUARTER
PER_WEEK = 7 * PER_DAY
_EPOCH_WEEKDAY = 3


def local(at: int) -> int:
    """Seconds that this machine's clocks are ahead of UTC at a Unix time."""
    return time.localtime(at).tm_gmtoff


def of_zone(zone: tzinfo) -> UtcOffset:
    def utc_offset(at: int) -> int:
        offset = datetime.fromtimestamp(at, zone).utcoffset()
        return int(offset.total_seconds()) if offset else 0

    return utc_offset


def wall_clock(start: int, count: int, utc_offset: UtcOffset) -> list[int]:
    """What the wall clock shows in `count` quarters from `start`, as quarters since a Monday."""
    offset = utc_offset(start)
    # No zone changes its clocks and changes them back within a week.
    if count <= 1 or (count <= PER_WEEK and offset == utc_offset(start + (count - 1) * QUARTER)):
        first = (start + offset) // QUARTER + _EPOCH_WEEKDAY * PER_DAY
        return list(range(first, first + count))
    half = count // 2
    return wall_clock(start, half, utc_offset) + wall_clock(
        start + half * QUARTER, count - half, utc_offset
    )


def is_weekend(wall: int) -> bool:
    return wall % PER_WEEK >= 5 * PER_DAY
