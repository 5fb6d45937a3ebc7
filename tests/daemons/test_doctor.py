"""`ownerfactor doctor` on real daemons. tests/cli/test_doctor.py has the checks of files."""

import json
import time
from contextlib import contextmanager

import pytest

from tests.sandbox import Pool, Sandbox, wait_for

CONFIG = "/etc/condor/config.d"
STATE_DIR = "/var/lib/ownerfactor"
CRON = "/opt/ownerfactor/bin/ownerfactor-cron"


class Report:
    def __init__(self, box, **options):
        done = box.attempt("ownerfactor", "doctor", "--json", **options)
        assert not done.stderr
        self.status = done.returncode
        self._checks = {check["name"]: check for check in json.loads(done.stdout)["checks"]}
        print([self._checks[name] for name in self.named("warn", "fail", "unknown")])

    def named(self, *verdicts):
        return {name for name, check in self._checks.items() if check["verdict"] in verdicts}

    def says(self, name, verdict, words=""):
        check = self._checks[name]
        return check["verdict"] == verdict and words in f"{check['detail']} {check['fix']}"


def report_that(holds, box, what, **options):
    return wait_for(lambda: holds(report := Report(box, **options)) and report, what)


def wait_until_it_says(box, *finding, **options):
    return report_that(lambda report: report.says(*finding), box, finding, **options)


def set_up(pool):
    pool.configure("OWNERFACTOR_CRON_PERIOD = 5")
    pool.box.shell("ownerfactor setup execute --interval 1; ownerfactor setup manager")


@pytest.fixture(scope="module")
def running():
    """A pool that is set up, with no systemd. Tests leave it as they found it."""
    with Sandbox() as box:
        pool = Pool(box)
        set_up(pool)
        pool.start()
        wait_for(lambda: pool.value("OwnerLoad") is not None, "the first sample")
        yield pool


@contextmanager
def site_file(pool, text):
    """Read after our drop-ins."""
    pool.box.write(f"{CONFIG}/zzz-site.conf", f"{text}\n")
    try:
        pool.reconfig()
        yield pool.box
    finally:
        pool.box.run("rm", f"{CONFIG}/zzz-site.conf")
        pool.reconfig()


def test_a_pool_that_is_set_up_is_clean_until_its_sampler_stops(booted_pool):
    box, now = booted_pool.box, int(time.time())
    box.write("/root/past.csv", f"machine,start,end,state\nbox,{now - 9 * 86400},{now},free\n")
    box.run("ownerfactor", "import", "/root/past.csv")
    booted_pool.configure("use POLICY:DESKTOP")
    set_up(booted_pool)
    booted_pool.start()
    wait_for(lambda: booted_pool.value("OwnerLoad") is not None, "the first sample")

    not_ok = "warn", "fail", "unknown", "skip"
    untried = {"input", "busy-file", "job-lengths", "keep-suspended", "submission"}
    clean = report_that(lambda report: report.named(*not_ok) == untried, box, "all to be ok")
    assert clean.status == 0

    box.run("systemctl", "stop", "ownerfactor")
    stopped = Report(box)
    assert stopped.says("sampler", "fail", "systemctl restart") and stopped.status == 1


def test_a_pool_that_is_not_set_up_is_told_how(pool):
    pool.configure("RANK = OwnerFactor\nSTART = KeyboardIdle > 900")
    pool.start()
    report = wait_until_it_says(pool.box, "negotiator", "fail", "ownerfactor setup manager")
    for name in ("sampler", "cron", "startd-ad"):
        assert report.says(name, "fail", "ownerfactor setup execute")
    assert report.says("collector-ad", "warn", "lack OwnerFactor")
    assert report.says("machine-rank", "fail", "20-site.conf, line 1")
    assert report.says("machines", "fail", "RANK uses our score on box")
    assert report.says("version", "fail", "KeyboardIdle = -1") == (pool.box.htcondor == "stable")
    assert report.status == 1

    pool.box.shell(f"ownerfactor setup manager --print >{CONFIG}/00-ownerfactor-manager.conf")
    assert Report(pool.box).says("negotiator", "fail", "has changed since: sudo condor_reconfig")

    pool.box.run("condor_off", "-fast", "-master")
    report = wait_until_it_says(pool.box, "collector-ad", "fail", "Failed to connect")
    assert {"startd-ad", "negotiator", "machines"} <= report.named("fail")


def test_without_root_what_is_closed_is_unknown(running):
    report = report_that(lambda report: report.status == 3, running.box, "status 3", user="alice")
    assert report.says("history", "unknown", "sudo") and report.says("cron-runs", "unknown")
    assert report.says("startd-ad", "ok")


def test_a_manager_needs_no_sampler(running):
    manager = {"_CONDOR_DAEMON_LIST": "MASTER COLLECTOR NEGOTIATOR"}
    made = {"htcondor", "version", "negotiator", "machines"}
    report = report_that(
        lambda report: report.named("ok") == made, running.box, made, user="alice", env=manager
    )
    assert report.status == 0 and report.says("sampler", "skip")


def test_a_dedicated_server_needs_no_sampler(pool):
    pool.configure("DAEMON_LIST = MASTER STARTD\nOwnerFactor = 1.0\nSTARTD_ATTRS = OwnerFactor")
    pool.box.spawn("condor_master", "-f")
    report = wait_until_it_says(pool.box, "startd-ad", "ok")
    assert {"sampler", "history", "cron", "negotiator"} <= report.named("skip")
    assert report.named("fail") == {"collector-ad"}  # This pool has no manager.


