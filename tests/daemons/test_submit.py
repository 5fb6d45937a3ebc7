"""`setup submit` on a real schedd. The histories of the desktops are synthetic."""

import json

from tests.daemons.steps import CYCLES, give_history, owner_between
from tests.sandbox import Owner, stays, wait_for

FOLDER = "/var/lib/ownerfactor-submit"
HOUR = 3600


def set_up(box, *roles):
    for role in roles:
        box.run("ownerfactor", "setup", role)


def lengths(pool, *jobs):
    found = pool.jobs("OwnerLength")
    return [found[job]["OwnerLength"] for job in jobs]


def learner_pids(box):
    return box.attempt("pgrep", "--full", "learn[.]sh").stdout.split()


def as_if_it_ran(pool, program, seconds):
    """Three real jobs end. HTCondor adds a run's time to CommittedTime, so they seem longer."""
    jobs = pool.submit(f"executable = {program}", "hold = true", count=3)
    pool.box.run("condor_qedit", *jobs, f"CommittedTime={seconds}", user="alice")
    pool.box.run("condor_release", *jobs, user="alice")


def test_unchanged_jobs_find_their_machines_on_separate_hosts_with_stock_settings(network):
    manager, submit = network.manager, network.submit
    soon = network.add_desktop("a")
    give_history(soon.box, owner_between(2, 10))
    calm = network.add_desktop("b")
    give_history(calm.box, owner_between(14, 15))
    for host in (soon, calm):
        Owner(host, cores=4)
    for host, role in ((soon, "execute"), (calm, "execute"), (manager, "manager")):
        set_up(host.box, role)
    for name in ("quick", "slow"):
        script = "#!/bin/sh\ntest -z $1 || sleep $1\n"
        submit.box.write(f"/home/alice/{name}", script, mode="755", user="alice")
    network.start()
    set_up(submit.box, "submit")
    known = "OwnerFreeChance1h > 0.9"
    wait_for(lambda: manager.ads(known) == [{known: True}] * 2, "both forecasts")

    as_if_it_ran(submit, "/home/alice/quick", 10 * 60)
    as_if_it_ran(submit, "/home/alice/slow", 7 * HOUR)
    wait_for(lambda: not submit.jobs(), "the first jobs to end", 240)
    wait_for(
        lambda: "slow = 28800" in submit.box.attempt("cat", f"{FOLDER}/user-alice.rules").stdout,
        "the learner",
    )
    whole = "Cpus == TotalSlotCpus && DynamicSlot =!= true"
    wait_for(lambda: manager.ads(whole) == [{whole: True}] * 2, "an empty pool")
    (short,) = submit.submit("executable = /home/alice/quick", "arguments = 600")
    assert submit.startd_of(short) == "a.pool.test"
    (long,) = submit.submit("executable = /home/alice/slow", "arguments = 600")
    assert lengths(submit, short, long) == [HOUR / 4, 8 * HOUR]
    assert submit.startd_of(long) == "b.pool.test"

    # An edit must get through the pool's security.
    (held,) = submit.submit("hold = true")
    submit.box.run("condor_qedit", held, "ExpectedRuntime=7000", user="alice")
    wait_for(lambda: lengths(submit, held) == [2 * HOUR], "the learner to revise it", 150)
    submit.box.run("ownerfactor", "setup", "submit", "--remove")
    assert submit.jobs("OwnerGate")[held]["OwnerGate"] is False


