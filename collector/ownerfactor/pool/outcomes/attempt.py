"""A job, its attempts, and the ways in which an attempt can end."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from ownerfactor.base.levels import MINUTE

END_OF_TIME = 2**32  # No real record has a later Unix time, or a longer run.
SLACK = 2  # seconds, between two daemons' records of one moment
AT_ONCE = 5  # seconds, from an eviction to the hold or removal that caused it
# No job outlasts a longer visit on stock HTCondor: 10 minutes, and the startd's next poll.
LONG_VISIT = 10 * MINUTE + 10
# Holds that a job is submitted with, as when its files are spooled.
HELD_AT_SUBMISSION = (15, 16)


class Ending(IntEnum):
    FINISHED = 0  # of its own accord, with any exit code
    CHECKPOINTED = 1  # sent back to the queue at a checkpoint, with nothing lost
    NEVER_RAN = 2  # the program did not begin, so this counts as no attempt
    HELD = 3
    REMOVED = 4
    STOPPED = 5  # held or removed; the record does not say which
    OWNER = 6
    PROBABLY_OWNER = 7
    SHUTDOWN = 8
    LOST_CONTACT = 9
    COMMAND = 10
    OTHER_JOB = 11
    OTHER = 12
    UNKNOWN = 13


KEPT = frozenset({Ending.FINISHED, Ending.CHECKPOINTED})
STOPS = frozenset({Ending.HELD, Ending.REMOVED, Ending.STOPPED})
EVICTIONS = frozenset(Ending) - KEPT - STOPS - {Ending.NEVER_RAN}


class Origin(IntEnum):
    """The kind of record that tells of an attempt. Where two do, the first here is believed."""

    EPOCHS = 0
    EVENT_LOG = 1
    HISTORY = 2
    STARTD_HISTORY = 3
    JOB_TOTALS = 4  # an earlier attempt, of which the history keeps only counts and sums


class Suspensions(NamedTuple):
    """How often and how long a job was suspended, which is all that its ad says."""

    times: int = 0
    seconds: int = 0

    def plus(self, other: "Suspensions") -> "Suspensions":
        return Suspensions(self.times + other.times, self.seconds + other.seconds)

    def less(self, other: "Suspensions") -> "Suspensions":
        return Suspensions(max(0, self.times - other.times), max(0, self.seconds - other.seconds))


class JobVisits(NamedTuple):
    """The suspensions of one attempt, each of which is taken for a visit by the owner."""

    suspensions: Suspensions = Suspensions()
    survived: int = 0  # the job ran on afterwards
    survived_long: int = 0  # known to be longer than stock HTCondor allows
    saved: int = 0  # seconds of work that were kept, and that stock HTCondor would have lost
    saved_at_most: int = 0


NO_VISITS = JobVisits()


class Attempt(NamedTuple):
    """One run of one job on one machine."""

    origin: Origin
    start: int
    seconds: int
    ending: Ending
    machine: str = ""  # empty if it is not recorded
    saved: int = 0  # of those seconds, by a checkpoint or by files sent back at the eviction
    visits: JobVisits | None = None  # None if they are not recorded
    suspensions_so_far: Suspensions | None = None  # in the whole job, up to this attempt's end
    is_first: bool = False
    length: int = 0  # that the job was expected to have
    chance: float | None = None  # the machine's forecast for that length, at the match

    @property
    def end(self) -> int:
        return self.start + self.seconds

    @property
    def kept(self) -> int:
        """The seconds that need not be run again."""
        return self.seconds if self.ending in KEPT else self.saved

    @property
    def held(self) -> int:
        """The seconds that it is known to have spent suspended."""
        return self.visits.suspensions.seconds if self.visits else 0


class Earlier(NamedTuple):
    """The sums that the history keeps of a job's attempts before its last."""

    starts: list[int]  # the first and the last are real, and the rest are spread between them
    endings: list[Ending]  # in no order
    seconds: int
    saved: int
    suspensions: Suspensions


