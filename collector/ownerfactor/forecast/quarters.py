"""History as the model sees it: a string with one letter for each quarter hour."""

from ownerfactor.levels import QUARTER, Levels

FREE = "."
OWNER = "o"
OFF = "x"
UNKNOWN = "?"

# Half a second: any real visit is longer, and any rounding error is shorter.
_TRACE = 0.5 / QUARTER
# A restart of the sampler should not void a quarter. The odd value is no whole number of seconds.
_MOSTLY = 0.8 - _TRACE


def letter(levels: Levels) -> str:
    """However briefly the owner came or the machine was off, it would have ended a job."""
    if levels.owner > _TRACE:
        return OWNER
    if levels.off > _TRACE:
        return OFF
    return FREE if levels.free > _MOSTLY else UNKNOWN
