"""Where a real negotiator sends real jobs."""

import json

from ownerfactor.base.levels import FREE, OWNER
from tests.daemons.steps import (
    POOR_FOR_4_HOURS,
    give_history,
    owner_between,
    set_up,
    stays_running,
    stays_waiting,
    wait_for_value,
)
from tests.sandbox import Owner, wait_for


def finding(box, name):
    checks = json.loads(box.attempt("ownerfactor", "doctor", "--json").stdout)["checks"]
    return next(check for check in checks if check["name"] == name)


def wait_until_empty(pool):
    whole = "Cpus == TotalSlotCpus && DynamicSlot =!= true"
    wait_for(lambda: all(ad[whole] for ad in pool.ads(whole)), "an empty pool")


def place(pool, *lines):
    """The startd that one job goes to, in a pool that is then empty again."""
    wait_until_empty(pool)
    (job,) = pool.submit(*lines)
    startd = pool.startd_of(job)
    wait_for(lambda: any(ad["DynamicSlot"] for ad in pool.ads("DynamicSlot")), "its slot's ad")
    pool.remove(job)
    return startd


def wait_for_ads(pool, condition, count):
    wait_for(
        lambda: [ad[condition] for ad in pool.ads(condition)].count(True) == count,
        f"{count} slots with {condition}",
    )


def test_jobs_go_to_the_seldom_used_machine_but_only_after_setup_manager(pool):
    box = pool.box
    pool.add_startds(
        often={"NUM_CPUS": 1}, sometimes={"NUM_CPUS": 2}, never={"NUM_CPUS": 4}, new={"NUM_CPUS": 3}
    )
    give_history(box, owner_between(0.4, 22), "/var/lib/ownerfactor-often")
    give_history(box, owner_between(1, 3.4), "/var/lib/ownerfactor-sometimes")
    give_history(box, owner_between(0, 0), "/var/lib/ownerfactor-never")
    box.run("ownerfactor", "setup", "execute")
    pool.start()
    wait_for_ads(pool, "OwnerFactor > 0", 4)
    assert place(pool) != "never"
    assert place(pool, "rank = OwnerFactor") != "never"

    box.run("ownerfactor", "setup", "manager")
    wait_for(
        lambda: "Owner" in box.run("condor_config_val", "-negotiator", "NEGOTIATOR_POST_JOB_RANK"),
        "the negotiator to reread its configuration",
    )
    assert place(pool) == "never"
    assert place(pool, "rank = OwnerFactor") == "never"
    assert place(pool, "rank = (TotalCpus == 2)") == "sometimes"

    wait_until_empty(pool)
    pool.restart()
    wait_for_ads(pool, "OwnerFactor > 0", 4)
    assert place(pool) == "never"
    assert place(pool, "rank = OwnerFactor") == "never"


def test_each_job_gets_the_machine_for_its_length_until_the_forecasts_expire(pool):
    box = pool.box
    pool.configure("OWNERFACTOR_CRON_PERIOD = 5\nUPDATE_INTERVAL = 3")
    pool.add_startds(office={"NUM_CPUS": 2}, lab={"NUM_CPUS": 2})
    # The office's owner always comes in two hours. The lab's drops in about now, on odd days.
    give_history(box, owner_between(2, 10), "/var/lib/ownerfactor-office")
    give_history(
        box,
        lambda day, hour: OWNER if day % 2 and 0.25 <= hour < 0.75 else FREE,
        "/var/lib/ownerfactor-lab",
    )
    box.run("ownerfactor", "setup", "execute")
    box.run("ownerfactor", "setup", "manager")
    pool.start()
    wait_for_ads(pool, "OwnerFreeChance >= 0", 2)
    assert place(pool, "+ExpectedRuntime = 3600") == "office"
    assert place(pool, "+ExpectedRuntime = 7 * 3600") == "lab"

    # A startd keeps a dead cron's last output, so only the expiry can change the outcome.
    box.write("/opt/ownerfactor/bin/ownerfactor-cron", "#!/bin/sh\nexit 1\n", mode="755")
    wait_for_ads(pool, "OwnerFreeChance =?= undefined && OwnerFactor > 0", 2)
    assert place(pool, "+ExpectedRuntime = 3600") == "lab"


