"""A job's length: the few values that it may take, and how a machine reads it."""

from bisect import bisect_left

from ownerfactor.base.levels import HOUR
from ownerfactor.condor.classad import Expression

DEFAULT_HOURS = 4
# What `setup submit` gave the job, its own word, and its limit. The first that it has counts.
LENGTH_ATTRIBUTES = ("OwnerLength", "ExpectedRuntime", "AllowedExecuteDuration")
_LONGEST = 10**9  # seconds; ClassAd arithmetic on infinity is an error

LADDER = tuple(
    round(hours * HOUR) for hours in (0.25, 0.5, 1, 1.5, 2, 3, 4, 6, 8, 12, 16, 24, 48, 96)
)


def job_hours(scope: str = "TARGET") -> Expression:
    """The length in hours. Only a positive number of seconds counts."""
    text = f"{DEFAULT_HOURS}.0"
    for name in reversed(LENGTH_ATTRIBUTES):
        seconds = f"{scope}.{name}"
        usable = f"(isInteger({seconds}) || isReal({seconds})) && {seconds} > 0"
        text = f"ifThenElse({usable}, min({{{seconds}, {_LONGEST}}}) / 3600.0, {text})"
    return Expression(text, float(DEFAULT_HOURS))


def round_up(seconds: float) -> int:
    """The shortest length on the ladder that is enough, or else the longest."""
    return LADDER[min(bisect_left(LADDER, seconds), len(LADDER) - 1)]
