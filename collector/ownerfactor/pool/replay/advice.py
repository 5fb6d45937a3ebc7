"""The answer that opens a replay, in the terminal and on the page: is it faster than stock?"""

from collections.abc import Iterator
from typing import NamedTuple

from ownerfactor.base.levels import HOUR
from ownerfactor.base.words import count, listed, percent
from ownerfactor.pool.replay.results import (
    KEEP_SUSPENDED,
    LONGEST_STAY,
    RECOMMENDED,
    STOCK,
    STOCK_12H,
    QueueRun,
    Replay,
)
from ownerfactor.pool.replay.workload import LOADS

LOAD = "medium"
FEWEST_BY_DAY = 100  # decisions, from which to compare the ways to rank
_KEEP_SUSPENDED = f"--keep-suspended {LONGEST_STAY // HOUR}h"
# Smaller differences than these can be the luck of one run of the queue.
_WORTH_SAVING = 0.02
_WORTH_THE_OWNERS_MEMORY = 0.1
_LESS_WORK, _LONGER_WAIT = 0.99, 1.1


class Advice(NamedTuple):
    """The answer in sentences, and the setups that are worth running."""

    headline: str
    detail: str
    on_keeping_suspended: str = ""
    setups: tuple[tuple[str, str], ...] = ()  # each command to run, and where


def advice(result: Replay) -> Advice:
    stock, ours, kept = (result.run(LOAD, name) for name in (STOCK, RECOMMENDED, KEEP_SUSPENDED))
    seen = count(result.queue_decisions, "decision")
    if not (result.can_tell(LOAD) and stock.finished_hours):
        return Advice(
            "Too little to tell",
            f"The record gives {seen}, with {count(stock.evictions, 'eviction')} on stock "
            "HTCondor. Try again with more machines, or a longer time.",
        )
    headline = f"Turnaround would be {_change(ours, stock)} than on stock HTCondor at {LOAD} load"
    if worse := list(_worse_than_stock(result)):
        headline += f", but {listed(worse)}"
    detail = (
        f"A job would take {ours.turnaround_hours:,.1f} hours from submission to finish, against "
        f"{stock.turnaround_hours:,.1f}. The longest wait would be {ours.longest_wait_hours:,.0f} "
        f"hours, against {stock.longest_wait_hours:,.0f}. The pool would finish "
        f"{ours.finished_hours:,.0f} hours of work and lose {ours.lost_hours:,.0f}, against "
        f"{stock.finished_hours:,.0f} and {stock.lost_hours:,.0f}. Owners would have a suspended "
        f"job on their machine for {_held(ours)} of their time, against {_held(stock)}. That is "
        f"from {seen}" + ("." if result.job_log else ", with made-up jobs that state their length.")
    )
    pays = saved(kept, ours) >= _WORTH_THE_OWNERS_MEMORY
    on_keeping = (
        f"{_KEEP_SUSPENDED} would {'pay' if pays else 'add little'} here. Turnaround would be "
        f"{_change(kept, stock)} than on stock, and owners would have a suspended job for "
        f"{_held(kept)} of their time. Raising MaxSuspendTime alone would make it "
        f"{_change(raised := result.run(LOAD, STOCK_12H), stock)}, for {_held(raised)}."
    )
    options = " --private" * result.private + f" {_KEEP_SUSPENDED}" * pays
    setups = (
        (f"sudo ownerfactor setup execute{options}", "on each desktop"),
        ("sudo ownerfactor setup manager", "on the central manager"),
        ("sudo ownerfactor setup submit", "on each access point, where jobs are submitted"),
    )
    helps = pays or any(
        saved(result.run(load, RECOMMENDED), result.run(load, STOCK)) >= _WORTH_SAVING
        for load in LOADS
    )
    return Advice(headline, detail, on_keeping, setups if helps else ())


def saved(run: QueueRun, base: QueueRun) -> float:
    """The share of `base`'s turnaround that `run` does without. Negative if it is slower."""
    return 1 - (run.turnaround_hours or 0) / base.turnaround_hours if base.turnaround_hours else 0


def _worse_than_stock(result: Replay) -> Iterator[str]:
    for load in LOADS:
        ours, stock = result.run(load, RECOMMENDED), result.run(load, STOCK)
        if load != LOAD and saved(ours, stock) < 0:
            yield f"it would be {_change(ours, stock)} at {load} load"
        if ours.finished_hours < _LESS_WORK * stock.finished_hours:
            less = percent(1 - ours.finished_hours / stock.finished_hours)
            yield f"{less} less work would finish at {load} load"
        ours_wait, stock_wait = ours.longest_wait_hours or 0, stock.longest_wait_hours or 0
        if ours_wait > _LONGER_WAIT * stock_wait:
            waits = f"from {stock_wait:,.1f} to {ours_wait:,.1f} hours"
            yield f"the longest wait would rise {waits} at {load} load"


def _change(run: QueueRun, base: QueueRun) -> str:
    share = saved(run, base)
    amount = percent(abs(share)) if share else "no"
    return f"{amount} {'longer' if share < 0 else 'shorter'}"


def _held(run: QueueRun) -> str:
    return f"{run.owner_held_percent:.1f}%"
