"""How long a suspended job may sit out the owner's visit. The startd, sampler and replay share it.

`earned_stay` and EARNED_STAY are one rule, for Python and for HTCondor.
"""

from collections.abc import Sequence

from ownerfactor.base.settings import Setting, length, optional

KEEP_SUSPENDED = Setting(
    "OWNERFACTOR_KEEP_SUSPENDED",
    "",
    optional(length("1s", "1w")),
    "Let a suspended job sit out the owner's visit for up to this long, such as 12h.",
    metavar="LENGTH",
)
_PER_SECOND_AT_STAKE = 2
# A job waits on only while at least this share of like visits would end within its stay.
_WORTH_WAITING = 0.5
# How much of the risk of a visit no longer counts against a job that may sit visits out.
_FORGIVEN = 0.5
_GIB = 2**30


def earned_stay(longest: float, at_stake: float) -> float:
    """The seconds that one suspension may last, if an eviction would lose so many of work."""
    return min(longest, _PER_SECOND_AT_STAKE * at_stake)


EARNED_STAY = f"min({{MY.OwnerMayStay ?: 0, {_PER_SECOND_AT_STAKE} * $(OwnerAtStake)}})"


def patience(visits: Sequence[int], stay: float) -> float:
    """How much of its stay a job should wait, given the rising lengths of visits like this one."""
    waited = 0
    for ended, seconds in enumerate(visits):
        still_going = visits[ended:]
        if sum(other <= stay for other in still_going) < _WORTH_WAITING * len(still_going):
            return waited
        waited = seconds
    return stay


def finish_chance(free: float, switched_on: float) -> float:
    """The chance of a job that may sit visits out, from those of staying free and switched on."""
    return free + _FORGIVEN * (switched_on - free)


def memory_to_keep_free(total: int) -> float:
    """The bytes that must stay free, to last the owner for the seconds that a job takes to go."""
    return min(max(total / 5, _GIB), 4 * _GIB)
