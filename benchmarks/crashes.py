"""SIGKILL at 1,000 random moments, each compared with an undisturbed run, on real files.

From the top of the checkout: python -m benchmarks.crashes
"""

import random
import tempfile
from pathlib import Path

from tests.desktop.history.killing import PHASES, Trials

TRIALS = 1000


def main() -> int:
    print(f"{'killed during':14} {'kills':>6} {'inside librrd':>14} {'wrong':>6}")
    wrong = 0
    with tempfile.TemporaryDirectory() as folder:
        for phase in PHASES:
            trials, rng = Trials(Path(folder, phase), phase), random.Random(phase)
            results = [trials.trial(rng) for _ in range(TRIALS // len(PHASES))]
            faults = [fault for _, fault in results if fault]
            in_librrd = sum(inside for inside, _ in results)
            print(f"{phase:14} {len(results):6} {in_librrd:14} {len(faults):6}", *set(faults))
            wrong += len(faults)
    return 1 if wrong else 0


if __name__ == "__main__":
    raise SystemExit(main())
