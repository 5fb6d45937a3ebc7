"""The sampler's sources against real terminals, logind, cgroups and a real startd."""

from tests.daemons.steps import STATE_DIR, sampler_state
from tests.sandbox import stays, wait_for

TYPIST = """
import os, pty, time
terminal, other_end = pty.openpty()
while True:
    os.write(terminal, b"x\\n")
    os.read(other_end, 9)
    os.read(terminal, 9)
    time.sleep(0.2)
"""


def start_sampler(box, *prefix):
    box.run("install", "-d", "-o", "condor", STATE_DIR)
    return box.spawn(*prefix, "ownerfactor", "sample", "--interval=1", user="condor")


def seen(box):
    return wait_for(lambda: (state := sampler_state(box))["signals"] and state, "a sample")


def input_vote(box):
    return seen(box)["signals"]["input"][0]


def test_a_persons_terminal_is_input_and_a_jobs_is_not(pool):
    box = pool.box
    pool.start()
    box.write("/home/alice/typist.py", TYPIST, user="alice")
    (job,) = pool.submit(script="exec python3 /home/alice/typist.py")
    pool.wait_until(job, "running")
    wait_for(lambda: box.exists("/dev/pts/0"), "the job's terminal")
    start_sampler(box)
    seen(box)
    stays(lambda: input_vote(box) is None, "input to be blind", 4)
    pool.remove(job)
    box.spawn("python3", "/home/alice/typist.py", user="alice")
    wait_for(lambda: input_vote(box) is True, "the typing to be seen")


def test_a_hung_startd_costs_slot_state_and_nothing_else(pool):
    box = pool.box
    pool.start()
    start_sampler(box)
    wait_for(lambda: not seen(box)["faults"].keys() - {"input"}, "a clean sample")
    startd = box.run("pgrep", "-x", "condor_startd").strip()
    box.run("kill", "-STOP", startd)
    wait_for(lambda: "did not answer" in seen(box)["faults"].get("startd", ""), "the timeout")
    live = box.read(f"{STATE_DIR}/live.ad")
    wait_for(lambda: box.read(f"{STATE_DIR}/live.ad") != live, "sampling to go on")
    assert "OwnerLoad = ifThenElse" in box.read(f"{STATE_DIR}/live.ad")
    box.run("kill", "-CONT", startd)
    wait_for(lambda: "startd" not in seen(box)["faults"], "slot state to return")


def test_under_a_real_hidepid_the_load_is_unknown(pool):
    pool.start()
    pool.box.run("mount", "-o", "remount,hidepid=2", "/proc")
    start_sampler(pool.box)
    wait_for(lambda: "hides other users" in seen(pool.box)["faults"].get("load", ""), "the fault")
    assert "OwnerLoad = undefined" in pool.box.read(f"{STATE_DIR}/live.ad")


DESKTOP = """
    while read -r hint; do
        busctl call org.freedesktop.login1 /org/freedesktop/login1/session/self \\
            org.freedesktop.login1.Session SetIdleHint b $hint
    done < <(tail -F /tmp/hints)
"""


def test_a_graphical_session_counts_once_it_reports_to_logind(booted_box):
    """A real logind session. A script stands for the desktop that would set its idle hint."""
    box = booted_box
    box.write("/tmp/hints", "")
    start_sampler(box)
    wait_for(lambda: input_vote(box) is False, "nobody to be logged in")
    session = ("--uid=alice", "-p", "PAMName=login", "-E", "XDG_SESSION_TYPE=wayland")
    box.write("/tmp/desktop", DESKTOP)
    box.run("systemd-run", *session, "-E", "XDG_SESSION_CLASS=user", "bash", "/tmp/desktop")
    wait_for(lambda: input_vote(box) is None, "a silent desktop to be blind")
    for idle, vote in (("true", False), ("false", True)):
        box.run("tee", "-a", "/tmp/hints", input=f"{idle}\n")
        wait_for(lambda vote=vote: input_vote(box) is vote, f"IdleHint={idle} to be seen")


def test_static_slots_with_made_up_idle_times_leave_input_blind(pool):
    pool.configure("NUM_CPUS = 2\nuse FEATURE:StaticSlots\nDISCONNECTED_KEYBOARD_IDLE_BOOST = 0")
    pool.start()
    assert pool.direct_ads("KeyboardIdle < 300") == [{"KeyboardIdle < 300": True}] * 2
    start_sampler(pool.box)
    wait_for(lambda: not seen(pool.box)["faults"].keys() - {"input"}, "a clean sample")
    assert input_vote(pool.box) is None


def test_a_startd_that_refuses_local_authentication_is_still_sampled(pool):
    pool.configure(
        "SEC_READ_AUTHENTICATION = REQUIRED\nSEC_READ_AUTHENTICATION_METHODS = CLAIMTOBE\n"
        "SEC_CLIENT_AUTHENTICATION_METHODS = FS, IDTOKENS, CLAIMTOBE"
    )
    pool.start()
    address = pool.box.run("head", "-1", "/var/log/condor/.startd_address").strip()
    local = {"_CONDOR_SEC_CLIENT_AUTHENTICATION_METHODS": "FS"}
    assert pool.box.attempt("condor_status", "-direct", address, env=local).returncode != 0
    start_sampler(pool.box)
    wait_for(lambda: not seen(pool.box)["faults"].keys() - {"input"}, "a clean sample")