@dataclass(slots=True)
class JobLife:
    """What is known of one job. Until `merge` has settled it, an attempt may be here twice."""

    access_point: str = ""
    submitted: int | None = None
    attempts: list[Attempt] = field(default_factory=list)
    earlier: Earlier | None = None
    holds: list[int] = field(default_factory=list)  # when each began
    counted_holds: list[int] = field(default_factory=list)  # the history's, dated by the job's end
    removed: int | None = None
    shows_removal: bool = False  # whether its records would show one even while it waits
    saves_at_eviction: bool = False  # when_to_transfer_output = ON_EXIT_OR_EVICT

    @property
    def finished(self) -> int | None:
        """When its work was done, or None if it never was."""
        done = self.attempts and self.attempts[-1].ending is Ending.FINISHED and not self.removed
        return self.attempts[-1].end if done else None

    def add(self, more: "JobLife") -> None:
        """Take in what another ad of the same job tells."""
        self.submitted = self.submitted or more.submitted
        self.attempts += more.attempts
        self.earlier = self.earlier or more.earlier
        self.holds += [time for time in more.holds if time not in self.holds]
        self.counted_holds = self.counted_holds or more.counted_holds
        self.removed = self.removed or more.removed
        self.shows_removal |= more.shows_removal


# From HTCondor's condor_holdcodes.h. Before 24.3 nearly every eviction is a JobShouldRequeue.
_VACATE_REASONS = (
    (1000, "JobPolicyVacate", Ending.OTHER),
    (1001, "SystemPolicyVacate", Ending.OTHER),
    (1002, "ShadowException", Ending.OTHER),
    (1004, "UserVacateJob", Ending.COMMAND),
    (1005, "JobShouldRequeue", Ending.UNKNOWN),
    (1007, "StarterError", Ending.OTHER),
    (1008, "ReconnectFailed", Ending.LOST_CONTACT),
    (1010, "StartdVacateCommand", Ending.COMMAND),
    (1011, "StartdPreemptExpression", Ending.OWNER),
    (1012, "StartdException", Ending.OTHER),
    (1013, "StartdShutdown", Ending.SHUTDOWN),
    (1014, "StartdDraining", Ending.COMMAND),
    (1015, "StartdCoalesce", Ending.OTHER_JOB),
    (1016, "StartdHibernate", Ending.SHUTDOWN),
    (1017, "StartdReleaseCommand", Ending.COMMAND),
    (1018, "StartdPreemptingClaimRank", Ending.OTHER_JOB),
    (1019, "StartdPreemptingClaimUserPrio", Ending.OTHER_JOB),
    (1020, "VMError", Ending.NEVER_RAN),
    (1021, "ContainerError", Ending.NEVER_RAN),
    (1022, "ScheddVacate", Ending.COMMAND),
    (1024, "ScratchDirError", Ending.NEVER_RAN),
    (1025, "SuccessfulCheckpoint", Ending.CHECKPOINTED),
    (1037, "StartdRehoming", Ending.COMMAND),
)
ENDING_BY_REASON = {name: ending for _, name, ending in _VACATE_REASONS}
_ENDING_BY_CODE = {
    0: Ending.STOPPED,  # what condor_hold and condor_rm give before 24.3
    1009: Ending.STOPPED,  # the access point ended the claim, as a job's periodic_remove does
    1023: Ending.REMOVED,
    **dict.fromkeys([1003, 1006, *range(1026, 1037)], Ending.NEVER_RAN),  # the machine refused it
    **{code: ending for code, _, ending in _VACATE_REASONS},
}
_FIRST_VACATE_CODE = 1000  # those below are reasons to hold a job


def ending_of(vacate_code: int) -> Ending:
    usual = Ending.HELD if vacate_code < _FIRST_VACATE_CODE else Ending.OTHER
    return _ENDING_BY_CODE.get(vacate_code, usual)


def machine_of(slot: str) -> str:
    return slot.split("@", 1)[-1].lower()
