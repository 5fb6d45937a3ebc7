"""The sampler asks the startd, and the startd runs the cron, only when there is a reason to."""

import time

import pytest

from tests.daemons.steps import (
    STATE_DIR,
    give_history,
    owner_between,
    pids,
    recorded,
    sampler_state,
    samplers,
    set_up,
    wait_for_recording,
    wait_for_value,
)
from tests.sandbox import Owner, wait_for

LOG = "/var/log/condor/StartLog"


def childrens_faults(box):
    """The page faults of the sampler's children grow with each program that it runs."""
    (sampler,) = wait_for(lambda: samplers(box), "the sampler")
    return box.read(f"/proc/{sampler}/stat").split()[10]


def starts_programs(box):
    """In four samples."""
    before = childrens_faults(box)
    wait_for_recording(box, "slots_seen", 4)
    return childrens_faults(box) != before


def agrees_quietly(pool, column, share):
    """With condor_status, which says `share` of the cores are in that state."""

    def recorded_share():
        before, is_quiet = recorded(pool.box), not starts_programs(pool.box)
        after = recorded(pool.box)
        seconds = after["slots_seen"] - before["slots_seen"]
        return is_quiet and (after[column] - before[column]) / seconds

    wait_for_recording(pool.box, column, 1)
    assert wait_for(recorded_share, "quiet samples") == pytest.approx(share, abs=0.01)
    word = column.removeprefix("slot_").title()
    slots = pool.direct_ads("State", "Activity", "Cpus")
    assert sum(slot["Cpus"] for slot in slots if word in slot.values()) == 4 * share


def start_idle_desktop(pool, knobs=""):
    """Returns its owner, who is away."""
    owner = Owner(pool, cores=4)
    pool.configure(f"use POLICY:DESKTOP\n{knobs}")
    set_up(pool)
    pool.start()
    agrees_quietly(pool, "slot_unclaimed", 1)
    return owner


def test_slot_states_stay_true_with_no_program_for_a_quiet_sample(pool):
    box = pool.box
    owner = start_idle_desktop(pool, "MAX_STARTD_LOG = 2000\nMASTER_BACKOFF_CONSTANT = 4")
    (job,) = pool.submit("request_cpus = 3")
    agrees_quietly(pool, "slot_busy", 3 / 4)
    owner.touch_keyboard()
    agrees_quietly(pool, "slot_suspended", 3 / 4)
    pool.remove(job)
    wait_for(lambda: len(pool.direct_ads("Name")) == 1, "the dynamic slot to go")
    agrees_quietly(pool, "slot_owner", 1)
    assert box.exists(f"{LOG}.old")

    owner.leave()
    box.run("kill", "-KILL", *pids(box, "^condor_startd"))
    wait_for(lambda: "startd" in sampler_state(box)["faults"], "slot state to be unknown")
    agrees_quietly(pool, "slot_unclaimed", 1)


def test_a_job_that_is_left_alone_needs_no_query(pool, each_htcondor):
    box = pool.box
    start_idle_desktop(pool)
    before = childrens_faults(box)
    pool.submit("request_cpus = 3", script="until [ -e /srv/done ]; do sleep 1; done")
    agrees_quietly(pool, "slot_busy", 3 / 4)
    box.write("/srv/done", "")
    wait_for(lambda: len(pool.direct_ads("Name")) == 1, "the dynamic slot to go")
    agrees_quietly(pool, "slot_unclaimed", 1)
    assert childrens_faults(box) == before


@pytest.mark.parametrize("site", ["STARTD_LOG = SYSLOG", "IS_OWNER = ClockMin < 0"])
def test_where_the_log_cannot_tell_the_startd_is_asked(pool, site):
    pool.configure(site)
    set_up(pool)
    pool.start()
    wait_for_recording(pool.box, "slot_unclaimed", 8)
    assert starts_programs(pool.box)


def test_the_cron_runs_only_after_news(pool):
    box, owner = pool.box, Owner(pool, cores=4)
    give_history(box, owner_between(2, 8), days=10)
    set_up(pool)
    # Only the 300 s between the startd's looks at OwnerCronDue are shortened.
    pool.configure("STARTD_CRON_ownerfactor_PERIOD = 2", name="zzz-test.conf")
    pool.start()

    def logs_nothing():
        lines = box.read(LOG)
        time.sleep(6)
        return box.read(LOG) == lines

    def settles(expression):
        now = int(time.time())
        wait_for_value(pool, f"{expression} && OwnerSampleTime > max({{{now}, OwnerCronTime + 6}})")
        wait_for(logs_nothing, "three periods with no run")

    settles("OwnerFreeChance1h > 0.5")
    last_run = pool.direct_ads("OwnerCronTime")
    owner.touch_keyboard()
    settles("OwnerFreeChance1h == 0")
    owner.leave()
    settles("OwnerFreeChance1h > 0.5")
    assert pool.direct_ads("OwnerCronTime") == last_run
    owner.touch_keyboard()
    owner.use_cores(3)
    wait_for_value(pool, "OwnerSpareCpus < 4")
    owner.use_cores(0)
    owner.leave()
    settles("OwnerFreeChance1h > 0")

    box.write(
        "/tmp/a.csv",
        f"machine,start,end,state\nbox,{time.time() - 2e6:.0f},{time.time() - 1e6:.0f},owner\n",
    )
    box.run("ownerfactor", "import", "/tmp/a.csv")
    wait_for_value(pool, "OwnerFactor30d < 0.5")


def test_a_broken_file_of_htcondors_costs_slot_state_at_most(booted_pool):
    pool, box = booted_pool, booted_pool.box
    pool.configure("UPDATE_INTERVAL = 15 * 60")
    set_up(pool)
    wait_for_recording(box, "memory_seen")
    lasts = box.shell(f"grep -om1 'time() < [0-9]*' {STATE_DIR}/live.ad").split()[-1]
    assert int(lasts) - time.time() > 15 * 60
    pool.configure("if this is no HTCondor configuration", name="30-other.conf")
    assert box.attempt("condor_config_val", "LOG").returncode
    box.run("systemctl", "restart", "ownerfactor")
    wait_for_recording(box, "memory_seen", 4)
    assert sampler_state(box)["interval"] == 1
