"""One run of one job on one machine, and the ways in which it can end."""

import math
from enum import IntEnum
from typing import NamedTuple

UNSEEN = -1


class Ending(IntEnum):
    FINISHED = 0  # of its own accord, with any exit code
    STOPPED = 1  # removed or held, which no choice of machine would have changed
    OWNER = 2
    PROBABLY_OWNER = 3
    SHUTDOWN = 4
    LOST_CONTACT = 5
    COMMAND = 6
    OTHER_JOB = 7
    OTHER = 8
    UNKNOWN = 9


FINISHED = Ending.FINISHED  # Python 3.11 is slow to look a member up, and this one is needed most.
EVICTIONS = frozenset(Ending) - {FINISHED, Ending.STOPPED}


class Source(IntEnum):
    """Where two records tell of one attempt, the first here is believed."""

    EPOCHS = 0
    EVENT_LOG = 1
    HISTORY = 2
    STARTD_HISTORY = 3
    JOB_TOTALS = 4  # an earlier attempt, of which the history keeps only counts and sums


class Attempt(NamedTuple):
    machine: str  # empty if it is not recorded
    number: int  # a hash of "cluster.process", which is all that an event log gives
    job: int  # a hash of GlobalJobId, or 0
    start: int
    source: int
    ending: int
    seconds: int
    saved: int = 0  # of those seconds, by a checkpoint
    suspended: int = UNSEEN  # seconds
    cumulative: bool = False  # whether `suspended` still includes the job's earlier attempts
    stated_length: int = 0
    chance: float = math.nan  # the machine's forecast for this job, at the match


# From HTCondor's condor_holdcodes.h. Before 24.3 nearly every eviction is a JobShouldRequeue.
_VACATE_REASONS = (
    (1004, "UserVacateJob", Ending.COMMAND),
    (1005, "JobShouldRequeue", Ending.UNKNOWN),
    (1008, "ReconnectFailed", Ending.LOST_CONTACT),
    (1009, "ClaimDeactivated", Ending.UNKNOWN),
    (1010, "StartdVacateCommand", Ending.COMMAND),
    (1011, "StartdPreemptExpression", Ending.OWNER),
    (1013, "StartdShutdown", Ending.SHUTDOWN),
    (1014, "StartdDraining", Ending.COMMAND),
    (1016, "StartdHibernate", Ending.SHUTDOWN),
    (1017, "StartdReleaseCommand", Ending.COMMAND),
    (1018, "StartdPreemptingClaimRank", Ending.OTHER_JOB),
    (1019, "StartdPreemptingClaimUserPrio", Ending.OTHER_JOB),
    (1023, "JobRemoved", Ending.STOPPED),
    (1025, "SuccessfulCheckpoint", Ending.STOPPED),
)
ENDING_BY_REASON = {name: ending for _, name, ending in _VACATE_REASONS}
_ENDING_BY_CODE = {code: ending for code, _, ending in _VACATE_REASONS}
_NEVER_STARTED = {1003, 1006, *range(1026, 1037)}
_FIRST_VACATE_CODE = 1000  # those below are reasons to hold a job


def ending_of(vacate_code: int) -> Ending | None:
    """None if the machine turned the job away, so that there was no attempt."""
    if vacate_code in _NEVER_STARTED:
        return None
    if vacate_code < _FIRST_VACATE_CODE:
        return Ending.STOPPED
    return _ENDING_BY_CODE.get(vacate_code, Ending.OTHER)


def machine_of(slot: str) -> str:
    return slot.split("@", 1)[-1].lower()
