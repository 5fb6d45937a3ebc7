"""`ownerfactor mine` as real unprivileged users. Jobs run as alice. Histories are synthetic."""

import json
import re
import shlex
import time

import pytest

from tests.daemons.steps import (
    STATE_DIR,
    give_history,
    owner_between,
    recorded,
    samplers,
    set_up,
    stays_running,
    stays_waiting,
    wait_for_recording,
    wait_for_value,
)
from tests.sandbox import stays, wait_for

# HTCondor's own pace, so that only a push can tell the pool in time. The host's load must not vote.
SITE = """
UPDATE_INTERVAL = 300
IS_OWNER = START =?= false
OWNERFACTOR_SIGNALS = state
"""
MENU = "/usr/local/share/applications"
EVERY_REQUEST = ("show", "keep-free 1h", "pause 1h", "resume", "erase --yes", "opt-out", "opt-in")
# Straight, with none of a job's variables, and as an orphan in a session of its own.
ASKING_JOB = """
ask="/opt/ownerfactor/bin/ownerfactor mine opt-out"
$ask 2>>/home/alice/refusals
env -i $ask 2>>/home/alice/refusals
(setsid env -i sh -c "sleep 1; $ask" 2>>/home/alice/refusals &)
exec sleep 3600
"""
SEND = """
import socket, sys
with socket.socket(socket.AF_UNIX) as line:
    line.connect("/var/spool/ownerfactor/mine")
    line.sendall(sys.stdin.buffer.read())
    print(line.recv(999).decode())
"""


def mine(box, words, user="alice"):
    return box.run("ownerfactor", "mine", *words.split(), user=user)


def refusal(box, words, user):
    done = box.attempt("ownerfactor", "mine", *words.split(), user=user)
    assert done.returncode == 1 and not done.stdout, done
    return done.stderr


def our_attributes(pool):
    """Those that have a value in the collector."""
    names = re.findall(r"^(Owner\w+) =", pool.box.run("condor_status", "-long"), re.MULTILINE)
    return {name: value for name, value in pool.ads(*set(names))[0].items() if value is not None}


def history_files(box):
    return box.shell(f"cd {STATE_DIR}; cat *.v1.rrd *.v1.gz *.v1.bin 2>/dev/null | cksum")


def faults(box):
    """Of the checks that the owner's choices bear on."""
    checks = json.loads(box.attempt("ownerfactor", "doctor", "--json").stdout)["checks"]
    ours = ["sampler", "history", "history-length", "startd-ad", "collector-ad", "machines"]
    failed = (c for c in checks if c["verdict"] == "fail" or c["name"] in ours)
    return [c for c in failed if c["verdict"] not in ("ok", "skip") and c["name"] != "negotiator"]


def start(pool, *options):
    pool.configure(SITE)
    pool.box.shell("for user in bob carol; do useradd --create-home $user; done")
    give_history(pool.box, owner_between(6, 9))
    said = set_up(pool, *options)
    pool.start()
    wait_for_recording(pool.box, "slots_seen")
    return said


def a_job_is_refused(pool):
    (job,) = pool.submit(script=ASKING_JOB)

    def refusals():
        return pool.box.attempt("cat", "/home/alice/refusals").stdout.splitlines()

    wait_for(lambda: len(refusals()) == 3, "the job to be refused three times")
    assert all("inside an HTCondor job" in line for line in refusals())
    assert "Recording is on" in mine(pool.box, "show")
    return job


