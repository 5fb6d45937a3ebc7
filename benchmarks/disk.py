"""The room that the history takes at its fullest, and what the disk writes in a day.

As root, from the top of the checkout: python -m benchmarks.disk
It takes 25 minutes, because the kernel's write-back must run at its real pace.
"""

import random
import shutil
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

from ownerfactor.base.levels import DAY, MINUTE, Span
from ownerfactor.desktop.history.directory import Files
from ownerfactor.desktop.history.journal import Journal
from ownerfactor.desktop.history.recorder import RECORDS_A_SNAPSHOT
from ownerfactor.desktop.history.recovery import compact, rebuild
from ownerfactor.desktop.history.store import merge_history
from tests.desktop.history.helpers import mounted, new_ext4_image, random_sample
from tests.synthetic import office_desktop

MINUTES = 20
MB = 1e6
PROGRAMS = Path(sys.executable).parent


def megabytes(folder: Path) -> float:
    return sum(path.stat().st_blocks * 512 for path in folder.iterdir()) / MB


def report_room(state_dir: Path, now: int) -> None:
    """Two synthetic years with no two samples alike, then a journal about to be compacted."""
    rng, end = random.Random(1), now - RECORDS_A_SNAPSHOT * MINUTE
    times = [*range(end - 730 * DAY, end - 30 * DAY, 450), *range(end - 30 * DAY, now + 1, MINUTE)]
    spans = [Span(a, b, random_sample(rng)) for a, b in pairwise(times)]
    merge_history(state_dir, spans[:-RECORDS_A_SNAPSHOT])
    files = Files(state_dir)
    Journal(files).append(spans[-RECORDS_A_SNAPSHOT:])
    print(f"Room after two years, with a full journal: {megabytes(state_dir):.1f} MB")
    journal = files.journal.stat().st_size / MB
    for path in (files.archive, files.snapshot):
        with open(path, "r+b") as file:
            file.truncate(path.stat().st_size - 100)
        rebuild(state_dir)
    print(f"  with both kinds of damaged file kept aside: {megabytes(state_dir) + journal:.1f} MB")


def report_writes(folder: Path, mature: Path) -> None:
    image = new_ext4_image(folder / "image")
    with mounted(folder / "disk", "-o", "loop", image) as disk:
        loop = subprocess.check_output(["losetup", "-nO", "NAME", "-j", image], text=True)
        counters = Path("/sys/block", Path(loop.strip()).name, "stat")

        def written() -> float:
            return int(counters.read_text().split()[6]) * 512 / MB

        state_dir = disk.path / "state"
        merge_history(state_dir, office_desktop(12, int(time.time()), step=MINUTE))
        cron = [PROGRAMS / "ownerfactor-cron", "--state-dir", state_dir]
        sample = [PROGRAMS / "ownerfactor", "sample", "--state-dir", state_dir]
        with subprocess.Popen(sample, stderr=subprocess.DEVNULL) as sampler:
            marks = []
            for minutes in (2, *[5] * (MINUTES // 5)):
                subprocess.run(cron, stdout=subprocess.DEVNULL, check=True)
                time.sleep(minutes * MINUTE)
                marks.append(written())
            sampler.terminate()
        sampling = (marks[-1] - marks[0]) * DAY / (MINUTES * MINUTE)

        shutil.copytree(mature, disk.path / "mature")
        subprocess.run(["sync", "-f", disk.path], check=True)
        costs = []
        for work in (rebuild, compact):
            before, began = written(), time.process_time()
            work(disk.path / "mature")
            print(f"{work.__name__} takes {time.process_time() - began:.1f} s of CPU")
            subprocess.run(["sync", "-f", disk.path], check=True)
            costs.append(written() - before)
    weekly, daily = costs
    total = sampling + (weekly + 6 * daily) / 7
    print(f"Written a day by ext4, its own journal included: {total:.1f} MB")
    print(f"  {sampling:.1f} for sampling; a rebuild takes {weekly:.1f}, a snapshot {daily:.1f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        report_room(Path(scratch, "mature"), int(time.time()))
        report_writes(Path(scratch), Path(scratch, "mature"))
