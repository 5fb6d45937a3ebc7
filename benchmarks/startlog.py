"""What `import` costs on 100 MB of StartLog, beside gzip packing the same file.

Run from the checkout: python -m benchmarks.startlog
The log is synthetic: the lines of a real one, for 8 cores that run about 200 jobs a day.
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from ownerfactor.base.levels import DAY, HOUR, MINUTE

BYTES = 100_000_000
CORES = 8
REAL = Path(__file__).parents[1] / "tests/logs/samples/eviction.StartLog"


def real_lines(first: str, last: str) -> str:
    lines = [line for line in REAL.read_text().splitlines() if first <= line[9:17] <= last]
    return "\n".join(line[18:] for line in lines)


BIRTH = real_lines("08:44:20", "08:44:23").replace("Cpus: 2.", f"Cpus: {CORES}.")
CLAIM = real_lines("08:44:26", "08:44:26")
RELEASE = real_lines("08:46:21", "08:46:21")
ARRIVAL = "slot1: State change: IS_OWNER is TRUE\nslot1: Changing state: Unclaimed -> Owner"
LEAVING = "slot1: State change: IS_OWNER is false\nslot1: Changing state: Owner -> Unclaimed"


def day_of_events(rng: random.Random) -> list[tuple[int, str]]:
    """The owner works for eight hours, and each core runs jobs for the other sixteen."""
    events = [(0, ARRIVAL), (8 * HOUR, LEAVING)]
    for core in range(1, CORES + 1):
        start = 8 * HOUR + rng.randrange(1, MINUTE)
        while (end := start + rng.randrange(MINUTE, 70 * MINUTE)) < DAY:
            for second, text in ((start, CLAIM), (end, RELEASE)):
                events.append((second, text.replace("slot1_1", f"slot1_{core}")))
            start = end + rng.randrange(1, MINUTE)
    return sorted(events)


def log_text(start: int) -> Iterator[str]:
    rng, events = random.Random(1), [(0, BIRTH)]
    for day in range(start, int(time.time()) - DAY, DAY):
        yield "".join(
            f"{time.strftime('%m/%d/%y %H:%M:%S', time.localtime(day + second))} {line}\n"
            for second, text in events
            for line in text.splitlines()
        )
        events = day_of_events(rng)


def cost(*command: str | Path) -> tuple[float, float]:
    """CPU seconds, and the most MiB that any one of its processes held."""
    process = subprocess.Popen(command)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        log, state = Path(folder, "StartLog"), Path(folder, "state")
        with log.open("w") as file:
            for text in log_text(int(time.time()) - 400 * DAY):
                if file.tell() < BYTES:
                    file.write(text)
        print(f"{log.stat().st_size / 1e6:.0f} MB of StartLog", flush=True)
        command = Path(sys.executable).with_name("ownerfactor"), "import", log
        costs = {
            "import --dry-run": cost(*command, "--dry-run"),
            "import": cost(*command, "--state-dir", state),
            "import again": cost(*command, "--state-dir", state),
            "gzip": cost("gzip", "--keep", log),
        }
    print("command           CPU s  against gzip  MiB")
    for name, (seconds, mib) in costs.items():
        print(f"{name:16}  {seconds:5.1f}  {seconds / costs['gzip'][0]:12.1f}  {mib:3.0f}")


if __name__ == "__main__":
    main()
