"""True load, day and night and guest VM, with the configuration that setup writes."""

import pytest

from ownerfactor.base.levels import FREE, OWNER
from tests.daemons.steps import (
    CYCLES,
    EVERY_DAY,
    UNTIL_TOLD,
    give_history,
    hours_from_now,
    recorded,
    set_up,
    stays_running,
    stays_waiting,
    wait_for_value,
)
from tests.sandbox import Owner, Pool, Sandbox, stays, wait_for

BUSY_FILE = "/srv/host's share/busy"
DESKTOP = "use POLICY:DESKTOP\n"


def set_daytime(pool, day, *options):
    hours = hours_from_now(-3, 3) if day else hours_from_now(6, 9)
    set_up(pool, "--day-cpus=4", f"--days={EVERY_DAY}", f"--day-hours={hours}", *options)


def running(pool):
    return sorted(job for job, ad in pool.jobs().items() if ad["state"] == "running")


def wait_for_running(pool, count):
    wait_for(lambda: len(running(pool)) == count, f"{count} running jobs")
    return running(pool)


def start_host_script(box, says):
    box.write("/tmp/host-says", says)
    box.run("mkdir", "-p", BUSY_FILE.rpartition("/")[0])
    return box.spawn("sh", "-c", 'while :; do cat /tmp/host-says >"$0"; sleep 1; done', BUSY_FILE)


@pytest.mark.parametrize("site", ["", DESKTOP], ids=["alone", "desktop"])
def test_32_cores_tolerate_two_busy_ones_and_yield_at_sixteen(pool, site):
    owner = Owner(pool, cores=32)
    pool.configure(site)
    owner.use_cores(2)
    set_up(pool, "--start-load=3", "--yield-load=16")
    pool.start()
    wait_for_value(pool, "OwnerLoad > 1 && OwnerPresent =?= false")
    (first,) = pool.submit("request_cpus = 8")
    pool.wait_until(first, "running")

    owner.use_cores(8)
    wait_for_value(pool, "OwnerLoad > 6")
    (second,) = pool.submit()
    stays_waiting(pool, second)
    stays_running(pool, first, seconds=1)

    owner.use_cores(20)
    pool.wait_until(first, "suspended")
    owner.use_cores(2)
    pool.wait_until(first, "running")
    pool.wait_until(second, "running")


def test_news_in_a_slots_first_seconds_does_not_suspend_its_job(pool):
    owner = Owner(pool, cores=4)
    # The startd's first poll ends those seconds, so it is put off.
    pool.configure(DESKTOP + "UPDATE_INTERVAL = 300\nPOLLING_INTERVAL = 300")
    set_up(pool)
    pool.start()
    wait_for_value(pool, "OwnerPresent", False)
    (job,) = pool.submit()
    pool.wait_until(job, "running")
    owner.use_cores(1)
    wait_for_value(pool, "OwnerPresent", True)
    stays_running(pool, job)


def test_a_job_is_held_back_suspended_and_resumed_as_the_host_says(pool):
    box = pool.box
    Owner(pool, cores=2)
    pool.configure("UPDATE_INTERVAL = 300\nOWNERFACTOR_BUSY_MAX_AGE = 8")
    assert "No job will start until" in set_up(pool, f"--busy-file={BUSY_FILE}")
    pool.start()
    (job,) = pool.submit(script=UNTIL_TOLD)
    stays_waiting(pool, job)

    host_script = start_host_script(box, "True\r\n".encode("utf-16"))
    wait_for_value(pool, "OwnerHostBusy", True)
    stays_waiting(pool, job)

    for says, state in (("0,12\r\n", "running"), ("3,5\r\n", "suspended"), ("idle\n", "running")):
        box.write("/tmp/host-says", says)
        pool.wait_until(job, state)
    stays_running(pool, job, seconds=1)

    box.run("kill", host_script)
    pool.wait_until(job, "suspended")
    pool.configure("MaxSuspendTime = 1")
    pool.reconfig()
    pool.wait_until(job, "idle")


