"""`--keep-suspended` on a real startd. The site's limit is 10 s; histories are synthetic."""

import time

import pytest

from ownerfactor.base.levels import FREE, OWNER
from tests.daemons.steps import UNTIL_TOLD, give_history, samplers, set_up, wait_for_value
from tests.daemons.test_ranking import finding
from tests.sandbox import Owner, stays, wait_for

SITE = "use POLICY:DESKTOP\nMaxSuspendTime = 10\nBackgroundLoad = 99\nHighLoad = 100"
STATIC = "SLOT_TYPE_1_PARTITIONABLE = false\nSLOT_TYPE_1 = cpus=1\nNUM_SLOTS_TYPE_1 = 2"
PAST_THE_SITES_LIMIT = 16
# A desktop of 8 GiB, on which 2 are available less what the process `hog` has really taken.
SMALL_MACHINE = """
import time, psutil
real = [line for line in open("/proc/meminfo") if not line.startswith("Mem")]
while True:
    taken = sum(p.info["memory_info"].rss for p in psutil.process_iter(["cmdline", "memory_info"])
                if p.info["cmdline"] and p.info["cmdline"][-1] == "hog")
    free = (2**31 - taken) >> 10
    with open("/tmp/meminfo", "r+") as file:
        file.write(f"MemTotal: 8388608 kB\\nMemFree: {free:9} kB\\nMemAvailable: {free:9} kB\\n")
        file.writelines(real)
        file.truncate()
    time.sleep(0.3)
"""


def start(pool, *options, site=SITE):
    owner = Owner(pool, cores=2)
    pool.configure(site)
    set_up(pool, "--keep-suspended=1h", *options)
    pool.start()
    wait_for_value(pool, "OwnerMayStay", 3600)
    return owner


def job_that_has_run(pool, seconds, script=UNTIL_TOLD):
    (job,) = pool.submit(script=script)
    pool.wait_until(job, "running")
    time.sleep(seconds)
    return job


def sits_out_the_sites_limit(pool, job):
    pool.wait_until(job, "suspended")
    stays(lambda: pool.state(job) == "suspended", "it stays suspended", PAST_THE_SITES_LIMIT)


def leaves_early(pool, job):
    """It has run for 40 s, and so earned 80."""
    wait_for(lambda: pool.state(job) == "idle", "the job to be evicted", 40)


@pytest.mark.parametrize("slots", ["", STATIC], ids=["partitionable", "static"])
def test_an_old_job_outlasts_a_visit_and_a_young_one_does_not(pool, each_htcondor, slots):
    owner = start(pool, site=f"{SITE}\n{slots}")
    assert finding(pool.box, "keep-suspended")["verdict"] == "ok"
    old, young = job_that_has_run(pool, 25), job_that_has_run(pool, 0)
    owner.touch_keyboard()
    sits_out_the_sites_limit(pool, old)
    pool.wait_until(young, "idle")
    owner.leave()
    pool.wait_until(old, "running")
    pool.box.run("touch", "/home/alice/finish")
    wait_for(lambda: not pool.jobs(), "both to finish")
    starts = pool.box.run("condor_history", "-af:j", "NumJobStarts").splitlines()
    assert sorted(starts) == [f"{old} 1", f"{young} 2"]


def test_a_job_that_ignores_signals_goes_when_a_process_wants_the_memory(pool, each_htcondor):
    box = pool.box
    box.run("cp", "/proc/meminfo", "/tmp/meminfo")
    box.run("chmod", "644", "/tmp/meminfo")
    box.spawn("nice", "-n", "-19", "python3", "-c", SMALL_MACHINE)
    wait_for(lambda: "8388608" in box.read("/tmp/meminfo"), "the stand-in for /proc/meminfo")
    box.run("mount", "--bind", "/tmp/meminfo", "/proc/meminfo")
    owner = start(pool)
    job = job_that_has_run(pool, 40, script="trap '' TERM; exec sleep 3600")
    owner.touch_keyboard()
    sits_out_the_sites_limit(pool, job)
    hog = "import time; memory = b'x' * 600_000_000; time.sleep(600)"
    box.spawn("python3", "-c", hog, "hog", user="alice")
    leaves_early(pool, job)


def test_with_the_sampler_dead_the_sites_limit_is_back(pool, each_htcondor):
    owner = start(pool)
    job = job_that_has_run(pool, 40)
    owner.touch_keyboard()
    sits_out_the_sites_limit(pool, job)
    pool.box.run("kill", "-STOP", *samplers(pool.box))  # condor_master would replace a killed one.
    leaves_early(pool, job)


def test_keep_free_sends_a_job_away_in_its_stay(pool):
    owner = start(pool, "--owner=alice")
    job = job_that_has_run(pool, 40)
    owner.touch_keyboard()
    sits_out_the_sites_limit(pool, job)
    pool.box.run("ownerfactor", "mine", "keep-free", user="alice")
    leaves_early(pool, job)


def test_a_job_does_not_wait_for_a_visit_that_usually_lasts_for_hours(pool):
    give_history(pool.box, lambda _, hour: OWNER if 0.25 <= hour < 8 else FREE)
    owner = start(pool)
    wait_for_value(pool, "OwnerFinishChance > OwnerFreeChance")
    job = job_that_has_run(pool, 40)
    owner.touch_keyboard()
    pool.wait_until(job, "suspended")
    leaves_early(pool, job)


@pytest.mark.parametrize(
    ("site", "why"),
    [
        ("", "suspends no job"),
        (f'{SITE}\nPREEMPT = Activity == "Suspended" && $(ActivityTimer) > 60', "PREEMPT does not"),
        (f"{SITE}\nMaxSuspendTime = 2 * 3600", "already allows 2 hours"),
        (SITE, "sampler is not watching"),
    ],
    ids=["never", "own limit", "longer limit", "no sampler"],
)
def test_doctor_says_why_the_option_has_no_effect(pool, site, why):
    pool.configure(site)
    set_up(pool, "--keep-suspended=1h")
    found = finding(pool.box, "keep-suspended")
    assert found["verdict"] == "warn" and why in found["detail"]
