"""History as the model sees it: a string with one letter for each quarter hour."""

from collections.abc import Iterable

from ownerfactor.base.levels import MINUTE, QUARTER, Levels

FREE = "."
OWNER = "o"
BLIP = "'"  # owner time too short for anyone to have sat down: a burst of load, most likely
OFF = "x"
UNKNOWN = "?"
_DOZED = "z"  # free, and only while `letters` works

LONGEST_BLIP = 2 * MINUTE
# Half a second: any real visit is longer, and any rounding error is shorter.
_TRACE = 0.5 / QUARTER
_BRIEFLY = LONGEST_BLIP / QUARTER + _TRACE
# A restart of the sampler should not void a quarter.
_MOSTLY = 12 * MINUTE / QUARTER - _TRACE


def letter(levels: Levels) -> str:
    """The letter for one quarter hour.

    However briefly the owner came or the machine was off, it would have ended a job. HTCondor's own
    hibernation counts as free: nobody came, and a job would have kept the machine awake.
    """
    dozed = levels.dozing > _TRACE
    if levels.owner > _BRIEFLY:
        return OWNER
    if levels.off > _TRACE and not dozed:
        return OFF
    if levels.owner > _TRACE:
        return BLIP
    return FREE if levels.free + dozed * levels.off > _MOSTLY else UNKNOWN


def letters(rows: Iterable[Levels]) -> str:
    """The letters for consecutive quarters.

    A startd that is going to sleep or waking may not answer, which can hide that a quarter's off
    time was dozing. So an off quarter beside a dozing one is not held against the machine.
    """
    marked = "".join(
        _DOZED if (found := letter(row)) == FREE and row.dozing > _TRACE else found for row in rows
    )
    marked = marked.replace(_DOZED + OFF, _DOZED + UNKNOWN).replace(OFF + _DOZED, UNKNOWN + _DOZED)
    return marked.replace(_DOZED, FREE)
