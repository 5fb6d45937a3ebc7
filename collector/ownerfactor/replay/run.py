"""A whole replay, spread over the cores. docs/replay.md describes the result's fields."""

import os
import signal
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from datetime import tzinfo
from functools import cache
from typing import Any

from ownerfactor.errors import OwnerFactorError
from ownerfactor.forecast.outlook import HOURS
from ownerfactor.levels import HOUR, QUARTER, Span
from ownerfactor.replay import queue
from ownerfactor.replay.accuracy import accuracy
from ownerfactor.replay.offers import KNOWN_DAYS_NEEDED, Offers, machine_offers
from ownerfactor.replay.placement import evictions

Machines = Mapping[str, Sequence[Span]]
Progress = Callable[[Iterable[Any], int, str], Iterable[Any]]  # items, how many, what they are

WARM_UP = 0.4


def _quietly(items: Iterable[Any], _count: int, _what: str) -> Iterable[Any]:
    return items


def replay(
    machines: Machines, zone: tzinfo, progress: Progress = _quietly
) -> tuple[dict[str, Any], Offers]:
    """The result as JSON holds it, and the offers behind it."""
    times = decision_times(machines)
    offers = Offers()
    tasks = [(machine_offers, n, *named, times, zone) for n, named in enumerate(machines.items())]
    for more in progress(_in_parallel(tasks), len(tasks), "Forecasting"):
        offers.extend(more)
    if not offers.decisions(min(HOURS)):
        raise OwnerFactorError(
            "there is nothing to compare: replay needs two or more machines that are free at "
            f"the same time, each with {KNOWN_DAYS_NEEDED} days of history before it"
        )

    judging = [(_judge, hours, zone) for hours in HOURS]
    queueing = [(_run_queue, scenario, times.step) for scenario in queue.SCENARIOS]
    count = len(judging) + len(queueing)
    results = list(progress(_in_parallel(judging + queueing, offers), count, "Placing jobs"))
    return {
        "machines": len(machines),
        "timezone": str(zone),
        "start": times.start,
        "end": times.stop,
        "decision_seconds": times.step,
        "lengths": _rounded(results[: len(judging)]),
        "queue": _rounded(results[len(judging) :]),
    }, offers


def decision_times(machines: Machines) -> range:
    """Each half hour after the warm-up; each hour if the trace is in whole hours."""
    start = min(spans[0].start for spans in machines.values())
    end = max(spans[-1].end for spans in machines.values())
    hourly = start % QUARTER == 0 and all(
        (span.start - start) % HOUR == span.seconds % HOUR == 0
        for spans in machines.values()
        for span in spans
    )
    step, phase = (HOUR, start) if hourly else (HOUR // 2, 0)
    first = start + round(WARM_UP * (end - start))
    return range(first + (phase - first) % step, end, step)


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_rounded(item) for item in value]
    return round(value, 5) if isinstance(value, float) else value


def _in_parallel(tasks: Sequence[tuple[Any, ...]], offers: Offers | None = None) -> Iterator[Any]:
    """Each task is a function and its arguments. The offers go to each worker only once."""
    workers = min(len(tasks), len(os.sched_getaffinity(0)))
    with ProcessPoolExecutor(workers, initializer=_start_worker, initargs=(offers,)) as pool:
        yield from pool.map(_call, tasks)


# The rest runs in the workers.

_offers: Offers


def _start_worker(offers: Offers | None) -> None:
    global _offers
    _offers = offers or Offers()
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends it with no traceback


def _call(task: tuple[Any, ...]) -> Any:
    return task[0](*task[1:])


def _judge(hours: int, zone: tzinfo) -> dict[str, Any]:
    decisions = _offers.decisions(hours)
    return {
        "hours": hours,
        **evictions(_offers, decisions, hours, zone),
        **accuracy(_offers, decisions, hours),
    }


@cache
def _queue_decisions() -> dict[int, Sequence[int]]:
    return _offers.decisions(max(queue.JOB_MIX), fewest=1)


def _run_queue(scenario: queue.Scenario, step: int) -> dict[str, Any]:
    decisions = _queue_decisions()
    jobs = queue.submissions(decisions, step, scenario.load)
    outcome = queue.simulate(_offers, decisions, jobs, scenario.policy, scenario.gate)
    return scenario._asdict() | outcome
