"""From `setup execute` to the collector, with the sampler under condor_master."""

import time

import pytest

from tests.daemons.steps import (
    STATE_DIR,
    give_history,
    owner_between,
    pids,
    recorded,
    samplers,
    set_up,
    wait_for_recording,
    wait_for_value,
)
from tests.sandbox import Owner, stays, wait_for
from tests.sandbox.pool import CONFIG_DIR


def test_the_score_reaches_a_running_pool_with_every_default(pool):
    pool.configure("UPDATE_INTERVAL = 300")
    give_history(pool.box, owner_between(2, 8))
    pool.start()
    pool.box.run("ownerfactor", "setup", "execute")
    score = wait_for(lambda: pool.value("OwnerFactor"), "OwnerFactor")
    assert score == pytest.approx((0.75 * 28 + 0.5) / 29, abs=0.002)
    assert pool.value("OwnerUpdateInterval") == 300
    (sampler,) = wait_for(lambda: samplers(pool.box), "the sampler")
    assert pool.box.run("ps", "-o", "user=", "-p", sampler).strip() == "condor"
    wait_for(lambda: "sampling every 60 s" in pool.logs(), "the sampler's log")


def test_history_is_whole_after_restarts_and_matches_what_jobs_did(pool):
    box = pool.box
    Owner(pool, cores=4)
    pool.configure("OWNERFACTOR_CRON_PERIOD = 5\nMASTER_BACKOFF_CONSTANT = 2")
    give_history(box, owner_between(2, 8), days=10)
    imported = recorded(box)
    set_up(pool)
    pool.start()

    (job,) = pool.submit("request_cpus = 3")
    pool.wait_until(job, "running")
    wait_for_recording(box, "slot_busy")
    for column, command in (
        ("slot_suspended", "condor_suspend"),
        ("slot_busy", "condor_continue"),
    ):
        box.run(command, job)
        wait_for_recording(box, column)
        before = recorded(box)
        wait_for_recording(box, "slots_seen")
        after = recorded(box)
        share = (after[column] - before[column]) / (after["slots_seen"] - before["slots_seen"])
        assert share == pytest.approx(3 / 4, abs=0.01)
    pool.remove(job)
    wait_for(lambda: len(pool.direct_ads("Name")) == 1, "the dynamic slot to go")

    for upset in (
        pool.restart,
        lambda: box.run("kill", "-KILL", *pids(box, "^condor_startd")),
        lambda: box.run("kill", "-TERM", *samplers(box)),
        lambda: box.run("kill", "-KILL", *samplers(box)),
    ):
        before = recorded(box)
        upset()
        wait_for_recording(box, "slot_unclaimed", seconds=3)
        after = recorded(box)
        shrunk = {column for column in before if after[column] < before[column] - 0.01}
        assert shrunk <= {"unknown"}
    assert after["owner"] == pytest.approx(imported["owner"], abs=0.01)
    wait_for_value(pool, f"OwnerSampleTime >= {time.time():.0f}")
    assert pool.value("OwnerFactor30d") == pytest.approx(0.75, abs=0.002)


def test_a_change_of_presence_is_pushed_to_the_collector(pool):
    owner = Owner(pool, cores=8)
    pool.configure("UPDATE_INTERVAL = 3000")
    set_up(pool)
    pool.start()
    wait_for_value(pool, "OwnerPresent", False)
    second_push = time.monotonic() + 10  # at the latest: see live.sh
    owner.use_cores(3)
    wait_for_value(pool, "OwnerPresent", True)
    wait_for(lambda: pool.direct_ads("round(OwnerLoad)") == [{"round(OwnerLoad)": 3}], "the load")
    owner.use_cores(0)
    wait_for_value(pool, "OwnerPresent", False)

    # No news costs the collector nothing.
    time.sleep(max(0, second_push - time.monotonic()) + 3)
    updates = pool.value("UpdateSequenceNumber")
    stays(lambda: pool.value("UpdateSequenceNumber") == updates, "no further update", 4)


def test_live_values_expire_when_the_sampler_hangs(pool):
    Owner(pool, cores=2)
    set_up(pool)
    pool.start()
    wait_for_value(pool, "OwnerPresent", False)
    pool.box.run("kill", "-STOP", *samplers(pool.box))
    wait_for_value(pool, "OwnerPresent =?= undefined && OwnerLoad =?= undefined")
    pool.box.run("kill", "-CONT", *samplers(pool.box))
    wait_for_value(pool, "OwnerPresent", False)


def test_a_reconfig_during_a_cron_run_starts_no_second_copy(pool):
    """With RECONFIG_RERUN it does, and the startd then uses a whole core until it is restarted."""
    box = pool.box
    box.write("/opt/ownerfactor/bin/ownerfactor-cron", "#!/bin/sh\nexit 0\n", mode="755")
    set_up(pool)
    box.write("/opt/ownerfactor/bin/ownerfactor-cron", "#!/bin/sh\nexec sleep 999\n", mode="755")
    pool.start()
    first = wait_for(lambda: pids(box, "^sleep 999"), "the cron to run")
    pool.configure("Marker = true\nSTARTD_ATTRS = $(STARTD_ATTRS) Marker")
    pool.reconfig()
    wait_for_value(pool, "Marker")
    assert pids(box, "^sleep 999") == first


def test_remove_takes_away_the_sampler_and_the_attributes_but_not_the_history(pool):
    box = pool.box
    files = box.run("find", CONFIG_DIR, "-type", "f")
    pool.start()
    set_up(pool, "--day-cpus=1")
    wait_for_recording(box, "slots_seen")
    assert STATE_DIR in box.run("ownerfactor", "setup", "execute", "--remove")
    wait_for(lambda: not samplers(box), "the sampler to stop")
    gone = (f"{name} =?= undefined" for name in ("OwnerFactor", "OwnerLoad", "OwnerLentCpus"))
    wait_for_value(pool, " && ".join(gone))
    assert box.run("find", CONFIG_DIR, "-type", "f") == files
    assert recorded(box)["slots_seen"] >= 2
    box.run("ownerfactor", "setup", "execute", "--remove")
