"""A real job's CPU is booked to HTCondor. This holds however busy the host is."""

import pytest

from tests.sandbox import wait_for

BURN = """import sys, time
while time.process_time() < float(sys.argv[1]):
    pass
"""
CHILDREN = "for n in $(seq 15); do nice python3 /home/alice/burn.py 0.2; done"
ORPHAN = """(setsid sh -c 'python3 /home/alice/burn.py 3; touch /home/alice/orphan' &)
until [ -e /home/alice/orphan ]; do sleep 0.5; done"""
TOTALS = """from pathlib import Path
from ownerfactor.desktop.history.reader import read_history
with read_history(Path("/var/lib/ownerfactor")) as history:
    print(history.totals(0, history.end).condor_load, history.end)"""


def condor_seconds(box):
    """Up to a sample that is taken after this call."""
    now = int(box.run("date", "+%s"))

    def totals():
        found = box.attempt("/opt/ownerfactor/bin/python", "-c", TOTALS).stdout.split()
        return found and int(found[1]) > now and found

    return float(wait_for(totals, "a later sample")[0])


def booked_for(pool, script):
    box = pool.box
    box.write("/home/alice/burn.py", BURN, user="alice")
    pool.start()
    box.run("install", "-d", "-o", "condor", "/var/lib/ownerfactor")
    box.spawn("ownerfactor", "sample", "--interval=1", user="condor")
    before = condor_seconds(box)
    pool.submit(script=f"{script}\ntouch /home/alice/done; exec sleep 999")
    wait_for(lambda: box.exists("/home/alice/done"), "the job's work")
    return condor_seconds(box) - before


def test_the_process_tree_counts_short_lived_and_niced_children(pool):
    assert 2.8 < booked_for(pool, CHILDREN) < 5


@pytest.mark.parametrize("base_cgroup", ["", "htcondor"])
def test_the_cgroup_counts_orphans_too(booted_pool, base_cgroup):
    booted_pool.configure(f"BASE_CGROUP = {base_cgroup}")
    assert 5.8 < booked_for(booted_pool, f"{CHILDREN}\n{ORPHAN}") < 8.5
