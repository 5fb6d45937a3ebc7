"""What `outcomes` says of real jobs, which an owner really evicts."""

import json
import re
import time

import pytest

from ownerfactor.admin.dropins import shipped
from ownerfactor.base.levels import FREE, OWNER
from tests.daemons.steps import UNTIL_TOLD, give_history, set_up, stays_running, wait_for_value
from tests.sandbox import Owner, wait_for
from tests.sandbox.layers import CHECKOUT

LOG = "/home/alice/jobs.log"
HISTORY, EPOCHS = "/var/spool/condor/history", "/var/spool/condor/epoch_history"
STARTD_HISTORY, EVENT_LOG = "/var/log/condor/startd_history", "/var/log/condor/EventLog"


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
    wait_for(lambda: pool.box.exists(STARTD_HISTORY), "the first record")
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
    jobs = _, abandoned = [submit(pool, "+ExpectedRuntime = 28800") for _ in range(2)]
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

    for form in ("long", "json", "xml"):
        box.write(f"/tmp/{form}", box.run("condor_history", f"-{form}"))
    names = HISTORY, EPOCHS, STARTD_HISTORY, LOG, EVENT_LOG, "/tmp/long", "/tmp/json", "/tmp/xml"
    for files in ([], *([name] for name in names)):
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
    assert (change["before"], change["after"], change["verdict"]) == (1, 0, "cannot tell")
    found = result["forecasts"]
    assert found["judged"] == 3
    assert found["came_true"] == pytest.approx(1 / 3, abs=1e-5)
    assert promised < 0.95 and found["chance"] == pytest.approx(promised, abs=0.11)
    assert "OwnerRisk" not in "".join(map(box.read, (HISTORY, EPOCHS, STARTD_HISTORY)))


def test_a_job_that_sits_out_a_visit_is_counted(pool, owner):
    pool.configure("MaxSuspendTime = 600")
    pool.reconfig()
    job = submit(pool, "log_xml = true")
    pool.wait_until(job, "running")
    stays_running(pool, job)
    came = time.time()
    owner.touch_keyboard()
    pool.wait_until(job, "suspended")
    time.sleep(3)
    owner.leave()
    pool.wait_until(job, "running")
    left = time.time()
    finish(pool, records=1)
    for files in ([], [HISTORY], [EPOCHS], [LOG], [EVENT_LOG]):
        result = outcomes(pool.box, *files)
        visits = result["visits"]
        assert (result["attempts"], visits["survived"], visits["saved_hours_at_most"]) == (1, 1, 0)
        assert 2.9 < visits["held_hours"] * 3600 < left - came + 1, files


def test_each_attempt_keeps_the_chance_for_its_own_job_and_no_job_is_held_for_it(pool):
    """The chances here are set by hand, with no ownerfactor on the machines."""
    advertises = {"NUM_CPUS": 4, "STARTD_ATTRS": "OwnerFreeChance"}
    pool.add_startds(
        plain={"NUM_CPUS": 4},
        ours=advertises | {"OwnerFreeChance": "1 - TARGET.Hours / 10.0"},
        broken=advertises | {"OwnerFreeChance": '1 / "x"'},
    )
    pool.configure(shipped("submit/outcomes.conf").read_text())
    pool.start()

    def on(name, *lines, **options):
        return pool.submit(f'requirements = regexp("@{name}@", Name)', *lines, **options)

    expected = dict.fromkeys(on("plain") + on("broken"), -1)
    expected |= dict.fromkeys(on("ours", "+Hours = 2"), 0.8)
    expected |= dict.fromkeys(on("ours", "+Hours = 5", "max_materialize = 2", count=2), 0.5)
    for universe in ("local", "scheduler"):
        expected |= dict.fromkeys(pool.submit(f"universe = {universe}"))
    chance = "real(MATCH_EXP_OwnerMatchChance)"

    def saved():
        return {
            job: ad[chance] for job, ad in pool.jobs(chance).items() if ad["state"] == "running"
        }

    wait_for(lambda: saved() == expected, "every job to run, with its chance")
    assert "OwnerMatchChance" not in pool.box.run("condor_q", "-autocluster", "-long")

    # A schedd that comes back has no machine's ad, and fills the $$() in again as it reconnects.
    pool.box.run("condor_restart", "-fast", "-daemon", "schedd")
    shadows = "/var/log/condor/ShadowLog"
    wait_for(lambda: pool.box.read(shadows).count("Reconnect SUCCESS") == 5, "the reconnections")
    pool.box.run("condor_rm", "-all")
    wait_for(lambda: not pool.jobs(), "the queue to empty")
    kept = re.findall(r'(?m)^OwnerMatchChance = "(.*)"', pool.box.read(EPOCHS))
    assert sorted(map(float, kept)) == [-1, -1, 0.5, 0.5, 0.8]


def test_the_manuals_recipe_erases_the_curves_that_0_2_0_saved(pool):
    box, manual = pool.box, (CHECKOUT / "docs/outcomes.md").read_text()
    clear_queue, blank_files = re.findall(r"(?s)```sh\n(.*?)```", manual)
    pool.configure(shipped("submit/outcomes.conf").read_text())
    pool.configure("NUM_CPUS = 4\nOwnerRisk = {0, 777001}\nSTARTD_ATTRS = OwnerRisk")
    pool.configure("SYSTEM_JOB_MACHINE_ATTRS = OwnerRisk", "old.conf")
    pool.start()
    submit(pool, script="true")
    held, running = submit(pool), submit(pool)
    for job in (held, running):
        wait_for_start(pool, job)
    box.run("condor_hold", held)
    box.run("rm", "/etc/condor/config.d/old.conf")
    pool.reconfig()

    def with_curves():
        script = (
            "condor_q -all -long > /var/spool/queue; grep -rl 777001 /var/spool /var/log/condor"
        )
        return set(box.attempt("sh", "-c", script).stdout.split())

    box.shell(clear_queue)
    box.run("touch", "/home/alice/finish")
    wait_for(lambda: list(pool.jobs()) == [held], "the running job to end")
    wait_for(lambda: box.read(STARTD_HISTORY).count("\n*** ") == 3, "its record")
    assert with_curves() >= {HISTORY, EPOCHS, STARTD_HISTORY}
    box.shell(blank_files)
    assert with_curves() == set()

    box.run("condor_restart", "-daemon", "schedd")
    wait_for(lambda: box.read("/var/log/condor/SchedLog").count("STARTING UP") == 2, "a new schedd")
    wait_for(lambda: box.attempt("condor_release", held).returncode == 0, "the release")
    finish(pool, records=4)
    assert with_curves() == set()
    assert len(box.run("condor_history", "-af", "ClusterId").split()) == 3
    assert outcomes(box)["attempts"] == 4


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
