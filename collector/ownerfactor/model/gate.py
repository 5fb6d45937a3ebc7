"""The gate: a machine that has just come free is offered first to the jobs that suit it.

A gated job passes it over while its chance there is under the bar. The bar falls each minute, to
nothing, so no machine stays idle for a job that does not come. `learn` says which jobs are gated,
and the desktop's START keeps the bar. `bar` and BAR are one rule, for Python and for HTCondor.
"""

from collections.abc import Iterable

from ownerfactor.base.levels import MINUTE
from ownerfactor.base.settings import Setting, number, optional

GATE_CHANCE = Setting(
    "OWNERFACTOR_GATE_CHANCE",
    "0.8",
    optional(number(0, 1)),
    "On an access point: while jobs of half its length wait too, a job leaves them a machine "
    "that has just come free, unless its own chance there is at least this. 0 gates no job.",
    metavar="P",
)
_BACKLOG_AFTER = 5 * MINUTE
STEP = MINUTE  # the negotiator's usual cycle
STEPS = 4


def is_in_backlog(submitted: int, now: int) -> bool:
    """Whether a job is old enough to be gated. So on an idle pool each job starts at once."""
    return now - submitted >= _BACKLOG_AFTER


def makes_way(length: int, lengths_in_backlog: Iterable[int]) -> bool:
    """Whether a job in the backlog is gated. None is, unless a much shorter one gains by it.

    If a little shorter were enough, the longest jobs of all would always come last.
    """
    return any(other <= length / 2 for other in lengths_in_backlog)


def bar(min_chance: float, seconds_free: float) -> float:
    """The chance that a gated job needs on a machine that has been free for so long."""
    return min_chance * (1 - abs(seconds_free) // STEP / STEPS)


# By the absolute value, a machine whose clock is far ahead of the negotiator's has no gate.
_SECONDS = "max({$(OwnerSecondsFree), -$(OwnerSecondsFree)})"
BAR = f"TARGET.OwnerMinChance * (1 - int({_SECONDS} / {STEP}) / {STEPS}.0)"
