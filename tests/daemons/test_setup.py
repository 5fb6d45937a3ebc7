"""What setup does to a machine, and what it refuses to do."""

import json

import pytest

from tests.daemons.steps import STATE_DIR, samplers, wait_for_recording, wait_for_value
from tests.sandbox import wait_for
from tests.sandbox.pool import CONFIG_DIR

DROPIN = f"{CONFIG_DIR}/zz-ownerfactor.conf"
LATE_FILE = "/etc/condor/condor_config.local"
MIN_CHANCE = '>= real("0.5")'


def setup(box, *arguments, **options):
    return box.attempt("ownerfactor", "setup", *arguments, **options)


def knob(box, name):
    return box.attempt("condor_config_val", name).stdout.strip()


def refusal(box, *arguments, **options):
    done = setup(box, *arguments, **options)
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert not box.exists(DROPIN)
    return done.stderr


@pytest.mark.parametrize("role", ["execute", "manager"])
def test_print_shows_anyone_what_setup_writes_and_twice_is_as_once(box, role):
    printed = setup(box, role, "--print", user="alice").stdout
    assert box.run("find", CONFIG_DIR, "/var/lib", "-name", "*ownerfactor*") == ""
    for _ in range(2):
        box.shell(f"umask 077; ownerfactor setup {role}")
        assert box.shell(f"cat {CONFIG_DIR}/*ownerfactor*", user="alice") == printed
    assert setup(box, role, "--remove").returncode == 0
    assert box.run("find", CONFIG_DIR, "-name", "*ownerfactor*") == ""


def test_an_access_point_that_has_learned_nothing_yet_is_left_clean(box):
    box.run("ownerfactor", "setup", "submit")
    box.run("ownerfactor", "setup", "submit", "--remove")
    assert box.run("find", CONFIG_DIR, "/var/lib", "-name", "*ownerfactor*") == ""
    assert setup(box, "submit", "--remove").stdout == "unchanged\n"


def test_options_are_kept_until_they_are_turned_off(box):
    setup(box, "execute")
    usual = knob(box, "START"), knob(box, "PREEMPT")
    setup(box, "execute", "--day-cpus=4", "--evict-surplus", "--busy-file=/mnt/c$/a b")
    setup(box, "execute", "--min-chance=0.5")
    assert knob(box, "OWNERFACTOR_BUSY_FILE") == "/mnt/c$/a b"
    assert "OwnerLentCpus" in knob(box, "START") and MIN_CHANCE in knob(box, "START")
    off = ["--day-cpus=off", "--no-evict-surplus", "--busy-file=off", "--min-chance=off"]
    assert setup(box, "execute", *off).returncode == 0
    assert (knob(box, "START"), knob(box, "PREEMPT")) == usual


def test_a_knob_in_the_sites_own_file_switches_a_policy_with_no_new_setup(pool):
    setup(pool.box, "execute")
    pool.configure("OWNERFACTOR_DAY_CPUS = 3")
    pool.box.write(LATE_FILE, "OWNERFACTOR_DAY_HOURS = 9:15-17:00\n")
    assert "OwnerLentCpus" in knob(pool.box, "START")
    assert "9:15-17:00" in knob(pool.box, "OwnerDaytime")


def test_an_option_that_the_sites_knob_would_beat_is_refused(pool):
    pool.configure("OWNERFACTOR_DAY_CPUS = 3")
    assert "20-site.conf, line 1" in refusal(pool.box, "execute", "--day-cpus=4")


@pytest.mark.parametrize(
    ("late", "named"),
    [
        ("use POLICY:DESKTOP", "START is set anew"),
        ("STARTD_CRON_JOBLIST = mine", "STARTD_CRON_JOBLIST is set anew"),
        ("DAEMON_LIST = MASTER STARTD", "DAEMON_LIST is set anew"),
        ("OWNERFACTOR_YIELD_LOAD = 8", "OWNERFACTOR_YIELD_LOAD is set too late"),
    ],
)
def test_a_later_file_that_undoes_the_dropin_is_named(box, late, named):
    box.write(LATE_FILE, f"{late}\n")
    done = setup(box, "execute", "--day-cpus=1")
    assert done.returncode == 1 and named in done.stderr and LATE_FILE in done.stderr


@pytest.mark.parametrize("path", [f"{CONFIG_DIR}/00-a.conf", f"{CONFIG_DIR}/50-a.conf", LATE_FILE])
def test_the_sites_own_rank_is_kept_and_pointed_out(box, path):
    box.write(path, "NEGOTIATOR_POST_JOB_RANK = KFlops\n")
    for _ in range(2):
        done = setup(box, "manager")
        assert done.returncode == 0 and path in done.stderr and "OWNERFACTOR_RANK" in done.stderr
        assert knob(box, "NEGOTIATOR_POST_JOB_RANK") == "KFlops"
    assert "Memory" not in knob(box, "NEGOTIATOR_PRE_JOB_RANK")

    box.write(path, "NEGOTIATOR_POST_JOB_RANK = KFlops * ($(OWNERFACTOR_RANK))\n")
    assert setup(box, "manager").stderr == ""
    assert "OwnerFreeChance" in knob(box, "NEGOTIATOR_POST_JOB_RANK")


def test_a_history_that_root_imported_is_handed_to_condor_and_closed(box):
    box.write("/tmp/use.csv", "machine,start,end,state\nbox,1700000000,1700003600,free\n")
    box.run("ownerfactor", "import", "/tmp/use.csv")
    box.run("chmod", "755", STATE_DIR)
    assert setup(box, "execute").returncode == 0
    assert box.run("find", STATE_DIR, "!", "-user", "condor") == ""
    assert box.run("stat", "-c", "%a", STATE_DIR) == "700\n"


