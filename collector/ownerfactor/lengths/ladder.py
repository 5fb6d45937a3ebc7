"""The few lengths that a job can be given. Each further value would cost the negotiator a pass."""

from bisect import bisect_left

from ownerfactor.levels import HOUR

LADDER = tuple(
    round(hours * HOUR) for hours in (0.25, 0.5, 1, 1.5, 2, 3, 4, 6, 8, 12, 16, 24, 48, 96)
)


def round_up(seconds: float) -> int:
    return LADDER[min(bisect_left(LADDER, seconds), len(LADDER) - 1)]
