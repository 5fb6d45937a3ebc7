"""Jobs that would skip the negotiator, with stock claim settings and no `setup submit`."""

import pytest

from tests.daemons.steps import (
    CYCLES,
    HAS_STARTED,
    POOR_FOR_4_HOURS,
    SAFE_FOR_AN_HOUR,
    give_history,
    owner_between,
)
from tests.daemons.test_ranking import wait_for_ads
from tests.sandbox import Owner, stays, wait_for

SHORT, LONG = "+ExpectedRuntime = 1800", "+ExpectedRuntime = 8 * 3600"


def start(pool, cores=4, **knobs):
    """Both are safe for a short job, which takes `soon` by its own rank."""
    pool.add_startds(soon={"NUM_CPUS": cores, **knobs}, calm={"NUM_CPUS": cores, **knobs})
    give_history(pool.box, owner_between(3, 11), "/var/lib/ownerfactor-soon")
    give_history(pool.box, owner_between(14, 15), "/var/lib/ownerfactor-calm")
    for role in ("execute", "manager"):
        pool.box.run("ownerfactor", "setup", role)
    pool.box.write("/home/alice/job", "#!/bin/sh\nsleep $1\n", mode="755", user="alice")
    pool.start()
    wait_for_ads(pool, SAFE_FOR_AN_HOUR, 2)


def description(length, seconds, count=1):
    rank = 'regexp("soon", Name)' if length == SHORT else 0
    return (
        "executable = job\nrequest_memory = 32\nrequest_disk = 1024\n"
        f"{length}\nrank = {rank}\narguments = {seconds}\nqueue {count}\n"
    )


def submit(pool, *clusters):
    """They become idle together, so one cycle sees them all."""
    for text in clusters:
        pool.box.shell("cd; condor_submit", user="alice", input=f"hold = true\n{text}")
    pool.box.run("condor_release", "-all", user="alice")


def hosts_of_long_jobs(pool, count):
    def hosts():
        started = f"ExpectedRuntime > 3600 && {HAS_STARTED}"
        found = [j["RemoteHost"] for j in pool.jobs("RemoteHost", started).values() if j[started]]
        return len(found) == count and found

    return {host.split("@")[1] for host in wait_for(hosts, "the long jobs to start", 150)}


def test_long_jobs_stay_out_of_a_short_jobs_leftovers(pool):
    start(pool)
    submit(pool, description(SHORT, 600), description(LONG, 600, count=3))
    assert hosts_of_long_jobs(pool, 3) == {"calm"}
    assert pool.startd_of("1.0") == "soon"


@pytest.mark.parametrize(("length", "interval"), [("", 600), (LONG, 20)], ids=["1 cycle", "2"])
def test_like_jobs_fill_a_machine_and_reuse_its_claims_however_poor_their_chance(
    pool, length, interval
):
    """Stock negotiates once a minute, so each job that had to be matched would wait that long."""
    pool.configure(f"NEGOTIATOR_INTERVAL = {interval}")
    Owner(pool, cores=4)
    give_history(pool.box, owner_between(3, 11))
    pool.box.run("ownerfactor", "setup", "execute")
    pool.start()
    wait_for(lambda: pool.value(POOR_FOR_4_HOURS), "a poor chance for 4 hours")
    pool.submit(length, count=20, script="sleep 3")
    wait_for(lambda: not pool.jobs(), "the jobs to end", 150)
    assert pool.box.read("/var/log/condor/StartLog").count("Request accepted") == 4


def test_a_reused_claim_takes_no_job_that_the_site_refuses_for_its_length(pool):
    pool.configure("NUM_CPUS = 1\nSTART = (ExpectedRuntime ?: 0) != 1700")
    pool.box.run("ownerfactor", "setup", "execute")
    pool.start()
    pool.box.write("/home/alice/job", "#!/bin/sh\nsleep $1\n", mode="755", user="alice")
    refused = description("+ExpectedRuntime = 1700", 1)
    submit(pool, description(SHORT, 1), refused)
    wait_for(lambda: list(pool.jobs()) == ["2.0"], "the first job to end")
    stays(lambda: pool.jobs("NumJobStarts")["2.0"]["NumJobStarts"] == 0, "it waits", CYCLES)


def test_our_claim_limit_does_not_requeue_a_job_at_its_checkpoints(pool, each_htcondor):
    pool.configure("use POLICY:DESKTOP\nBackgroundLoad = 99\nHighLoad = 100")
    pool.box.run("ownerfactor", "setup", "execute")
    pool.configure("CLAIM_WORKLIFE = 2", name="zzz-hurry.conf")  # for our 1200
    pool.start()
    script = "sleep 3; echo x >>saved; test $(wc -l <saved) = 3 || exit 85"
    pool.submit("checkpoint_exit_code = 85", "should_transfer_files = yes", script=script)
    wait_for(lambda: not pool.jobs(), "the job to end")
    assert pool.box.run("condor_history", "-af", "NumShadowStarts", "ExitCode") == "1 0\n"


def test_a_dags_later_node_is_ranked(pool):
    start(pool)
    files = {
        "short": description(SHORT, 1),
        "long": description(LONG, 600),
        "dag": "JOB a short\nJOB b long\nPARENT a CHILD b\n",
    }
    for name, text in files.items():
        pool.box.write(f"/home/alice/{name}", text, user="alice")
    pool.box.shell("cd; condor_submit_dag dag", user="alice")
    assert hosts_of_long_jobs(pool, 1) == {"calm"}
    assert "@soon@" in pool.box.run("condor_history", "-af", "LastRemoteHost")


@pytest.mark.parametrize("slots", [{}, {"SLOT_TYPE_1_PARTITIONABLE": "false"}], ids=str)
def test_a_desktops_claim_serves_short_jobs_and_not_the_long_one_after_them(pool, slots):
    pool.configure("use POLICY:DESKTOP\nBackgroundLoad = 99\nHighLoad = 100\nMAX_JOBS_RUNNING = 1")
    start(pool, cores=1, **slots)
    assert pool.box.run("condor_config_val", "CLAIM_WORKLIFE") == "1200\n"
    submit(pool, description(SHORT, 1, count=3), description(LONG, 600))
    assert hosts_of_long_jobs(pool, 1) == {"calm"}
    assert pool.box.read("/var/log/condor/StartLog.soon").count("Request accepted") == 1