def test_an_owner_keeps_the_machine_free_and_nobody_else_can_ask(pool):
    box = pool.box
    pool.configure("MAXJOBRETIREMENTTIME = 3600 * (TARGET.Patient =?= true)\nWANT_SUSPEND = true")
    pool.configure("NUM_CPUS = 2")
    start(pool, "--owner=alice")
    (sampler,) = samplers(box)
    for words in EVERY_REQUEST:
        assert "not named as an owner" in refusal(box, words, "bob")
    told = box.attempt("ownerfactor", "status", user="alice")
    assert "closed to this user" in told.stderr and "No sampler" not in told.stdout
    assert box.attempt("cat", "/etc/ownerfactor/owners", user="bob").returncode
    for request, answer in {
        "": "no request came",
        "pause -1\n": "no such request",
        "show /etc/shadow\n": "no such request",
        "x" * 50_000: "at most 32 bytes",
    }.items():
        assert answer in box.run("python3", "-c", SEND, user="alice", input=request)

    job = a_job_is_refused(pool)
    (patient,) = pool.submit("+Patient = true")
    pool.wait_until(patient, "running")
    present = recorded(box)["owner"]
    assert "kept free of jobs until" in mine(box, "keep-free 3h")
    wait_for(lambda: pool.value("OwnerKeepFree"), "the pool to hear", timeout=20)
    pool.wait_until(job, "idle")
    stays_waiting(pool, job)
    stays_running(pool, patient, seconds=1)
    assert "Retiring" in [ad["Activity"] for ad in pool.direct_ads("Activity")]

    mine(box, "keep-free 5s")
    pool.wait_until(job, "running")
    assert recorded(box)["owner"] == pytest.approx(present, abs=0.5)
    assert samplers(box) == [sampler]
    pool.remove(job, patient)
    ours = f"{STATE_DIR} /var/lib/ownerfactor-choices /etc/condor /var/log/condor/Owner*"
    assert box.shell(f"grep -rls alice {ours} || true") == ""


def test_an_owner_sees_pauses_erases_and_opts_out(pool):
    box = pool.box
    start(pool, "--owner=alice", "--keep=3w")
    shown = mine(box, "")
    assert "at most 21 days" in shown and "KeyboardIdle" in shown
    assert len(re.findall(r"\w{3} \d\d \w{3}: \d\d:\d\d to ", shown)) >= 14
    assert {name for name in our_attributes(pool) if f"  {name} = " not in shown} == set()
    mine(box, "show --csv /home/alice/rows.csv")
    assert box.run("stat", "-c", "%a", "/home/alice/rows.csv") == "600\n"
    oldest = box.read("/home/alice/rows.csv").splitlines()[1].split(",")[1]
    assert oldest >= time.strftime("%Y-%m-%d", time.gmtime(time.time() - 22 * 86400))

    assert "paused until" in mine(box, "pause 2 days")
    wait_for(lambda: pool.value("OwnerFactorStatus") == "learning", "the pool to hear", timeout=20)
    ad = our_attributes(pool)
    assert ad["OwnerFactor"] == 0.5 and not {"OwnerFreeChance4h", "OwnerFactor30d"} & set(ad)
    files, before = history_files(box), recorded(box)
    stays(lambda: history_files(box) == files, "nothing is recorded", 4)
    mine(box, "resume")
    wait_for_recording(box, "slots_seen")
    assert recorded(box)["unknown"] >= before["unknown"] + 3
    pool.restart()  # in place of waiting five minutes for the cron
    wait_for(lambda: (pool.direct_ads("OwnerFactor")[0]["OwnerFactor"] or 0) > 0.5, "the score")
    mine(box, "keep-free 1s")  # news, so that the collector hears at once
    wait_for(lambda: (pool.value("OwnerFactor") or 0) > 0.5, "the score to be back", timeout=20)

    box.write(f"{STATE_DIR}/damaged-history.gz", "kept aside", user="condor")
    assert box.exists(f"{STATE_DIR}/forecast.cache")
    kept = box.attempt("ownerfactor", "mine", "erase", user="alice", input="\n")
    assert "[y/N]" in kept.stdout and recorded(box)["owner"] > 0
    (sampler,) = samplers(box)
    box.run("ownerfactor", "mine", "erase", user="alice", input="y\n")
    wait_for(lambda: pool.value("OwnerFactor") == 0.5, "the pool to forget", timeout=20)
    assert not {"OwnerFreeChance4h", "OwnerFactor30d"} & set(our_attributes(pool))
    wait_for_recording(box, "slots_seen")
    assert recorded(box)["free"] < 120 and recorded(box)["owner"] == 0
    assert not re.search("damaged|cache", box.run("ls", "-A", STATE_DIR))
    assert samplers(box) == [sampler]

    mine(box, "opt-out")
    mine(box, "erase --yes")
    assert "opt-in" in refusal(box, "resume", "alice")
    box.run("ownerfactor", "setup", "execute", "--remove")
    wait_for(lambda: not samplers(box), "the sampler to stop")
    box.run("rm", "-r", STATE_DIR)
    assert "The owner has opted out" in set_up(pool, "--owner=alice")
    wait_for(lambda: pool.value("OwnerPresent") is False, "the pool to hear")
    pool.wait_until(*pool.submit(), "running")
    stays(lambda: not recorded(box), "nothing is recorded", 3)
    for command in (("ownerfactor", "pool"), ("condor_status", "-long")):
        assert "opted" not in box.run(*command, user="bob")
    assert faults(box) == []
    mine(box, "opt-in")
    wait_for_recording(box, "slots_seen")