def test_the_gate_holds_a_long_job_says_why_and_goes_with_setup(pool):
    box = pool.box
    Owner(pool, cores=8)
    give_history(box, owner_between(2, 10))
    set_up(box, "execute", "submit")
    assert box.run("ownerfactor", "setup", "submit") == "unchanged\n"
    pool.start()
    wait_for(lambda: pool.value("OwnerFreeChance1h > 0.9"), "the forecast")
    (long,) = pool.submit('+ExpectedRuntime = "25000"')
    for line in ("+OwnerGate = false", "+ExpectedRuntime = 900", "+CheckpointInterval = 1800"):
        (job,) = pool.submit("+ExpectedRuntime = 25000", line)
        pool.wait_until(job, "running")
    stays(lambda: pool.state(long) == "idle", "the long job waits", CYCLES)
    analysis = box.run("condor_q", "-better-analyze", long, user="alice")
    assert "OwnerLength = 28800" in analysis
    assert "OwnerMinChance = 0.7" in analysis

    assert '"changed": true' in box.run("ownerfactor", "setup", "submit", "--remove", "--json")
    pool.wait_until(long, "running")
    assert not box.exists(FOLDER)
    assert box.run("ownerfactor", "setup", "submit", "--remove") == "unchanged\n"
    assert lengths(pool, *pool.submit()) == [None]


def test_a_pool_that_is_set_up_while_it_runs_starts_jobs_at_once(pool):
    pool.start()
    set_up(pool.box, "execute", "manager", "submit")
    wait_for(lambda: pool.value("OwnerFactorStatus") == "learning", "the first ad")
    (job,) = pool.submit("+ExpectedRuntime = 86400")
    wait_for(lambda: pool.state(job) == "running", "the job to start", 150)

    learners = learner_pids(pool.box)
    pool.reconfig()
    stays(lambda: learner_pids(pool.box) == learners != [], "the learner outlasts a reconfig", 3)
    pool.box.run("ownerfactor", "setup", "submit", "--remove")
    wait_for(lambda: not learner_pids(pool.box), "the learner to end")


def test_each_new_job_gets_its_length_whatever_has_become_of_our_files(pool):
    box = pool.box
    pool.configure("START = false")
    set_up(box, "submit")
    pool.start()

    def length(*lines):
        return lengths(pool, *pool.submit(*lines))[0] / HOUR

    assert length() == 4
    assert length("+ExpectedRuntime = 1801") == length('+expectedruntime = "3600"') == 1
    assert length('+ExpectedRuntime = "soon"') == length("+ExpectedRuntime = -1") == 4
    assert length("+ExpectedRuntime = 1e99") == 96
    assert length("allowed_job_duration = 7200") == length("+MaxRuntime = 7200") == 2
    assert length("allowed_execute_duration = 86400") == 4
    assert length("checkpoint_exit_code = 85", "should_transfer_files = yes") == 1
    assert length("arguments = $(DOLLAR)(x) é", 'requirements = Name != "$(DOLLAR)(x)"') == 4
    (job,) = pool.submit('requirements = Name != "$(DOLLAR)(x)"')
    assert '"$(x)"' in box.run("condor_q", "-allusers", "-long", job)
    assert lengths(pool, *pool.submit("universe = local")) == [None]

    many = "ExpectedRuntime = 3700 + $(Process)"
    jobs = pool.submit(f"+{many}", count=200)
    pool.submit("max_materialize = 2", count=3)
    wait_for(lambda: pool.jobs("AutoClusterId")[jobs[-1]]["AutoClusterId"], "a negotiation")
    clusters = pool.jobs("AutoClusterId")
    assert len({clusters[job]["AutoClusterId"] for job in jobs}) == 1
    texts = box.run("condor_q", "-allusers", "-af:r", "Requirements").splitlines()
    assert max(text.count("OwnerMinChance") for text in texts) == 1

    for name in ("user-alice.rules", "bars.rules", "memory.v1.json", "last-pass.json"):
        box.write(f"{FOLDER}/{name}", "half a li", user="condor")
    box.run("ownerfactor", "learn")
    assert length() == 4
    box.run("rm", "-r", FOLDER)
    assert length() == 4
    checks = json.loads(box.attempt("ownerfactor", "doctor", "--json").stdout)["checks"]
    assert next(c for c in checks if c["name"] == "job-lengths")["verdict"] == "fail"
