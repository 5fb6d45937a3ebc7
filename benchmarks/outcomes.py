"""`ownerfactor outcomes` on the 75,000 epochs that `setup submit` keeps.

They are synthetic: each is a real one with other values. HTCondor's own ClassAd parser is timed
beside it. Run from the checkout: python -m benchmarks.outcomes [ATTEMPTS]
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import islice

import classad2

from tests.pool.outcomes.synthetic import MONDAY, epoch, pool

DAYS = 180
PEER_ATTEMPTS = 20_000


def measure(attempts: int) -> tuple[float, float, int]:
    """CPU seconds, peak MiB, and the bytes read."""
    split = MONDAY + DAYS * 86400 // 4
    with tempfile.NamedTemporaryFile() as file:
        runs = islice(pool(DAYS, attempts // DAYS + 1), attempts)
        size = sum(file.write(epoch(run).encode()) for run in runs)
        file.flush()
        command = [sys.executable, "-m", "ownerfactor", "outcomes", file.name, "--json"]
        child = subprocess.Popen([*command, f"--split={split}"], stdout=subprocess.PIPE)
        result = json.load(child.stdout)
    _, _, usage = os.wait4(child.pid, 0)
    assert result["attempts"] == attempts and result["forecasts"]["judged"] > 0.99 * attempts
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, size


def peer_seconds_an_attempt() -> float:
    """Only to parse each ad."""
    texts = [epoch(run).partition("*** ")[0] for run in islice(pool(DAYS, 200), PEER_ATTEMPTS)]
    before = time.process_time()
    for text in texts:
        classad2.parseOne(text, classad2.ParserType.Old)
    return (time.process_time() - before) / len(texts)


def main() -> None:
    attempts = int(sys.argv[1]) if sys.argv[1:] else 75_000
    seconds, mib, size = measure(attempts)
    print(f"{attempts:,} attempts, {size / 1e9:.1f} GB: {seconds:.1f} s of CPU, {mib:.0f} MiB")
    ratio = seconds / attempts / peer_seconds_an_attempt()
    print(f"{ratio:.2f} times the CPU that classad2 takes to parse the same ads")


if __name__ == "__main__":
    main()
