"""History as the model sees it: a string with one letter for each quarter hour."""

from ownerfactor.levels import MINUTE, QUARTER, Levels

FREE = "."
OWNER = "o"
BLIP = "'"  # owner time too short for anyone to have sat down: a burst of load, most likely
OFF = "x"
UNKNOWN = "?"

# Half a second: any real visit is longer, and any rounding error is shorter.
_TRACE = 0.5 / QUARTER
_BRIEFLY = 2 * MINUTE / QUARTER + _TRACE
# A restart of the sampler should not void a quarter.
_MOSTLY = 12 * MINUTE / QUARTER - _TRACE


def letter(levels: Levels) -> str:
    """However briefly the owner came or the machine was off, it would have ended a job."""
    if levels.owner > _BRIEFLY:
        return OWNER
    if levels.off > _TRACE:
        return OFF
    if levels.owner > _TRACE:
        return BLIP
    return FREE if levels.free > _MOSTLY else UNKNOWN


def is_interrupted(levels: Levels) -> bool:
    return letter(levels) not in (FREE, UNKNOWN)
