"""Following jobs in StartLog. The lines are those of real startds, unless a test alters them."""

import pytest

from ownerfactor.desktop.sources.slot_watch import slots_after
from ownerfactor.desktop.sources.startd import Slot

IDLE = Slot("Partitionable", "Unclaimed", "Idle", 4, name="slot1")
RUNNING = [IDLE._replace(cpus=1), Slot("Dynamic", "Claimed", "Busy", 3, name="slot1_1")]
START = """\
12/29/26 02:59:23 slot1_1: New dSlot allocated
12/29/26 02:59:23 slot1_1: \tCpus: 3.000000, Memory: 128, Swap: 0.00%, Disk: 0.02%, GPUs: 0
12/29/26 02:59:23 slot1: Request accepted.
12/29/26 02:59:23 slot1_1: Changing state: Owner -> Claimed
12/29/26 02:59:23 slot1_1: Changing activity: Idle -> Busy
"""
END = """\
12/29/26 03:04:24 Starter pid 1209 exited with status 0
12/29/26 03:04:24 slot1_1: Changing activity: Busy -> Idle
12/29/26 03:04:24 slot1_1: Changing state and activity: Claimed/Idle -> Preempting/Vacating
12/29/26 03:04:24 slot1_1: Changing state and activity: Preempting/Vacating -> Owner/Idle
12/29/26 03:04:24 slot1_1: Changing state: Owner -> Unclaimed
12/29/26 03:04:24 slot1_1: Changing state: Unclaimed -> Delete
12/29/26 03:04:24 slot1_1: Slot slot1_1 no longer needed, deleting
"""
END_IN_25_14 = """\
12/31/26 08:22:44 slot1_1: Changing activity: Busy -> Cleaning
12/31/26 08:22:44 slot1_1: Changing activity: Cleaning -> Idle
12/31/26 08:22:44 slot1_1: Changing state and activity: Claimed/Idle -> Preempting/Killing
12/31/26 08:22:44 slot1_1: Changing state and activity: Preempting/Killing -> Owner/Idle
12/31/26 08:22:44 slot1_1: Changing state: Owner -> Unclaimed
12/31/26 08:22:44 slot1_1: Slot slot1_1 no longer needed, deleting
"""
REMOVAL_IN_25_14 = """\
12/31/26 08:22:56 slot1_1: Changing activity: Busy -> Cleaning
12/31/26 08:22:56 slot1_1: Changing state and activity: Claimed/Cleaning -> Preempting/Vacating
12/31/26 08:22:56 slot1_1: Changing state and activity: Preempting/Vacating -> Owner/Idle
12/31/26 08:22:56 slot1_1: Changing state: Owner -> Unclaimed
12/31/26 08:22:56 slot1_1: Slot slot1_1 no longer needed, deleting
"""


@pytest.mark.parametrize("end", [END, END_IN_25_14, REMOVAL_IN_25_14], ids=range(3))
@pytest.mark.parametrize("prefix", ["slot1_1:", "slot1_1[12.0]:", "(pid:314) (D_ALWAYS) slot1_1:"])
def test_a_job_takes_cores_and_gives_them_back_wherever_a_sample_falls(prefix, end):
    assert slots_after([IDLE], START.replace("slot1_1:", prefix)) == RUNNING
    lines = (START + end).replace("slot1_1:", prefix).splitlines(keepends=True)
    for cut in range(len(lines)):
        between = slots_after([IDLE], "".join(lines[:cut]))
        assert sum(slot.cpus for slot in between) == 4
        assert slots_after(between, "".join(lines[cut:])) == [IDLE]


def test_a_claim_may_be_released_before_its_job_has_quite_ended():
    logged = END.replace("Changing activity: Busy -> Idle", "").replace(
        "Claimed/Idle", "Claimed/Busy"
    )
    assert slots_after(RUNNING, logged) == [IDLE]


def test_the_lines_that_our_crons_cause_change_nothing():
    logged = "STARTD_CRON job ownerfactor started. pid=1007\nOfflineUniverses = {}\n"
    assert slots_after(RUNNING, logged) == RUNNING


@pytest.mark.parametrize(
    "logged",
    [
        "slot1_1: Changing activity: Busy -> Suspended",
        "slot1_1: Changing activity: Busy -> Retiring",
        "slot1: Changing state: Unclaimed -> Owner",
        "Changing state: Unclaimed -> Owner",
        "slot1_2: Changing state: Owner -> Claimed",  # of an unknown size
        "slot1_2: \tCpus: 2.000000, Memory: 128",  # more than is left
        "slot2_1: \tCpus: 1.000000, Memory: 128",  # of a backfill slot
        "slot1_2: \tCpus: 1.00, Memory: 128\ndata1_3: Request accepted.",  # not slot1's cores
        "beginning reconfig_resources",
        START,  # which the last query had seen already
    ],
)
def test_anything_else_needs_a_query(logged):
    assert slots_after(RUNNING, logged) is None
