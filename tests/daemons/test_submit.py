"""`setup submit` on a real schedd. The histories of the desktops are synthetic."""

import json
import time
from functools import partial

from ownerfactor.model.job_length import round_up
from tests.daemons.steps import (
    HAS_STARTED,
    POOR_FOR_4_HOURS,
    SAFE_FOR_AN_HOUR,
    give_history,
    owner_between,
)
from tests.daemons.test_ranking import finding
from tests.model.test_stated import WRITTEN
from tests.sandbox import Owner, stays, wait_for

FOLDER = "/var/lib/ownerfactor-submit"
HOUR = 3600
SUBMIT = ("sh", "-c", "cd; condor_submit executable=/bin/true -queue 1")
SUBMITTED_10_MINUTES_AGO = """
JOB_TRANSFORM_NAMES = age
JOB_TRANSFORM_age = EVALSET QDate time() - 600
"""
BROKEN = """
JOB_TRANSFORM_ownerfactor @=end
  if nonsense
  endif
@end
"""


def set_up(box, *roles):
    for role in roles:
        box.run("ownerfactor", "setup", role)


def lengths(pool, *jobs):
    found = pool.jobs("OwnerLength")
    return [found[job]["OwnerLength"] for job in jobs]


def is_given(pool, length, *lines):
    (job,) = pool.submit("hold = true", *lines)
    given = lengths(pool, job)
    pool.box.run("condor_rm", job, user="alice")
    return given == [length]


def verdict(box, name):
    return finding(box, name)["verdict"]


def learner_pids(box):
    return box.attempt("pgrep", "--full", "learn[.]sh").stdout.split()


def as_if_it_ran(pool, program, seconds):
    """Three real jobs end. HTCondor adds a run's time to CommittedTime, so they seem longer."""
    jobs = pool.submit(f"executable = {program}", "hold = true", count=3)
    pool.box.run("condor_qedit", *jobs, f"CommittedTime={seconds}", user="alice")
    pool.box.run("condor_release", *jobs, user="alice")


def test_unchanged_jobs_find_their_machines_on_separate_hosts_with_stock_settings(
    each_htcondor, network
):
    manager, submit = network.manager, network.submit
    soon = network.add_desktop("a")
    give_history(soon.box, owner_between(3, 11))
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
    assert "trial submission went through" in submit.box.run("ownerfactor", "setup", "submit")
    wait_for(lambda: manager.ads(SAFE_FOR_AN_HOUR) == [{SAFE_FOR_AN_HOUR: True}] * 2, "forecasts")

    as_if_it_ran(submit, "/home/alice/quick", 10 * 60)
    as_if_it_ran(submit, "/home/alice/slow", 7 * HOUR)
    wait_for(lambda: not submit.jobs(), "the first jobs to end", 240)
    for name, length in (("quick", HOUR / 4), ("slow", 8 * HOUR)):
        program = f"executable = /home/alice/{name}"
        wait_for(partial(is_given, submit, length, program), "the learner", 150)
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
    assert verdict(submit.box, "submission") == verdict(submit.box, "job-lengths") == "ok"


def test_jobs_with_a_poor_chance_start_at_once_on_an_idle_pool(pool):
    """A new user's are taken for 4 hours, and the owner of the one machine is due in 3."""
    box = pool.box
    Owner(pool, cores=3)
    give_history(box, owner_between(3, 11))
    set_up(box, "execute", "manager", "submit")
    assert box.run("ownerfactor", "setup", "submit") == "unchanged\n"
    pool.start()
    wait_for(lambda: pool.value(POOR_FOR_4_HOURS), "the forecast")
    pool.wait_until(*pool.submit("+ExpectedRuntime = 86400"), "running")
    assert is_given(pool, 4 * HOUR)
    pool.submit(count=10, script="true")
    wait_for(lambda: len(pool.jobs()) == 1, "the new user's jobs to end")

    assert '"changed": true' in box.run("ownerfactor", "setup", "submit", "--remove", "--json")
    assert not box.exists(FOLDER)
    assert box.run("ownerfactor", "setup", "submit", "--remove") == "unchanged\n"
    wait_for(lambda: is_given(pool, None), "jobs to get no length")