def test_six_cores_by_night_drain_to_four_by_day_with_no_eviction(pool):
    box = pool.box
    pool.configure("NUM_CPUS = 6")
    set_daytime(pool, False)
    pool.start()
    until_told = "until [ -e /home/alice/end-$1 ]; do sleep 1; done"
    jobs = pool.submit("arguments = $(Cluster).$(Process)", count=12, script=until_told)
    at_night = wait_for_running(pool, 6)

    set_daytime(pool, True)
    wait_for_value(pool, "OwnerLentCpus", 4)
    stays_running(pool, *at_night)

    # Jobs are waiting, so the schedd tries to use each claim again.
    box.run("touch", *(f"/home/alice/end-{job}" for job in at_night[:3]))
    wait_for(lambda: len(pool.jobs()) == len(jobs) - 3, "three jobs to end")
    wait_for_value(pool, "Cpus", 2)
    wait_for(
        lambda: [ad["Activity"] for ad in pool.direct_ads("Activity")].count("Busy") == 4,
        "four busy slots",
    )
    stays(lambda: busy_cores(pool) == 4, "four cores are in use", 7)
    stays_running(pool, *at_night[3:], seconds=1)

    set_daytime(pool, False)
    wait_for(lambda: busy_cores(pool) == 6, "six cores in use")


def busy_cores(pool):
    return sum(ad["Cpus"] for ad in pool.direct_ads("Cpus", "Activity") if ad["Activity"] == "Busy")


def test_by_day_jobs_of_several_cores_start_only_if_they_fit(pool):
    Owner(pool, cores=6)
    pool.configure(DESKTOP + "UPDATE_INTERVAL = 300\nSTARTD_RESOURCE_PREFIX = my_core")
    set_daytime(pool, True)
    pool.start()
    five, three, two, one = (pool.submit(f"request_cpus = {n}")[0] for n in (5, 3, 2, 1))
    assert wait_for_running(pool, 2) == [three, one]
    stays_waiting(pool, five)
    pool.remove(three)
    pool.wait_until(two, "running")


@pytest.mark.parametrize(
    "site",
    ["WANT_SUSPEND = true", "NUM_SLOTS = 2", DESKTOP + "use FEATURE:StaticSlots"],
    ids=["one partitionable slot", "two", "static slots"],
)
def test_at_daybreak_only_the_surplus_is_evicted(pool, site):
    Owner(pool, cores=6)
    pool.configure(site)
    set_daytime(pool, False, "--evict-surplus")
    pool.start()
    pool.submit(count=4)
    older = wait_for_running(pool, 4)
    stays_running(pool, *older, seconds=2)
    pool.submit(count=2)
    wait_for_running(pool, 6)

    set_daytime(pool, True)
    kept = wait_for_running(pool, 4)
    stays_running(pool, *kept, seconds=7)
    assert running(pool) == kept
    if "SLOTS" not in site.upper():
        assert kept == older


def submit_with_common_file(pool, **options):
    """From HTCondor 25.11, the file is kept in a data slot, which outlasts the jobs."""
    pool.box.write("/home/alice/common", "the same for every job", user="alice")
    return pool.submit('MY.CommonInputFiles = "common"', "should_transfer_files = YES", **options)


def data_slots(pool):
    return [ad["Activity"] for ad in pool.direct_ads("IsDataSlot", "Activity") if ad["IsDataSlot"]]


@pytest.fixture
def current_pool():
    with Sandbox(htcondor="current") as box:
        yield Pool(box)
        print(Pool(box).logs())


