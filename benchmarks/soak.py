"""Does the installed service stay right and flat for hours, through all that happens to a desktop?

It runs at the real pace, with stock settings, on a real sway session beside real daemons. Each
quarter hour has a job, a visit by the owner, and one upset: a reconfig, a restart or a kill.

As root, from the top of the checkout: python -m benchmarks.soak [MINUTES]
"""

import csv
import sys
import time
from datetime import datetime
from itertools import cycle

from benchmarks.hour import install, resident_mib
from ownerfactor.base.levels import MINUTE, QUARTER
from tests.daemons.steps import samplers
from tests.sandbox import Network, Sandbox, desktops, wait_for

UPSETS = (
    "condor_reconfig; systemctl reload ownerfactor",
    "systemctl kill --signal=KILL ownerfactor",
    "kill -KILL $(pidof condor_startd)",
    "systemctl restart condor ownerfactor",
)
PRESENT_AFTER_INPUT = 5 * MINUTE
HEADINGS = ("sampler MiB", "helper MiB", "sampler fds", "helper fds", "processes", "log lines")


def gauges(box: Sandbox, helper: str) -> list[float]:
    pids = (*samplers(box), helper)
    return [
        *(resident_mib(box, pid) for pid in pids),
        *(len(box.run("ls", f"/proc/{pid}/fd").split()) for pid in pids),
        len(box.run("pgrep", "-f", "ownerfactor").split()),
        box.run("journalctl", "-q", "-u", "ownerfactor").count("\n"),
    ]


def compare(box: Sandbox, start: float, visits: list[tuple[float, float]]) -> None:
    """The history's seconds in each state, at the times of the visits and between them."""
    minutes = int(time.time() - start) // MINUTE
    text = box.run("ownerfactor", "export", f"--last={minutes}m", "--resolution=1m")
    states = ("owner", "free", "off", "unknown")
    seconds = {truth: dict.fromkeys(states, 0.0) for truth in ("in a visit", "between visits")}
    for row in csv.DictReader(text.splitlines()):
        middle = datetime.fromisoformat(row["start"].replace("Z", "+00:00")).timestamp() + 30
        here = any(first <= middle < last for first, last in visits)
        for state in states:
            share = float(row[state] or 0)
            seconds["in a visit" if here else "between visits"][state] += MINUTE * share
    for truth, recorded in seconds.items():
        print(f"{truth}:", ", ".join(f"{s:.0f} s {state}" for state, s in recorded.items()))


def main(minutes: int = 240) -> None:
    with Network() as network:
        box = network.add_desktop("a", booted=True, packages=desktops.PACKAGES["sway"]).box
        install(box)
        network.start()
        desktops.prepare(box, "sway")
        desktop = desktops.Desktop(box, "sway")
        (helper,) = wait_for(desktop.helpers, "the session helper")
        start, visits = time.time(), []
        print(f"{'after':48}", *HEADINGS, sep="  ")
        for quarter, upset in zip(range(minutes // 15), cycle(UPSETS), strict=False):
            network.submit.submit(script="sleep 300")
            came, typist = time.time(), desktop.start_typing()
            time.sleep(2 * MINUTE)
            box.run("kill", typist)
            visits.append((came, time.time() + PRESENT_AFTER_INPUT))
            time.sleep(start + quarter * QUARTER + 10 * MINUTE - time.time())
            box.shell(upset)
            time.sleep(start + (quarter + 1) * QUARTER - time.time())
            cells = zip(gauges(box, helper), HEADINGS, strict=True)
            print(f"{upset:48}", *(f"{value:{len(name)}.1f}" for value, name in cells), sep="  ")
        compare(box, start, visits)
        print(network.submit.box.run("condor_history", "-af", "NumJobStarts", "ExitCode"))
        print(box.attempt("ownerfactor", "doctor").stdout)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
