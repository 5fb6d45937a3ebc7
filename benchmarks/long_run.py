"""100,000 samples in one process, for footprint.py to run beside a startd.

The clocks gain a minute at each sample. One sample in 50 asks the real startd; the others get its
last reply from a stand-in program, which is ten times quicker.
"""

import os
import resource
import shutil
import tempfile
from pathlib import Path

import ownerfactor.desktop.sampler.service  # noqa: F401  (all that the real sampler loads)
from ownerfactor.condor.knobs import read_knobs
from ownerfactor.desktop.machine import Machine, Moment
from ownerfactor.desktop.sampler.config import read_config
from ownerfactor.desktop.sampler.sampler import Sampler


class HurriedMachine(Machine):
    gained = 0

    def now(self) -> Moment:
        return Moment(*(clock + self.gained for clock in super().now()))


def resident_mib() -> float:
    return int(Path("/proc/self/status").read_text().partition("VmRSS:")[2].split()[0]) / 1024


def stand_in(script: str) -> str:
    folder = tempfile.mkdtemp()
    Path(folder, "condor_status").write_text(f"#!/bin/sh\n{script}\n")
    Path(folder, "condor_status").chmod(0o755)
    return f"{folder}:{os.environ['PATH']}"


asking = stand_in(f'{shutil.which("condor_status")} "$@" | tee /tmp/reply')
repeating = stand_in('read -r slot </tmp/reply; echo "$slot"')
machine = HurriedMachine()
sampler = Sampler(machine, read_config(read_knobs()))
for count in range(1, 100_001):
    os.environ["PATH"] = asking if count % 50 == 1 else repeating
    machine.gained += 60
    sampler.sample()
    if count in (1_000, 15_000, 25_000, 50_000, 75_000, 100_000):
        print(f"After {count:7,} samples: {resident_mib():.1f} MiB resident")
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
print(f"Peak of the child that rebuilds the archive: {peak:.1f} MiB")
