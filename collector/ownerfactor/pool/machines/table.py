"""`compare_pools`' result, for a terminal.

It is laid out by hand, since rich takes a second for each 1,000 machines, and would fold a
machine's line in a narrow terminal or a pipe.
"""

from collections.abc import Iterator, Sequence

from ownerfactor.base.words import brief, capital, count, printable, shortened, some_of
from ownerfactor.pool.machines.results import RESTS, TROUBLES, Comparison, Pool, Summary

_UNKNOWN = "-"
_WIDEST_NAME = 48
_OWNER = {True: "here", False: "away", None: _UNKNOWN}


def table_lines(result: Comparison) -> Iterator[str]:
    """A table of machines if one pool was asked, else of the pools that answered."""
    answered = {pool.name: pool.summary for pool in result.pools if pool.summary}
    if len(result.pools) == len(answered) == 1:
        (pool,) = result.pools
        yield from _one_pool(pool, answered[pool.name], result.hours, result.time)
    elif answered:
        yield from _several_pools(answered, result.hours, result.time)


def trouble_lines(pool: Pool) -> Iterator[str]:
    for cause, machines in pool.troubled().items():
        yield f"{cause}: {some_of([machine.name for machine in machines])} ({TROUBLES[cause]})"


def _one_pool(pool: Pool, summary: Summary, hours: float, now: int) -> Iterator[str]:
    if not summary.machines:
        yield f"{printable(pool.name)} has no machines."
        return
    answer = f"{printable(pool.name)}: {summary.idle_cpus} of {summary.cpus} cores idle"
    if summary.forecast_machines:
        answer += f", {summary.expected_cpus:.1f} expected to stay free for {hours:g} h"
    yield f"{answer}."
    if unforecast := sum(m.chance is None and not m.is_silent for m in pool.machines):
        yield (
            f"No forecast for {unforecast} of {summary.machines} machines "
            f"(idle cores: {summary.unknown_cpus})."
        )
    yield from map(capital, trouble_lines(pool))
    for cause, machines in pool.resting().items():
        yield f"{capital(cause)}: {some_of([m.name for m in machines])} ({RESTS[cause]})"
    if private := sum(machine.private for machine in pool.machines):
        yield f"Private: {count(private, 'machine')} (only coarse chances are advertised)"
    yield ""
    yield from _aligned(
        (
            "MACHINE",
            "CHANCE",
            "FACTOR",
            "OWNER",
            "IDLE",
            "LOAD",
            "FREE MEM",
            "AGE",
            "DUE",
            "STATUS",
        ),
        [
            (
                shortened(machine.name, _WIDEST_NAME),
                _decimal(machine.chance, 2),
                _decimal(machine.owner_factor, 2),
                _OWNER[machine.owner_present],
                f"{machine.idle_cpus}/{machine.cpus}",
                _decimal(machine.load, 1),
                _size(machine.free_memory_mib),
                _age(machine.sample_time or machine.update_time, now),
                _due(machine.next_update_time, now),
                machine.trouble
                or machine.rest
                or shortened(machine.status or _UNKNOWN, len("learning")),
            )
            for machine in pool.machines
        ],
    )


def _several_pools(pools: dict[str, Summary], hours: float, now: int) -> Iterator[str]:
    def row(name: str, summary: Summary) -> tuple[str, ...]:
        return (
            printable(name),
            _decimal(summary.expected_cpus, 1),
            str(summary.unknown_cpus),
            f"{summary.idle_cpus}/{summary.cpus}",
            _decimal(summary.load, 1),
            _size(summary.free_memory_mib),
            _age(summary.oldest_update_time, now),
            _due(summary.next_update_time, now),
        )

    yield from _aligned(
        ("POOL", "EXPECTED", "UNKNOWN", "IDLE", "LOAD", "FREE MEM", "AGE", "DUE"),
        [row(name, summary) for name, summary in pools.items()],
    )
    yield ""
    yield f"EXPECTED: idle cores likely to stay free for {hours:g} h. UNKNOWN: idle, no forecast."
    yield "AGE: of the oldest ad. DUE: when every machine will have sent new values."


def _aligned(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> Iterator[str]:
    first, *rest = (max(map(len, column)) for column in zip(headings, *rows, strict=True))
    layout = "  ".join([f"%-{first}s", *(f"%{width}s" for width in rest)])
    return (layout % tuple(row) for row in (headings, *rows))


def _decimal(value: float | None, places: int) -> str:
    return _UNKNOWN if value is None else f"{value:.{places}f}"


def _size(mib: int | None) -> str:
    return _UNKNOWN if mib is None else f"{mib / 1024:.1f} GiB"


def _age(time: int | None, now: int) -> str:
    return _UNKNOWN if time is None else brief(now - time)


def _due(time: int | None, now: int) -> str:
    return _UNKNOWN if time is None else brief(time - now) if time >= now else "late"