def test_in_a_backlog_a_long_job_makes_way_and_then_takes_what_is_left(pool):
    box = pool.box
    Owner(pool, cores=1)
    pool.configure("UPDATE_INTERVAL = 300")
    give_history(box, owner_between(3, 11))
    pool.configure(SUBMITTED_10_MINUTES_AGO)
    set_up(box, "execute", "manager", "submit")
    pool.start()
    wait_for(lambda: pool.value(SAFE_FOR_AN_HOUR), "the forecast")
    (first,) = pool.submit()
    pool.wait_until(first, "running")
    (long,) = pool.submit("+ExpectedRuntime = 8 * 3600")
    (exempt,) = pool.submit("+ExpectedRuntime = 8 * 3600", "+OwnerGate = false", "request_cpus = 9")
    (short,) = pool.submit("+ExpectedRuntime = 900", script="sleep 5")
    pool.submit("+ExpectedRuntime = 900", "request_cpus = 9")  # It keeps the backlog up.
    box.run("ownerfactor", "learn")
    gates = pool.jobs("OwnerMinChance")
    assert [gates[job]["OwnerMinChance"] for job in (long, exempt, short)] == [0.8, 0, 0]

    pool.remove(first)
    wait_for(lambda: short not in pool.jobs(), "the short job to end")
    ended = time.monotonic()
    wait_for(lambda: pool.jobs(HAS_STARTED)[long][HAS_STARTED], "the gate to open", 330)
    assert time.monotonic() - ended > 3 * 60


def test_a_transform_that_fails_is_found_and_does_not_stay(pool, each_htcondor):
    box = pool.box
    pool.start()
    set_up(box, "submit")
    assert verdict(box, "submission") == "ok"
    assert box.attempt("condor_history", "-af", "Cmd").stdout == "" and not pool.jobs()
    pool.configure(BROKEN, name="zzz-broken.conf")
    box.run("condor_reconfig", "-daemon", "schedd")
    assert verdict(box, "submission") == "fail"

    box.run("ownerfactor", "setup", "submit", "--remove")
    done = box.attempt("ownerfactor", "setup", "submit")
    assert done.returncode == 1 and "was removed again" in done.stderr
    assert not box.exists("/etc/condor/config.d/zz-ownerfactor-submit.conf")
    wait_for(lambda: box.attempt(*SUBMIT, user="alice").returncode == 0, "submissions to work")


def test_the_learner_puts_no_half_edited_configuration_in_force(pool):
    box = pool.box
    set_up(box, "submit")
    pool.start()
    time.sleep(1)  # HTCondor counts whole seconds.
    pool.configure("MAX_JOBS_RUNNING = 77")
    as_if_it_ran(pool, "/bin/true", 7 * HOUR)
    wait_for(lambda: not pool.jobs(), "the jobs to end")
    box.run("ownerfactor", "learn")
    assert "28800" in box.read(f"{FOLDER}/lengths.map")
    assert box.run("condor_config_val", "-schedd", "MAX_JOBS_RUNNING") != "77\n"


def test_each_job_is_learned_once_even_if_the_history_is_rotated(pool, each_htcondor):
    box = pool.box
    pool.configure("MAX_HISTORY_LOG = 10000\nMAX_HISTORY_ROTATIONS = 9")
    pool.configure("OwnerFactorLearnScript = /dev/null", "zzz.conf")  # The passes are made below.
    set_up(box, "submit")
    pool.start()
    for hours, learned in ((2, [2, 2, 2]), (None, [2, 2, 2]), (5, [2, 2, 2, 5, 5, 5])):
        if hours:
            as_if_it_ran(pool, "/bin/true", hours * HOUR)
            wait_for(lambda: not pool.jobs(), "the jobs to end")
        box.run("ownerfactor", "learn")
        finished = json.loads(box.read(f"{FOLDER}/memory.v1.json"))["learner"]["finished"]
        assert [seconds // HOUR for seconds in finished["alice"]] == learned
    assert "history.2" in box.run("ls", "/var/spool/condor")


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


def test_each_new_job_gets_its_length_whatever_has_become_of_our_files(pool, each_htcondor):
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
    for written, seconds in WRITTEN.items():
        assert length(f"+ExpectedRuntime = {written}") * HOUR == round_up(seconds or 4 * HOUR), (
            written
        )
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

    for damage in (b"half a li", b"* alice \xff\0$(x)\n* /(/ 1\n@include x", b"* alice -5\n"):
        for name in ("lengths.map", "memory.v1.json", "last-pass.json"):
            box.write(f"{FOLDER}/{name}", damage, user="condor")
        box.run("condor_reconfig", "-daemon", "schedd")
        assert length() == 4
        time.sleep(1)  # The schedd tells a changed map by its time, in whole seconds.
    box.run("ownerfactor", "learn")
    assert box.read(f"{FOLDER}/lengths.map") == ""
    box.run("rm", "-r", FOLDER)
    box.run("condor_reconfig", "-daemon", "schedd")
    assert length() == 4
    assert (verdict(box, "submission"), verdict(box, "job-lengths")) == ("ok", "fail")
