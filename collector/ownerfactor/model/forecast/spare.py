"""How many whole cores the owner leaves unused through the next 4 hours, 9 times in 10."""

from collections.abc import Sequence
from math import ceil

from ownerfactor.base.levels import DAY, QUARTER, Levels
from ownerfactor.model.forecast.clock import PER_DAY, PER_HOUR, UtcOffset, is_weekend, wall_clock

DAYS = 28
_AHEAD = 4 * PER_HOUR
_CONFIDENCE = 0.9
_NOT_SEEN = -1


def cores_used(levels: Levels) -> float:
    """The owner's load to the nearest core, so that background noise takes none."""
    if levels.load_seen < 1e-6:
        return _NOT_SEEN
    return int(levels.owner_load / levels.load_seen + 0.5)


def spare_cpus(cores: int, used: Sequence[float], now: int, utc_offset: UtcOffset) -> int:
    """The spare cores, given `cores_used` of each quarter up to the one that holds `now`."""
    peaks = _past_peaks(used, now, utc_offset)
    # With no earlier day to go by, the last 4 hours stand for the next.
    usual = peaks[ceil(_CONFIDENCE * len(peaks)) - 1] if peaks else max(used[-_AHEAD:])
    current = used[-1] if used[-1] != _NOT_SEEN else used[-2]
    return max(0, cores - int(max(0, usual, current)))


def _past_peaks(used: Sequence[float], now: int, utc_offset: UtcOffset) -> list[float]:
    """The sorted peaks of the same hours on earlier days: like days, if any were seen."""
    (wall,) = wall_clock(now, 1, utc_offset)
    length = _AHEAD + bool(now % QUARTER)
    like: list[float] = []
    unlike: list[float] = []
    for days in range(1, DAYS + 1):
        clock_change = (utc_offset(now) - utc_offset(now - days * DAY)) // QUARTER
        first = len(used) - 1 - days * PER_DAY + clock_change
        window = used[first : first + length]
        if first >= 0 and window.count(_NOT_SEEN) < length:
            same_kind = is_weekend(wall - days * PER_DAY) == is_weekend(wall)
            (like if same_kind else unlike).append(max(window))
    return sorted(like or unlike)