def test_only_a_machine_with_no_history_is_told_about_its_logs(box):
    hint = "ownerfactor import --from-system --dry-run"
    assert hint not in setup(box, "execute", "--check").stdout
    assert hint in setup(box, "execute").stdout
    assert not box.exists(f"{STATE_DIR}/history.v1.rrd")
    box.run("ownerfactor", "sample", "--interval=1", "--count=2")
    assert hint not in setup(box, "execute", "--interval=5").stdout


def test_a_directory_with_other_files_is_not_taken_over(box):
    assert "holds other files" in refusal(box, "execute", "--state-dir=/home/alice")
    assert box.run("stat", "-c", "%U", "/home/alice") == "alice\n"


def test_a_state_directory_that_condor_cannot_reach_is_refused(box):
    assert "cannot write" in refusal(box, "execute", "--state-dir=/root/history")


def test_an_installation_that_condor_cannot_run_is_refused(box):
    box.run("chmod", "700", "/opt/ownerfactor")
    assert "condor cannot run /opt/ownerfactor/bin/ownerfactor-cron" in refusal(box, "execute")


def test_setup_needs_root(box):
    assert "needs root" in refusal(box, "execute", user="alice")


def test_a_cap_on_cores_is_refused_for_slots_that_it_cannot_count(pool):
    pool.configure("NUM_SLOTS_TYPE_1 = 1\nNUM_SLOTS_TYPE_2 = 1")
    assert "slots of one type" in refusal(pool.box, "execute", "--day-cpus=1")


def test_an_odd_state_directory_reaches_the_sampler_and_both_crons(pool):
    pool.configure("OWNERFACTOR_CRON_PERIOD = 5")
    pool.box.run("ln", "-s", "/srv/a b,c;100% #1 é", STATE_DIR)
    pool.box.run(
        "ownerfactor", "setup", "execute", "--interval=1", "--state-dir=/srv/a b,c;100% #1 é"
    )
    pool.start()
    wait_for_recording(pool.box, "load_seen", seconds=1)
    wait_for_value(pool, "OwnerSampleTime > 0 && OwnerLoad >= 0")


def test_a_running_sampler_follows_a_new_state_directory_and_its_history_comes_along(pool):
    box = pool.box
    setup(box, "execute", "--interval=1", "--state-dir=/srv/old")
    pool.start()
    wait_for(lambda: box.exists("/srv/old/history.v1.rrd"), "a history")
    assert "Moved the history in /srv/old" in setup(box, "execute", "--state-dir=off").stdout
    assert not box.exists("/srv/old/history.v1.rrd")
    wait_for_recording(box, "memory_seen", seconds=1)


def as_json(box, *arguments):
    done = setup(box, *arguments, "--json")
    return done.returncode, json.loads(done.stdout)


def our_files(box):
    """With inodes and change times, which show a file that was written again."""
    places = "/etc", "/var/spool/ownerfactor/setup.sha256"
    return box.attempt("find", *places, "-type", "f,l", "-printf", r"%p %i %C@\n").stdout


def test_setup_changes_only_what_differs_and_check_changes_nothing(booted_pool):
    box = booted_pool.box

    def machine():
        reconfigs = box.attempt("grep", "-c", "Reconfiguring", "/var/log/condor/MasterLog").stdout
        return our_files(box), samplers(box), reconfigs

    def checked_then_done(*arguments):
        before = machine()
        status, would = as_json(box, *arguments, "--check")
        assert (status, machine()) == (3, before)
        status, did = as_json(box, *arguments)
        assert (status, did["changed"], did["changes"]) == (0, True, would["changes"])
        return did

    booted_pool.start()
    assert f"Would write {DROPIN}." in setup(box, "execute", "--check").stdout
    assert not box.exists(STATE_DIR)
    checked_then_done("manager")
    checked_then_done("execute", "--min-chance=0.5", "--day-cpus=1")
    wait_for(lambda: machine()[2] == "2\n", "both reconfigs")
    before = machine()
    for again in (["execute"], ["execute", "--day-cpus=1", "--check"], ["manager"]):
        done = setup(box, *again)
        assert (done.returncode, done.stdout) == (0, "unchanged\n")
    assert machine() == before

    assert MIN_CHANCE in knob(box, "START")
    did = checked_then_done("execute", "--exact", "--day-cpus=1")
    assert did["options"] == {"OWNERFACTOR_DAY_CPUS": "1"}
    assert MIN_CHANCE not in knob(box, "START")

    for drift in (
        "systemctl disable --now ownerfactor",
        "echo '__version__ += \".1\"' >>$(echo /opt/ownerfactor/lib/*/*/ownerfactor/__init__.py)",
        "rm /var/spool/ownerfactor/setup.sha256",  # as the package's upgrade does
        f"echo OWNERFACTOR_INTERVAL = 30 >{LATE_FILE}",
    ):
        box.shell(drift)
        earlier = samplers(box)
        assert "start the sampler anew" in as_json(box, "execute")[1]["changes"]
        assert samplers(box) not in ([], earlier)

    checked_then_done("execute", "--remove")
    assert as_json(box, "execute", "--remove")[1]["changed"] is False


def test_exact_leaves_the_sites_knobs_alone_and_json_tells_of_a_failure(pool):
    setup(pool.box, "execute", "--day-cpus=1")
    pool.configure("OWNERFACTOR_DAY_CPUS = 3")
    pool.box.write(LATE_FILE, "START = true\n")
    status, result = as_json(pool.box, "execute", "--exact")
    assert (status, result["changed"], result["options"]) == (1, True, {})
    assert "START is set anew" in result["error"]
    assert as_json(pool.box, "execute", "--check")[0] == 1
