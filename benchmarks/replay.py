"""How replay's time grows with the pool and shrinks with cores, on synthetic desktops.

Run from the checkout: python -m benchmarks.replay
"""

import os
import resource
import time
from datetime import timezone
from itertools import groupby

from ownerfactor.base.levels import UNKNOWN, Levels, Span
from ownerfactor.pool.replay.run import replay
from tests.synthetic import office_desktop

WEEKS = 26
END = 1_700_000_000
POOLS = (8, 16, 32)


def desktop(seed: int) -> list[Span]:
    """As the interval reader gives it: states only, with neighbours joined."""
    spans = []
    for state, run in groupby(office_desktop(WEEKS, END, seed=seed), lambda span: span.levels[:4]):
        samples = list(run)
        if Levels(*state) != UNKNOWN:
            spans.append(Span(samples[0].start, samples[-1].end, Levels(*state)))
    return spans


def measure(machines: dict[str, list[Span]], cores: set[int]) -> tuple[float, float]:
    """Elapsed and CPU seconds."""
    os.sched_setaffinity(0, cores)
    started, before = time.monotonic(), sum(os.times()[:4])
    replay(machines, timezone.utc)
    return time.monotonic() - started, sum(os.times()[:4]) - before


def main() -> None:
    cores = os.sched_getaffinity(0)
    desktops = [(f"pc{seed}", desktop(seed)) for seed in range(max(POOLS))]
    runs = {size: measure(dict(desktops[:size]), cores) for size in POOLS}
    smallest, largest = min(POOLS), max(POOLS)
    print(f"machines  elapsed s  CPU s  CPU a machine, against {smallest} machines")
    for size, (elapsed, cpu) in runs.items():
        ratio = (cpu / size) / (runs[smallest][1] / smallest)
        print(f"{size:8}  {elapsed:9.1f}  {cpu:5.1f}  {ratio:.2f}")
    alone, _ = measure(dict(desktops), {min(cores)})
    print(f"{len(cores)} cores against one: {alone / runs[largest][0]:.2f} times as fast")
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MiB")


if __name__ == "__main__":
    main()