def test_the_strict_gate_refuses_a_job_that_would_not_finish_and_evicts_none(pool):
    owner = Owner(pool, cores=4)
    pool.configure("use POLICY:DESKTOP\nOWNERFACTOR_LOAD_THRESHOLD = 0.1\nBackgroundLoad = 9")
    pool.configure("HighLoad = 10")
    give_history(pool.box, owner_between(2, 10))
    set_up(pool, "--min-chance=0.5")
    pool.start()
    (long,) = pool.submit("+ExpectedRuntime = 7 * 3600")
    (short,) = pool.submit("+ExpectedRuntime = 1800")
    pool.wait_until(short, "running")
    stays_waiting(pool, long)
    waiting = finding(pool.box, "waiting-jobs")
    assert waiting["verdict"] == "warn" and "refuse 1 job " in waiting["detail"]
    assert waiting["detail"].endswith(f"job {long}")

    owner.use_cores(1)
    wait_for_value(pool, "OwnerFreeChance1h == 0")
    (another,) = pool.submit("+ExpectedRuntime = 1800")
    stays_waiting(pool, another)
    stays_running(pool, short, seconds=1)


def test_short_jobs_leave_a_server_to_the_long_one(network):
    manager, submit = network.manager, network.submit
    desktop, server = network.add_desktop("a"), network.add_desktop("b")
    Owner(desktop, cores=4)
    give_history(desktop.box, owner_between(3, 11))
    server.configure("NUM_CPUS = 2")
    for host, role in ((desktop, "execute"), (server, "server"), (manager, "manager")):
        host.box.run("ownerfactor", "setup", role)
    network.start()
    wait_for_ads(manager, "OwnerFreeChance1h > 0.8 || OwnerFactor == 1", 2)
    short = submit.submit("+ExpectedRuntime = 900", count=2)
    assert {submit.startd_of(job) for job in short} == {"a.pool.test"}
    assert submit.startd_of(*submit.submit("+ExpectedRuntime = 12 * 3600")) == "b.pool.test"
    assert "FAIL" not in server.box.attempt("ownerfactor", "doctor").stdout


def test_where_chances_differ_little_jobs_are_packed_as_on_stock(pool):
    def desk(cores, chance, **more):
        chances = {"OwnerFreeChance": chance, "OwnerFreeChance8h": chance}
        return {"NUM_CPUS": cores, "STARTD_ATTRS": " ".join(chances), **chances, **more}

    pool.configure("MACHINE_RESOURCE_GPUs = $(STAND_IN_GPUS:0)")
    pool.add_startds(
        large=desk(8, 0.996), small=desk(2, 0.97), gpu=desk(1, 1.0, STAND_IN_GPUS="CUDA0")
    )
    pool.box.run("ownerfactor", "setup", "manager")
    pool.start()
    jobs = [pool.submit(line)[0] for line in ("", "request_cpus = 8", "request_gpus = 1")]
    assert [pool.startd_of(job) for job in jobs] == ["small", "large", "gpu"]


def test_a_restarted_startd_has_its_chances_in_the_pool_at_once(pool):
    Owner(pool, cores=2)
    pool.configure("UPDATE_INTERVAL = 300")
    give_history(pool.box, owner_between(3, 11))
    set_up(pool)
    pool.start()
    wait_for_value(pool, POOR_FOR_4_HOURS)
    born = pool.value("DaemonStartTime")
    pool.box.run("condor_restart", "-daemon", "startd")
    whole = f"DaemonStartTime > {born} && {POOR_FOR_4_HOURS} && OwnerFactor > 0.6"
    wait_for(lambda: pool.value(whole), "the new startd's whole ad", 60)


def test_jobs_start_again_when_keep_free_is_turned_off(pool):
    Owner(pool, cores=2)
    set_up(pool, "--owner=alice")
    pool.start()
    wait_for_value(pool, "OwnerKeepFree", False)
    pool.box.run("ownerfactor", "mine", "keep-free", "2h", user="alice")
    wait_for_value(pool, "OwnerKeepFree")
    (job,) = pool.submit()
    stays_waiting(pool, job)
    pool.box.run("ownerfactor", "mine", "keep-free", "off", user="alice")
    pool.wait_until(job, "running")
