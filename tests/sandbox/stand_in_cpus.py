"""Runs inside a sandbox: `stand_in_cpus.py CORES` keeps /tmp/stat ticking like /proc/stat.

That many cores spend, between them, the load that /tmp/load gives.
"""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path


def main(cores):
    real = Path("/proc/stat").read_text().splitlines(keepends=True)
    other_lines = "".join(line for line in real if not line.startswith("cpu"))
    stat = os.open("/tmp/stat", os.O_WRONLY | os.O_CREAT, 0o644)
    load, ticks, then = 0.0, 0.0, time.monotonic()
    while True:
        with suppress(ValueError):  # caught half written
            load = float(Path("/tmp/load").read_text())
        now = time.monotonic()
        ticks, then = ticks + 100 * load * (now - then), now
        used = {"cpu ": ticks, "cpu0": ticks} | {f"cpu{core}": 0 for core in range(1, cores)}
        lines = "".join(f"{name} {user:12.0f}{' 0' * 9}\n" for name, user in used.items())
        os.pwrite(stat, (lines + other_lines).encode(), 0)
        time.sleep(0.03)


if __name__ == "__main__":
    main(int(sys.argv[1]))
