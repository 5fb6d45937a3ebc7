"""What `replay` finds. The fields are those of its JSON, which docs/replay.md describes."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any, NamedTuple

from ownerfactor.base.levels import HOUR
from ownerfactor.model.forecast.scores import Bin
from ownerfactor.pool.output import for_json

STOCK = "stock"  # HTCondor without us, under POLICY:DESKTOP
STOCK_12H = "stock_12h"  # the same, with MaxSuspendTime raised to LONGEST_STAY
RECOMMENDED = "recommended"  # what the three setups give by default
KEEP_SUSPENDED = "keep_suspended"  # the same, with --keep-suspended at LONGEST_STAY
LONGEST_STAY = 12 * HOUR
_FEWEST_DECISIONS, _FEWEST_EVICTIONS = 100, 30


class Evictions(NamedTuple):
    percent: float
    low: float | None
    high: float | None
    crowded_percent: float


class Accuracy(NamedTuple):
    brier: float | None
    calibration_error: float | None
    bins: list[Bin]


class LengthResult(NamedTuple):
    """How the policies and the forecasts did, for jobs of one length."""

    hours: int
    decisions: int  # in office hours
    evictions: dict[str, Evictions]  # by policy
    forecasts: int
    accuracy: dict[str, Accuracy]  # of "forecast" and "flat_rate"


class QueueRun(NamedTuple):
    """One run of the queue."""

    load: str
    policy: str
    gate: float | None  # a desktop's --min-chance
    jobs: int
    jobs_finished: int
    evictions: int
    finished_hours: float
    lost_hours: float
    turnaround_hours: float | None
    longest_wait_hours: float | None
    owner_held_percent: float


def mean_run(runs: Sequence[QueueRun]) -> QueueRun:
    """The mean of runs that differ only in their luck."""
    means: dict[str, Any] = {}
    for name in QueueRun._fields[3:]:
        if None not in (values := [getattr(run, name) for run in runs]):
            is_count = name in ("jobs", "jobs_finished", "evictions")
            means[name] = round(fmean(values)) if is_count else fmean(values)
    return runs[0]._replace(**means)


class JobLog(NamedTuple):
    jobs: int
    skipped: int
    users: int
    median_hours: float


class Replay(NamedTuple):
    machines: int
    timezone: str
    start: int
    end: int
    decision_seconds: int
    lengths: list[LengthResult]
    queue_decisions: int
    job_log: JobLog | None  # None if the queue had made-up jobs
    queue: list[QueueRun]
    private: bool = False  # the queue saw no OwnerFactor, as under `setup execute --private`

    def run(self, load: str, policy: str, gate: float | None = None) -> QueueRun:
        return next(run for run in self.queue if run[:3] == (load, policy, gate))

    def can_tell(self, load: str) -> bool:
        """Whether the queue saw enough to compare policies."""
        evictions = self.run(load, STOCK).evictions
        return self.queue_decisions >= _FEWEST_DECISIONS and evictions >= _FEWEST_EVICTIONS

    def as_json(self) -> Any:
        return for_json(self, places=5)
