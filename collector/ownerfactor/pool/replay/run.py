"""A whole replay, spread over the cores. docs/replay.md describes the result's fields."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import tzinfo
from functools import partial
from typing import Any

from ownerfactor.base.errors import OwnerFactorError
from ownerfactor.base.levels import DAY, HOUR, QUARTER, Span
from ownerfactor.model.forecast.coarse import CHANCE_HOURS
from ownerfactor.pool.replay.job_log import Work
from ownerfactor.pool.replay.judging import accuracy, evictions
from ownerfactor.pool.replay.offers import KNOWN_DAYS_NEEDED, Offers, machine_offers
from ownerfactor.pool.replay.parallel import in_parallel
from ownerfactor.pool.replay.queue import simulate
from ownerfactor.pool.replay.results import JobLog, LengthResult, QueueRun, Replay, mean_run
from ownerfactor.pool.replay.scenarios import SCENARIOS, ReplayedPool, Scenario
from ownerfactor.pool.replay.trace import Trace
from ownerfactor.pool.replay.workload import JOB_MIX, submissions

Machines = Mapping[str, Sequence[Span]]
Progress = Callable[[Iterable[Any], int, str], Iterable[Any]]  # items, how many, what they are

WARM_UP = 0.4
MOST_MACHINE_YEARS = 3000


def _quietly(items: Iterable[Any], _count: int, _what: str) -> Iterable[Any]:
    return items


def replay(
    machines: Machines,
    zone: tzinfo,
    progress: Progress = _quietly,
    log: tuple[Sequence[Work], JobLog] | None = None,
    private: bool = False,
) -> tuple[Replay, Offers]:
    """The result, and the offers behind it."""
    years = sum(span.seconds for spans in machines.values() for span in spans) / (365 * DAY)
    if years > MOST_MACHINE_YEARS:
        raise OwnerFactorError(
            f"these machines have {years:,.0f} years of history between them, and replay takes "
            f"{MOST_MACHINE_YEARS:,}: give it fewer machines or a shorter time"
        )
    times = decision_times(machines)
    work, about_work = log or (None, None)
    traces, offers = list(map(Trace, machines.values())), Offers()
    forecasting = [
        partial(machine_offers, machine, name, traces[machine], times, zone)
        for machine, name in enumerate(machines)
    ]
    for more in progress(in_parallel(forecasting), len(forecasting), "Forecasting"):
        offers.extend(more)
    if not offers.decisions(min(CHANCE_HOURS)):
        raise OwnerFactorError(
            "there is nothing to compare: replay needs two or more machines that are free at "
            f"the same time, each with {KNOWN_DAYS_NEEDED} days of history before it"
        )

    decisions = offers.decisions(max(JOB_MIX), fewest=1)
    judging = [partial(_judge, offers, hours, zone) for hours in CHANCE_HOURS]
    pool = ReplayedPool(traces, offers, zone, private)

    def run_queue(scenario: Scenario) -> QueueRun:
        runs = []
        for seed in scenario.seeds:
            jobs = submissions(decisions, times.step, scenario.load, work, seed)
            runs.append(simulate(pool, decisions, times.step, jobs, scenario, seed))
        return mean_run(runs)

    queueing = [partial(run_queue, scenario) for scenario in SCENARIOS]
    tasks: list[Callable[[], Any]] = [*judging, *queueing]
    results = list(progress(in_parallel(tasks), len(tasks), "Placing jobs"))
    return Replay(
        machines=len(machines),
        timezone=str(zone),
        start=times.start,
        end=times.stop,
        decision_seconds=times.step,
        lengths=results[: len(judging)],
        queue_decisions=len(decisions),
        job_log=about_work,
        queue=results[len(judging) :],
        private=private,
    ), offers


def decision_times(machines: Machines) -> range:
    """When jobs are placed: each half hour after the warm-up, or each hour for an hourly trace."""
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


def _judge(offers: Offers, hours: int, zone: tzinfo) -> LengthResult:
    decisions = offers.decisions(hours)
    return LengthResult(
        hours,
        *evictions(offers, decisions, hours, zone),
        forecasts=sum(map(len, decisions.values())),
        accuracy=accuracy(offers, decisions, hours),
    )