def test_an_execute_machine_asks_the_managers_negotiator(running):
    execute = {"_CONDOR_DAEMON_LIST": "MASTER STARTD OWNER_SAMPLER"}
    with site_file(running, "NEGOTIATOR_PRE_JOB_RANK = KFlops") as box:
        report = wait_until_it_says(box, "negotiator", "fail", "on the central", env=execute)
    assert report.says("machines", "skip")


@pytest.mark.parametrize(
    ("line", "verdict", "words"),
    [
        ("NEGOTIATOR_PRE_JOB_RANK = -Memory", "fail", "zzz-site.conf, line 1"),
        ("NEGOTIATOR_PRE_JOB_RANK = Floor * 2", "warn", "was not tried"),
        ("NEGOTIATOR_POST_JOB_RANK = OwnerFactor + Cpus", "warn", "POST_JOB_RANK does not prefer"),
        ("NEGOTIATOR_DEPTH_FIRST = false", "warn", "jobs spread out"),
    ],
)
def test_a_sites_ranks_are_judged_by_what_they_do(running, line, verdict, words):
    with site_file(running, line) as box:
        wait_until_it_says(box, "negotiator", verdict, words)


def test_a_sites_rank_with_ours_worked_in_is_ok(running):
    ask = "condor_config_val", "-negotiator", "NEGOTIATOR_POST_JOB_RANK"
    line = "NEGOTIATOR_POST_JOB_RANK = KFlops * ($(OWNERFACTOR_RANK))"
    with site_file(running, line) as box:
        wait_for(lambda: box.attempt(*ask).stdout.startswith("KFlops"), "the reconfig")
        assert Report(box).says("negotiator", "ok")


def test_a_later_file_that_drops_the_cron_is_named(running):
    with site_file(running, "STARTD_CRON_JOBLIST = gpus") as box:
        report = Report(box)
    assert report.says("cron", "fail", "zzz-site.conf, line 1")
    assert report.says("knobs", "fail", "zzz-site.conf, line 1")


def test_a_bad_knob_and_a_missing_program_are_named(running):
    text = "OWNERFACTOR_MIN_CHANCE = 80\nSTARTD_CRON_ownerfactor_EXECUTABLE = /opt/gone"
    with site_file(running, text) as box:
        report = Report(box)
    assert report.says("knobs", "fail", "zzz-site.conf, line 1")
    assert report.says("cron-runs", "fail", "there is no /opt/gone")


def test_a_cron_that_condor_cannot_run_never_reaches_the_ad(pool):
    set_up(pool)
    pool.box.shell(f"chmod 700 {CRON}; chown root {STATE_DIR}")
    pool.start()
    report = Report(pool.box)
    assert report.says("cron", "ok") and report.says("cron-runs", "fail", "Permission denied")
    assert report.says("startd-ad", "fail", "has no OwnerFactor")
    assert report.says("permissions", "fail", "does not belong to condor")
    assert report.says("sampler", "fail", "condor_on")


def test_a_root_owned_file_fails_and_the_fix_mends_it(running):
    running.box.run("touch", f"{STATE_DIR}/keep.note")
    running.box.run("chown", "root", f"{STATE_DIR}/keep.note")
    lines = running.box.attempt("ownerfactor", "doctor").stdout.splitlines()
    (line,) = (line for line in lines if line.startswith("FAIL     permissions"))
    running.box.attempt("sh", "-c", line.partition("Fix: ")[2].replace("sudo ", ""))
    assert Report(running.box).says("permissions", "ok")


@pytest.mark.parametrize(
    ("output", "words"),
    [
        ('OwnerFactorStatus = "error"\nOwnerFactorReason = "no luck"', "says error: no luck"),
        ("OwnerCronTime = 1000000000", "s old"),
    ],
)
def test_a_cron_that_reports_trouble_or_has_frozen_fails(running, output, words):
    running.box.write("/opt/frozen", f"OwnerFactor = 0.5\n{output}\n")
    job = "STARTD_CRON_ownerfactor"
    text = f"{job}_EXECUTABLE = /bin/cat\n{job}_ARGS = /opt/frozen\n{job}_PERIOD = 1"
    with site_file(running, text) as box:
        wait_until_it_says(box, "startd-ad", "fail", words)
        if "error" in words:
            wait_until_it_says(box, "machines", "warn", "error: box")


def test_live_values_that_do_not_reach_the_ad_fail(running):
    with site_file(running, "STARTD_CRON_JOBLIST = ownerfactor") as box:
        wait_until_it_says(box, "startd-ad", "fail", "no current OwnerPresent")


def test_the_sampler_says_when_it_is_blind_to_input_and_load(pool):
    pool.box.run("rm", "-rf", "/run/systemd")  # Debian's packages leave logind's folders there.
    set_up(pool)
    pool.start()
    report = wait_until_it_says(pool.box, "load", "warn", "process tree")
    assert report.says("input", "fail", "there is no logind")
    pool.box.run("mount", "-o", "remount,hidepid=2", "/proc")
    wait_until_it_says(pool.box, "load", "fail", "/proc hides")