def log_in(box, user, *place):
    """A real PAM and logind session."""
    variables = (f"--setenv={text}" for text in ("XDG_SESSION_CLASS=user", *place))
    command = "systemd-run", f"--uid={user}", "--property=PAMName=login", *variables
    box.run(*command, "--setenv=XDG_SESSION_TYPE=tty", "sleep", "3600")
    wait_for(lambda: user in box.run("loginctl", "list-sessions"), f"{user} to be logged in")


def click(box, entry, user):
    """Run a menu entry's command, with a stand-in for the web browser."""
    box.write("/usr/bin/xdg-open", '#!/bin/sh\necho "opened $1"\n', mode="755")
    command = re.search("^Exec=(.*)", box.read(f"{MENU}/{entry}.desktop"), re.MULTILINE)[1]
    return box.run(*shlex.split(command), user=user)


def test_a_private_lab_machine_under_systemd(booted_pool):
    pool, box = booted_pool, booted_pool.box
    box.shell("groupadd lab; usermod -aG lab alice")
    pool.configure("UPDATE_INTERVAL = 5\nOWNERFACTOR_CRON_PERIOD = 5", "30-site.conf")
    start(pool, "--owner=@lab", "--keep-free-limit=2h", "--private", "--min-chance=0.5")
    wait_for_value(pool, "OwnerCronTime > 0 && OwnerFreeChance1h >= 0.9")
    ad = our_attributes(pool)
    assert ad["OwnerFactor"] == 0.5 and ad["OwnerFreeChance8h"] in (0, 0.1, 0.2, 0.3, 0.4)
    assert not [name for name in ad if re.search(r"Present|Load|Spare|\dd$", name)]
    assert not re.search("free_ratio|load", box.run("ownerfactor", "export", "--format=prometheus"))
    assert json.loads(box.run("ownerfactor", "status", "--json"))["OwnerFactor"] > 0.8
    assert faults(box) == []
    (long_job,) = pool.submit("+ExpectedRuntime = 10 * 3600")
    job = a_job_is_refused(pool)
    assert pool.state(long_job) == "idle"

    log_in(box, "bob", "XDG_SEAT=seat0")
    log_in(box, "carol")
    assert "not named as an owner" in refusal(box, "keep-free 1h", "carol")
    assert "at most 2 hours" in refusal(box, "keep-free 3h", "bob")
    for words in ("pause 1h", "erase --yes", "opt-out"):
        assert "not named as an owner" in refusal(box, words, "bob")
    assert "kept free of jobs until" in click(box, "ownerfactor-keep-free", "bob")
    pool.wait_until(job, "idle")
    until = mine(box, "keep-free 3d")
    assert mine(box, "keep-free off", "bob") == until

    page = click(box, "ownerfactor-report", "alice").removeprefix("opened ").strip()
    assert "The exact times" in box.read(page) and "Only rough chances" in box.read(page)
    mine(box, "opt-out")
    mine(box, "erase --yes")
    assert not box.exists(page)
    box.run("systemctl", "restart", "ownerfactor")
    assert "The owner has opted out" in set_up(pool, "--interval=2")
    shown = mine(box, "show")
    assert "has opted out" in shown and until.strip() in shown and "There is no history" in shown
    box.run("gpasswd", "-d", "alice", "lab")
    assert "not named as an owner" in refusal(box, "opt-in", "alice")
