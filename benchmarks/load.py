"""The error of OwnerLoad and of HTCondor's own estimate, with real jobs and real owner processes.

As root, on a quiet machine with 2 cores or more: python -m benchmarks.load [cgroup|tree]...
The truth is the CPU time that the kernel charged to the owner's processes.
"""

import re
import sys
import time
from pathlib import Path

import psutil

from tests.sandbox import Pool, Sandbox

SAMPLE_SECONDS = 10
SAMPLES = 6
SPIN = "sh -c 'while :; do :; done'"
BURSTS = f"while :; do timeout 0.2 {SPIN} || true; done"
# name -> the owner's script, the job's script, whether the job ends as the measurement starts
CASES = {
    "a steady owner process": (f"exec {SPIN}", None, False),
    "an owner's 0.2 s processes": (BURSTS, None, False),
    "a job of short-lived children": (None, BURSTS, False),
    "a job's orphan": (None, f"(setsid timeout 130 {SPIN} &); exec sleep 999", False),
    "a niced job": (None, f"exec nice -n 19 {SPIN}", False),
    "the minute after a job ends": (None, f"exec {SPIN}", True),
}


def owner_seconds(box: Sandbox) -> float:
    """Of the process marked as the owner's, with the children that it has reaped."""
    for process in box.processes():
        try:
            if "OWNER" in process.environ():
                return sum(process.cpu_times()[:4])
        except psutil.Error:
            continue
    return 0


def measure(pool: Pool, owner: str | None, job: str | None, ends: bool) -> tuple[float, float]:
    """The largest error of any sample, for each of the two."""
    box = pool.box
    pid = owner and box.spawn("sh", "-c", owner, user="alice", env={"OWNER": 1})
    for queued in pool.submit(script=job) if job else ():
        pool.wait_until(queued, "running")
    time.sleep(60)  # the load average needs a minute to settle
    if ends:
        pool.remove("-all")
    began, used = time.monotonic(), owner_seconds(box)
    ours, theirs = [], []
    for _ in range(SAMPLES):
        time.sleep(SAMPLE_SECONDS)
        live = Path(f"/proc/{box.pid}/root/var/lib/ownerfactor/live.ad").read_text()
        ours += map(float, re.findall(r"OwnerLoad = .*, ([\d.]+),", live))
        theirs += pool.direct_ads("TotalLoadAvg - TotalCondorLoadAvg")[0].values()
    truth = (owner_seconds(box) - used) / (time.monotonic() - began)
    if pid:
        box.run("kill", pid)
    box.attempt("condor_rm", "-all")
    assert len(ours) >= SAMPLES - 1, "OwnerLoad was unknown"
    return max(abs(load - truth) for load in ours), max(abs(load - truth) for load in theirs)


def main(method: str) -> None:
    print(
        f"{'Largest error in cores, by ' + method:36} OwnerLoad  TotalLoadAvg - TotalCondorLoadAvg"
    )
    with Sandbox(booted=method == "cgroup") as box:
        pool = Pool(box)
        box.run("ownerfactor", "setup", "execute", f"--interval={SAMPLE_SECONDS}")
        pool.start()
        for name, case in CASES.items():
            ours, theirs = measure(pool, *case)
            print(f"{name:36} {ours:9.2f}  {theirs:.2f}", flush=True)


if __name__ == "__main__":
    for chosen in sys.argv[1:] or ("cgroup", "tree"):
        main(chosen)
