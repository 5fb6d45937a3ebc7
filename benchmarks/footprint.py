"""How a sample's cost grows with the machine, and memory with time. The history is synthetic.

As root, from the top of the checkout: python -m benchmarks.footprint [scale|memory]...
"""

import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

from ownerfactor.base.levels import MINUTE
from ownerfactor.desktop.history.store import merge_history
from tests.sandbox import Pool, Sandbox, wait_for
from tests.synthetic import office_desktop

STATE = "/var/lib/ownerfactor"
PYTHON = "/opt/ownerfactor/bin/python"
AS_SETUP_RUNS_IT = ("env", "MALLOC_MMAP_THRESHOLD_=131072")


@contextmanager
def desktop(configuration: str = "") -> Iterator[Sandbox]:
    with Sandbox() as box, tempfile.TemporaryDirectory() as history:
        pool = Pool(box)
        pool.configure(f"use POLICY:DESKTOP\nUPDATE_INTERVAL = 300\n{configuration}")
        pool.start()
        merge_history(Path(history), office_desktop(12, int(time.time()), step=MINUTE))
        box.copy_in(history, STATE, user="condor")
        yield box


def start(box: Sandbox, *command: str, user: str = "condor") -> psutil.Process:
    pid = str(box.spawn(*command, user=user))
    return next(p for p in box.processes() if _pid_inside(p) == pid)


def _pid_inside(process: psutil.Process) -> str:
    try:
        status = Path(f"/proc/{process.pid}/status").read_text()
    except OSError:
        return ""
    return status.partition("NSpid:")[2].partition("\n")[0].split()[-1]


def start_sampler(box: Sandbox) -> psutil.Process:
    sampler = start(box, *AS_SETUP_RUNS_IT, "ownerfactor", "sample", "--interval=1")
    wait_for(lambda: box.exists(f"{STATE}/sampler.json"), "a sample")
    assert "startd" not in box.read(f"{STATE}/sampler.json").partition("faults")[2].split('"')
    return sampler


def cpu_ms(process: psutil.Process) -> float:
    return 1000 * sum(process.cpu_times()[:4])


def ms_a_sample(sampler: psutil.Process, seconds: int = 40) -> float:
    """It takes one a second."""
    before = cpu_ms(sampler)
    time.sleep(seconds)
    return (cpu_ms(sampler) - before) / seconds


def scale() -> None:
    with desktop() as box:
        sampler, running = start_sampler(box), 0
        for processes in (500, 5000):
            box.shell(f"for _ in $(seq {processes - running}); do sleep 999 &>/dev/null & done")
            running = processes
            print(f"{processes} other processes: {ms_a_sample(sampler):.1f} ms a sample")
    for slots in (25, 250):
        with desktop(f"NUM_CPUS = {slots}\nuse FEATURE:StaticSlots") as box:
            print(f"{slots} slots: {ms_a_sample(start_sampler(box)):.1f} ms a sample")


def memory() -> None:
    with desktop() as box:
        box.write("/srv/long_run.py", Path(__file__).with_name("long_run.py").read_text())
        command = (*AS_SETUP_RUNS_IT, PYTHON, "/srv/long_run.py")
        print(box.run(*command, user="condor", timeout=3600), end="")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (scale, memory)}
    for name in sys.argv[1:] or parts:
        parts[name]()
