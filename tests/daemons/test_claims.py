"""Jobs that would skip the negotiator, with stock claim settings and no `setup submit`."""

import pytest

from tests.daemons.steps import give_history, owner_between
from tests.daemons.test_ranking import wait_for_ads
from tests.sandbox import wait_for

SHORT, LONG = "+ExpectedRuntime = 1800", "+ExpectedRuntime = 8 * 3600"


def start(pool, cores=4, **knobs):
    """Both are safe for a short job, which takes `soon` by its own rank."""
    pool.add_startds(soon={"NUM_CPUS": cores, **knobs}, calm={"NUM_CPUS": cores, **knobs})
    give_history(pool.box, owner_between(2, 10), "/var/lib/ownerfactor-soon")
    give_history(pool.box, owner_between(14, 15), "/var/lib/ownerfactor-calm")
    for role in ("execute", "manager"):
        pool.box.run("ownerfactor", "setup", role)
    pool.box.write("/home/alice/job", "#!/bin/sh\nsleep $1\n", mode="755", user="alice")
    pool.start()
    wait_for_ads(pool, "OwnerFreeChance1h > 0.9", 2)


def description(length, seconds):
    rank = 'regexp("soon", Name)' if length == SHORT else 0
    return (
        "executable = job\nrequest_memory = 32\nrequest_disk = 1024\n"
        f"{length}\nrank = {rank}\narguments = {seconds}\n"
    )


def submit(pool, *paragraphs):
    pool.box.shell("cd; condor_submit", user="alice", input="".join(paragraphs))


def hosts_of_long_jobs(pool, count):
    def hosts():
        jobs = pool.jobs("RemoteHost", "ExpectedRuntime > 3600").values()
        found = [j["RemoteHost"] for j in jobs if j["ExpectedRuntime > 3600"] and j["RemoteHost"]]
        return len(found) == count and found

    return {host.split("@")[1] for host in wait_for(hosts, "the long jobs to start", 150)}


def test_long_jobs_stay_out_of_a_short_jobs_leftovers(pool):
    start(pool)
    submit(pool, description(SHORT, 600), "queue\n", description(LONG, 600), "queue 3\n")
    assert hosts_of_long_jobs(pool, 3) == {"calm"}
    assert pool.startd_of("1.0") == "soon"


def test_a_dags_later_node_is_ranked(pool):
    start(pool)
    files = {
        "short": description(SHORT, 1) + "queue\n",
        "long": description(LONG, 600) + "queue\n",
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
    submit(pool, description(SHORT, 1), "queue 3\n", description(LONG, 600), "queue\n")
    assert hosts_of_long_jobs(pool, 1) == {"calm"}
    assert pool.box.read("/var/log/condor/StartLog.soon").count("Request accepted") == 1