@pytest.mark.parametrize("site", ["", DESKTOP], ids=["alone", "desktop"])
def test_jobs_with_common_files_get_the_lent_cores_and_no_more(current_pool, site):
    pool = current_pool
    Owner(pool, cores=6)
    pool.configure(site)
    set_daytime(pool, True)
    pool.start()
    submit_with_common_file(pool, count=5, script="test -e common && exec sleep 3600")
    wait_for(lambda: busy_cores(pool) == 4, "four cores in use")
    stays(lambda: busy_cores(pool) == 4, "four cores are in use", CYCLES)
    assert data_slots(pool) == ["Busy"]


def test_a_data_slot_is_not_taken_for_the_youngest_job(current_pool):
    pool = current_pool
    Owner(pool, cores=6)
    set_daytime(pool, False, "--evict-surplus")
    pool.start()
    pool.submit(count=5)
    wait_for(lambda: busy_cores(pool) == 5, "five cores in use")
    submit_with_common_file(pool, script="true")
    wait_for(lambda: len(pool.jobs()) == 5, "the job with a common file to end")
    assert data_slots(pool) == ["Busy"]

    set_daytime(pool, True)
    stays_running(pool, *wait_for_running(pool, 4))
    assert data_slots(pool) == ["Busy"]


@pytest.mark.parametrize(("first_hour", "lent"), [(1, 4), (10, 6)])
def test_the_learned_policy_leaves_the_cores_that_the_owner_will_want(pool, first_hour, lent):
    def levels(_, hour):
        at_work = first_hour <= hour < first_hour + 8
        return (OWNER if at_work else FREE)._replace(load_seen=1, owner_load=2 * at_work, cores=6)

    Owner(pool, cores=6)
    give_history(pool.box, levels)
    set_up(pool, "--learned-cpus")
    pool.start()
    jobs = pool.submit(count=7)
    started = wait_for_running(pool, lent)
    stays_waiting(pool, next(job for job in jobs if job not in started))
    assert running(pool) == started


def test_all_the_policies_work_together_on_top_of_the_desktop_policy(pool):
    box = pool.box
    owner = Owner(pool, cores=6)
    pool.configure(DESKTOP + "OWNERFACTOR_INPUT_SECONDS = 60")
    give_history(box, lambda *_: FREE._replace(load_seen=1, owner_load=1, cores=6))
    start_host_script(box, "no")
    everything = ["--evict-surplus", "--learned-cpus", "--min-chance=0.5", "--yield-load=3"]
    set_daytime(pool, False, *everything, "--start-load=1.5", f"--busy-file={BUSY_FILE}")
    pool.start()
    pool.submit(count=6)
    wait_for_running(pool, 5)
    set_daytime(pool, True)
    jobs = wait_for_running(pool, 4)
    stays_running(pool, *jobs)
    assert recorded(box)["owner"] == 0

    for come, go in (
        (lambda: box.write("/tmp/host-says", "yes"), lambda: box.write("/tmp/host-says", "no")),
        (lambda: owner.use_cores(5), lambda: owner.use_cores(0)),
        (owner.touch_keyboard, owner.leave),
    ):
        come()
        wait_for(lambda: all(pool.state(job) == "suspended" for job in jobs), "suspension")
        go()
        wait_for(lambda: running(pool) == jobs, "the same jobs to resume")
    stays_running(pool, *jobs, seconds=1)


def test_a_job_that_the_site_forbids_does_not_slip_onto_a_reused_claim(pool):
    Owner(pool, cores=1)
    # The new slot has no idle time until the startd next polls.
    pool.configure("use POLICY:DESKTOP\nPOLLING_INTERVAL = 30\nUPDATE_INTERVAL = 300")
    pool.configure('START = ($(START)) && (TARGET.Project =!= "banned")')
    set_up(pool)
    pool.start()
    (banned,) = pool.submit('+Project = "banned"')
    pool.submit(script="touch /home/alice/allowed")
    wait_for(lambda: pool.box.exists("/home/alice/allowed"), "the allowed job to run")
    stays(lambda: pool.state(banned) == "idle", "the banned job waits", CYCLES)
