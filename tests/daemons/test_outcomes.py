"""What `outcomes` says of real jobs, which an owner really evicts."""

import json
import time

import pytest

from ownerfactor.levels import FREE, OWNER
from tests.daemons.steps import give_history, set_up, stays_running, wait_for_value
from tests.sandbox import Owner, wait_for

LOG = "/home/alice/jobs.log"
HISTORY, EPOCHS = "/var/spool/condor/history", "/var/spool/condor/epoch_history"
STARTD_HISTORY, EVENT_LOG = "/var/log/condor/startd_history", "/var/log/condor/EventLog"
UNTIL_TOLD = "until test -e /home/alice/finish; do sleep 1; done"


def outcomes(box, *arguments):
    return json.loads(box.run("ownerfactor", "outcomes", "--json", *arguments, user="alice"))


def submit(pool, *lines, script=UNTIL_TOLD):
    return pool.submit(f"log = {LOG}", *lines, script=script)[0]


def wait_for_start(pool, job, number=1):
    event = f"\n001 ({int(float(job)):03}."
    wait_for(lambda: pool.box.read(LOG).count(event) == number, f"start {number} of job {job}")


def finish(pool, records):
    pool.box.run("touch", "/home/alice/finish")
    wait_for(lambda: not pool.jobs(), "every job to leave")
    wait_for(lambda: pool.box.read(STARTD_HISTORY).count("\n*** ") == records, "the last record")


@pytest.fixture
def owner(pool):
    """A desktop that is its own access point. Its owner came once on each day of the week."""
    owner = Owner(pool, cores=8)
    pool.configure(f"use POLICY:DESKTOP\nMaxSuspendTime = 2\nEVENT_LOG = {EVENT_LOG}")
    give_history(pool.box, lambda day, hour: OWNER if day % 4 == 0 and 2 <= hour < 4 else FREE)
    set_up(pool)
    pool.box.run("ownerfactor", "setup", "submit")
    pool.start()
    wait_for_value(pool, "OwnerFreeChance8h > 0")
    return owner


def test_every_record_tells_of_the_owners_evictions_and_the_forecast_is_judged(pool, owner):
    box, promised = pool.box, pool.value("OwnerFreeChance8h")
    submitted = time.time()
    jobs = _, abandoned = submit(pool), submit(pool, "+ExpectedRuntime = 28800")
    for job in jobs:
        wait_for_start(pool, job)
    running = time.time()
    stays_running(pool, *jobs)
    came = time.time()
    owner.touch_keyboard()
    for job in jobs:
        pool.wait_until(job, "idle")
    evicted = time.time()
    time.sleep(7)  # In an event log, a removal on the heels of an eviction reads as its cause.
    pool.remove(abandoned)
    split = int(time.time())
    owner.leave()
    wait_for_start(pool, jobs[0], 2)
    finish(pool, records=3)

    box.write("/tmp/long", box.run("condor_history", "-long"))
    for files in ([], [HISTORY], [EPOCHS], [STARTD_HISTORY], [LOG], [EVENT_LOG], ["/tmp/long"]):
        result = outcomes(box, *files)
        assert (result["attempts"], result["evictions"], result["stopped"]) == (3, 2, 0), files
        assert came - running < result["lost_hours"] * 3600 / 2 < evicted - submitted + 1, files

    result = outcomes(box, f"--split={split}")
    assert {file["path"] for file in result["files"]} == {
        HISTORY,
        EPOCHS,
        STARTD_HISTORY,
        EVENT_LOG,
    }
    assert [cause["cause"] for cause in result["causes"]] in (["owner"], ["probably_owner"])
    assert [machine["machine"] for machine in result["machines"]] == ["box"]
    change = result["split"]["evicted_share"]
    assert (change["before"], change["after"], change["verdict"]) == (1, 0, "too early to tell")
    found = result["forecasts"]
    assert (found["judged"], found["by_stated_length"]) == (3, 1)
    assert found["came_true"] == pytest.approx(1 / 3, abs=1e-5)
    # The other two attempts needed only seconds, for which the chance is 1.
    assert promised < 0.95 and 3 * found["chance"] - 2 == pytest.approx(promised, abs=0.02)


def test_what_users_and_their_jobs_do_is_no_eviction(pool, owner):
    transfer = "should_transfer_files = yes"
    held, removed = submit(pool), submit(pool)
    unstarted = submit(pool, transfer, "transfer_input_files = file:///nothing")
    submit(pool, "max_retries = 1", script="sleep 1; exit 1")
    submit(pool, script="sleep 1; kill -SEGV $$")
    submit(pool, "universe = local", script="true")
    submit(pool, "universe = scheduler", script="true")
    for job in (held, removed):
        wait_for_start(pool, job)
    pool.box.run("condor_hold", held)
    pool.wait_until(unstarted, "held")
    pool.remove(removed, unstarted)
    wait_for(lambda: f"\n012 ({int(float(held)):03}." in pool.box.read(LOG), "the hold")
    pool.box.run("condor_release", held)
    wait_for_start(pool, held, 2)
    finish(pool, records=7)

    for files in ([], [HISTORY], [EPOCHS], [STARTD_HISTORY], [LOG]):
        result = outcomes(pool.box, *files)
        assert (result["attempts"], result["evictions"], result["stopped"]) == (6, 0, 2), files
