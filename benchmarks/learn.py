"""What a pass of `ownerfactor learn` costs on a real schedd, beside condor_q listing its queue.

Run from the checkout, as root: python -m benchmarks.learn
The history is synthetic: a real entry, a million times, with other users, programs and lengths.
"""

import argparse
import time
from pathlib import Path

from tests.sandbox import Pool, Sandbox

REAL = Path(__file__).parents[1] / "tests/pool/outcomes/logs/eviction/history"
FOLDER = "/var/lib/ownerfactor-submit"
CLUSTER = 1000
# A pass reads only the last 100 MiB, so the rest of the file is a hole of the right size.
WRITE_HISTORY = """
import random, sys
body, banner, rest = sys.stdin.read().partition("*** ")
jobs, written = int(sys.argv[1]), 30_000
with open("/var/spool/condor/big-history", "w") as file:
    file.seek(max(0, jobs - written) * len(body))
    for job in range(written):
        user = "alice" if job % 9 == 0 else f"user{job % 300}"
        file.write(f'{body}Owner = "{user}"\\nCmd = "/bin/p{job % 17}"\\nClusterId = {job // 9}\\n')
        file.write(f"CommittedTime = {random.randrange(60, 9000)}\\n{banner}{rest}")
"""
COST = """
import os, subprocess, sys
process = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
_, status, usage = os.wait4(process.pid, 0)
assert status == 0
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
"""


def cost(box: Sandbox, *command: str) -> tuple[float, float, float]:
    """Its CPU seconds with its children's, its MiB, and the schedd's CPU seconds meanwhile."""
    schedd = min((p for p in box.processes() if p.name() == "condor_schedd"), key=lambda p: p.pid)
    before = sum(schedd.cpu_times()[:4])
    seconds, mib = map(float, box.run("python", "-c", COST, *command, timeout=900).split())
    time.sleep(1)  # for the schedd to reap the child that answered
    return seconds, mib, sum(schedd.cpu_times()[:4]) - before


def submit(pool: Pool, jobs: int) -> float:
    """The schedd's CPU seconds."""
    text = f"executable = /bin/true\narguments = $(Process)\nqueue {CLUSTER}\n"
    pool.box.write("/home/alice/jobs", text, user="alice")
    loop = f"cd; for n in $(seq {jobs // CLUSTER}); do condor_submit jobs; done"
    return cost(pool.box, "su", "alice", "-c", loop)[2]


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--history", type=int, default=1_000_000)
    parser.add_argument("--queue", type=int, default=100_000)
    args = parser.parse_args()
    with Sandbox() as box:
        pool = Pool(box)
        pool.configure("START = false\nSCHEDD_INTERVAL = 3600\nNEGOTIATOR_INTERVAL = 3600")
        pool.configure("SCHEDD_MIN_INTERVAL = 3600\nHISTORY = /var/spool/condor/big-history")
        pool.configure("MAX_JOBS_PER_OWNER = 1000000")
        pool.start()
        plain = submit(pool, 5 * CLUSTER)
        pool.configure("OwnerFactorLearnScript = /dev/null", "zzz.conf")  # Passes are made below.
        box.run("ownerfactor", "setup", "submit")
        time.sleep(5)
        ours = submit(pool, 5 * CLUSTER)
        print(f"schedd's CPU for 1,000 new jobs: {ours / 5:.2f} s, against {plain / 5:.2f} s")
        submit(pool, args.queue - 10 * CLUSTER)
        box.run("python", "-c", WRITE_HISTORY, args.history, input=REAL.read_text())
        box.run("rm", "-f", f"{FOLDER}/memory.v1.json")
        costs = {
            "condor_q -nobatch": cost(box, "condor_q", "-allusers", "-nobatch"),
            "first pass": cost(box, "ownerfactor", "learn"),
            "second pass": cost(box, "ownerfactor", "learn"),
        }
    print("command            CPU s  against condor_q  MiB  schedd's CPU s")
    for name, (seconds, mib, schedd) in costs.items():
        ratio = seconds / costs["condor_q -nobatch"][0]
        print(f"{name:17}  {seconds:5.1f}  {ratio:16.1f}  {mib:3.0f}  {schedd:14.1f}")


if __name__ == "__main__":
    main()
