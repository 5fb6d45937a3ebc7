"""What ranking every job costs a stream of short ones, on a real pool with stock intervals.

Run from the checkout, as root: python -m benchmarks.claims
The desktop's history is synthetic: its owner is due in two hours.
"""

import time

from tests.daemons.steps import give_history, owner_between
from tests.sandbox import Network, Owner, Pool, wait_for

CORES, JOBS, SECONDS = 4, 12, 5
CASES = {
    "HTCondor's own": ("0", 900),
    "known to be short": ("0.8", 900),
    "taken to be long": ("0.8", 4 * 3600),
}


def main() -> None:
    with Network() as network:
        desktop, submit = network.add_desktop("a"), network.submit
        Owner(desktop, CORES)
        give_history(desktop.box, owner_between(2, 10))
        desktop.box.run("ownerfactor", "setup", "execute")
        network.manager.box.run("ownerfactor", "setup", "manager")
        network.start()
        times = {}
        for name, (chance, length) in CASES.items():
            desktop.box.run("ownerfactor", "setup", "execute", "--reuse-chance", chance)
            ready = f"OwnerFreeChance1h > 0.9 && Cpus == {CORES}"
            wait_for(lambda: submit.ads(ready) == [{ready: True}], "an idle desktop", 400)  # noqa: B023
            submit.submit(f"+ExpectedRuntime = {length}", count=JOBS, script=f"sleep {SECONDS}")
            wait_for(lambda: started(submit), "a start", 400)
            first = time.monotonic()
            wait_for(lambda: not submit.jobs(), "the jobs to end", 1200)
            times[name] = time.monotonic() - first
    print(f"{JOBS} jobs of {SECONDS} s on {CORES} cores, from the first start to the last end")
    for name, seconds in times.items():
        print(f"{name:18}  {seconds:4.0f} s  {seconds / next(iter(times.values())):5.1f} times")


def started(pool: Pool) -> bool:
    return any(job["state"] == "running" for job in pool.jobs().values())


if __name__ == "__main__":
    main()
